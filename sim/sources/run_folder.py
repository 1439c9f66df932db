"""A run's own steps as a source."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from learners.episodes import episodes_in
from learners.errors import BadInput, suggestion
from learners.space import Space
from learners.steps import Steps, discounts
from sim.journal.log import Log
from sim.journal.reader import open_log
from sim.journal.records import StreamState
from sim.journal.steps import logged_steps
from sim.sources.recording import Block, Recording, Source


def open_run_source(path: Path, actor: str | None, gamma: float | None) -> Source:
    return source_in(open_log(Path(path)), actor, gamma)


def source_in(log: Log, actor: str | None, gamma: float | None) -> Source:
    """Return each of an actor's trials as a recording."""
    if log.header.log == "summary":
        raise BadInput("this run kept only a summary, and no steps. Run it again with --log parquet.")
    streams = [stream for stream in _streams_of(log, actor) if stream.steps]
    if not streams:
        raise BadInput("this run holds no steps. Finish it with --resume.")
    if len({stream.point for stream in streams}) > 1:
        raise BadInput("this run is a sweep. Export the steps of one point with `export --point`, and replay those.")
    gamma = streams[0].gamma if gamma is None else gamma
    spaces = {stream.space: log.space(stream) for stream in {stream.space: stream for stream in streams}.values()}
    if gamma != streams[0].gamma and any(space.timed_rewards for space in spaces.values()):
        raise BadInput(f"rewards fall inside this run's steps, discounted by γ = {streams[0].gamma}. Use that γ.")
    recordings = tuple(
        Recording(
            seed=stream.seed,
            label=stream.label,
            space=spaces[stream.space],
            steps=stream.steps,
            blocks=partial(_blocks, log, stream, spaces[stream.space], gamma),
        )
        for stream in streams
    )
    has_probabilities = not np.isnan(next(logged_steps(log, streams[0])).probability[0])
    identity = "" if log.seal is None else log.seal.digest
    return Source(
        recordings=recordings,
        gamma=gamma,
        has_probabilities=has_probabilities,
        behaviour="logged" if has_probabilities else None,
        hashes={"run": identity},
        fingerprint=f"{identity}/{streams[0].actor}",
        notes=() if log.seal else ("The run is incomplete: only the steps that it had logged are replayed.",),
    )


def _streams_of(log: Log, actor: str | None) -> list[StreamState]:
    actors = list(dict.fromkeys(stream.actor for stream in log.ordered()))
    if actor is None and len(actors) > 1:
        raise BadInput(f"this run holds the steps of {', '.join(actors)}. Choose one, as in --actor {actors[0]}.")
    if actor is not None and actor not in actors:
        raise BadInput(f'--actor: no one called "{actor}" acted in this run. {suggestion(actor, actors)}')
    return [stream for stream in log.ordered() if actor in (None, stream.actor)]


def _blocks(log: Log, stream: StreamState, space: Space, gamma: float) -> Iterator[Block]:
    totals = np.zeros(max(1, len(space.lanes)))
    for steps in logged_steps(log, stream):
        if gamma != stream.gamma:
            steps = Steps(space, steps.columns() | {"discount": discounts(gamma, steps.duration)})
        yield Block(steps, episodes_in(steps, totals))
