"""Opening files, data frames and runs as sources of steps."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from attrs import evolve

from learners.errors import BadInput, BadKey
from learners.keys import Fraction, configure, conform
from learners.steps import Steps
from sim.journal.reader import open_log
from sim.sources.assembly import Assembly
from sim.sources.inputs import hashes_of, inputs_in, is_run, items_in
from sim.sources.log import Log
from sim.sources.moments import unit_of
from sim.sources.options import SourceOptions
from sim.sources.ordering import joined
from sim.sources.recording import Block, Recording, Source
from sim.sources.run_folder import run_source
from sim.tables.faults import Faults

LOADED_ROWS = 1 << 21


def open_source(data: Any, options: SourceOptions, gamma: float | None, *, held_out: bool = False) -> Source:
    """Read and check paths or patterns, a Polars or pandas frame, a Minari data set, or a run's folder.

    With `options.holdout`, the source lacks the held-out episodes or, if `held_out`, has only those.
    """
    return read_source(data, options, gamma, held_out=held_out, collect=False)[0]


def read_source(
    data: Any, options: SourceOptions, gamma: float | None, *, held_out: bool, collect: bool
) -> tuple[Source, Faults]:
    """With `collect`, faulty rows are listed and do not stop the reading; such a source is not fit to learn from."""
    gamma = None if gamma is None else conform("gamma", gamma, Fraction)
    if len(items := items_in(data)) == 1 and is_run(items[0]):
        return run_source(open_log(Path(items[0])), options, gamma), Faults()
    if options.lists and options.steps_per_row:
        raise BadKey("steps_per_row", "a row holds its steps in lists or in columns, not both. Remove this or lists.")
    if options.time_unit is not None:
        unit_of(options.time_unit)
    inputs = inputs_in(data)
    try:
        log = Log.read(inputs, options, held_out=held_out, collect=collect)
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise BadInput(f"{inputs[0].name}: a column cannot be read ({reason}). Store it as text or numbers.") from None
    return Assembly(log, gamma, needs_gamma=not collect).source(hashes_of(inputs)), log.findings.faults


def load(data: Any, gamma: float | None = None, **options: Any) -> Source:
    """Read a source into memory once, to be replayed many times. The options are the keys of `[source]`."""
    source = open_source(data, configure(SourceOptions, options), gamma)
    held = [evolve(one, blocks=partial(iter, tuple(_large_blocks(one)))) for one in source.recordings]
    return evolve(source, recordings=tuple(held))


def _large_blocks(recording: Recording) -> Iterator[Block]:
    steps, episodes, count, left = [], [], 0, recording.steps
    for block in recording.blocks():
        steps.append(block.steps.columns())
        episodes.append(dict(block.episodes))
        count += len(block.steps)
        if count >= min(LOADED_ROWS, left):
            yield Block(Steps(recording.space, joined(steps)), joined(episodes))
            steps, episodes, count, left = [], [], 0, left - count
