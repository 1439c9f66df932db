"""Segments: a table's rows as a Parquet file, or as one structlog line each."""

import io
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import orjson
import polars as pl
import structlog

from learners.arrays import Array
from learners.steps import BLIND, TERMINATED, TRUNCATED
from sim.journal.records import OWNER, Piece, Table

ENDS = {"terminated": TERMINATED, "truncated": TRUNCATED, "blind": BLIND}
OPENING = ("actor", "seed", "trial", "episode", "time", "state")
"""What an episode-start line repeats of the step that follows it."""
EVENT: dict[Table, str] = {
    "steps": "step",
    "updates": "update",
    "episodes": "episode-end",
    "values": "value",
    "measures": "measure",
}


def with_flags(columns: Mapping[str, Array]) -> dict[str, Array]:
    """Return the columns with a step's `end` spelt out as flags."""
    spelt: dict[str, Array] = {}
    for name, column in columns.items():
        spelt |= {flag: column & bit != 0 for flag, bit in ENDS.items()} if name == "end" else {name: column}
    return spelt


@lru_cache(maxsize=8, typed=True)
def _filled(value: Any, rows: int, dtype: Any) -> pl.Series:
    """A long trial's segments all have the same owner columns."""
    return pl.repeat(value, rows, dtype=dtype, eager=True)


def repeated(values: Sequence[Any], counts: Sequence[int], dtype: Any) -> pl.Series:
    """Return a column in which each value fills so many rows."""
    if len(values) == 1:
        return _filled(values[0], counts[0], dtype).clone()
    return pl.Series(values, dtype=dtype)[np.repeat(np.arange(len(values), dtype=np.uint32), counts)]


def owners(
    table: Table, pieces: Sequence[Piece], seeds: Sequence[int], everyone: Iterable[str]
) -> dict[str, pl.Series]:
    """Return the columns that say whose each row is, so that a file can be read on its own.

    Each segment of a run lists `everyone` in it, since Polars reads files together only if their categories agree.
    """
    names, counts = [piece.name for piece in pieces], [piece.rows for piece in pieces]
    return {
        OWNER[table]: repeated(names, counts, pl.Enum(sorted({*names, *everyone}))),
        "seed": repeated(seeds, counts, pl.Int64),
        "trial": repeated([piece.trial for piece in pieces], counts, pl.UInt32),
    }


def encode(table: Table, whose: dict[str, pl.Series], columns: Mapping[str, Array], suffix: str) -> bytes:
    """Return a segment's file."""
    frame, file = pl.DataFrame(whose | with_flags(columns)), io.BytesIO()
    if suffix == "jsonl":
        _write_lines(table, frame, file)
    else:
        # Zstandard would halve the files, and add a third to the time of a logged step.
        frame.write_parquet(file, compression="lz4", statistics=False, row_group_size=2**30)
    return file.getvalue()


def _write_lines(table: Table, frame: pl.DataFrame, file: io.BytesIO) -> None:
    filtering: Any = structlog.make_filtering_bound_logger(0)
    logger = filtering(structlog.BytesLogger(file), [_render], {})
    awkward = [name for name, kind in frame.schema.items() if kind.is_float() and not frame[name].is_finite().all()]
    for row in frame.iter_rows(named=True):
        for name in awkward:
            row[name] = row[name] if math.isfinite(row[name]) else repr(row[name])  # JSON has no inf and no nan.
        if table == "steps" and row["step"] == 0:
            logger.info("episode-start", **{key: row[key] for key in OPENING})
        logger.info(EVENT[table], **row)


def _render(_: object, __: str, entry: Any) -> bytes:
    return orjson.dumps({"event": entry["event"], **entry})
