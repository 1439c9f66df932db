"""Reading a segment's file, which is held to what the journal says of it before any room is made for its rows."""

import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import orjson
import polars as pl

from learners.arrays import Array
from sim.journal.columns import TYPES
from sim.journal.faults import Damaged
from sim.journal.log import Columns, joined
from sim.journal.parquet_claims import claims_of
from sim.journal.records import OWNER, Segment, Table
from sim.journal.segments import ENDS, EVENT, OPENING, owners

MAX_NUMBERS = 2**27
"""In one column of vector states."""
_SPARE_BYTES, _SPARE_NAMES = 2**20, 2**16
_LINES = 4096
_STATES = ("state", "next_state")
_JSON_TYPES: dict[str, set[type]] = {"f": {float, int, str}, "b": {bool}, "i": {int}, "u": {int}}
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError, OSError)
_WORDS = {"inf", "-inf", "nan"}


class _Unfit(Exception):
    pass


def decode(segment: Segment, data: bytes, seeds: Sequence[int]) -> Columns:
    """Return a segment's own columns, typed as they were written. `seeds` are those of its pieces."""
    expected = owners(segment.table, segment.pieces, seeds, ())
    try:
        columns = (_from_lines if segment.file.path.endswith(".jsonl") else _from_parquet)(
            segment.table, data, expected
        )
        if segment.table == "steps":
            columns["end"] = np.bitwise_or.reduce([columns.pop(flag) * np.uint8(bit) for flag, bit in ENDS.items()])
    except _Unfit as error:
        raise Damaged(f"{segment.file.path}: {error}") from None
    except (*_MALFORMED, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise Damaged(f"{segment.file.path}: it is not a table of {segment.table}") from None
    return {name: columns[name] for name in TYPES[segment.table] if name in columns}


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise _Unfit(problem)


def _type_of(table: Table, name: str, is_vector: bool) -> Any:
    if table == "steps" and name in ENDS:
        return np.bool_
    _require(name in TYPES[table] and name != "end" and (name in _STATES or not is_vector), "it has a column too many")
    return np.float64 if is_vector else TYPES[table][name]


def _from_parquet(table: Table, data: bytes, expected: dict[str, pl.Series]) -> Columns:
    rows, claims, scan = len(expected["seed"]), claims_of(data), pl.scan_parquet(data)
    _require(claims.rows == {rows}, "it has not as many rows as the journal says")
    schema, owner = scan.collect_schema(), OWNER[table]
    if isinstance(schema[owner], pl.Enum):
        expected = expected | {owner: expected[owner].cast(schema[owner])}
    widest = max(kind.size if isinstance(kind, pl.Array) else 1 for kind in schema.values())
    # A column may hold each value in its dictionary too, and the owner's dictionary names everyone in the run.
    numbers = rows * widest
    is_modest = claims.values <= 2 * numbers + _SPARE_NAMES and claims.bytes <= 16 * numbers + _SPARE_BYTES
    _require(is_modest and numbers <= MAX_NUMBERS, "it unpacks to more than its rows need")
    for name, found in schema.items():
        width, item = (found.size, found.inner) if isinstance(found, pl.Array) else (0, found)
        like = expected[name] if name in expected else pl.Series(np.zeros(0, _type_of(table, name, width > 0)))
        _require(item == like.dtype, f"its column {name} is not of the right type")
    frame = scan.collect()
    _require(not any(column.has_nulls() for column in frame), "it has an empty cell")
    for name, column in expected.items():
        _require(frame[name].equals(column), f"its {name} is not what the journal says")
    return {column.name: np.ascontiguousarray(column.to_numpy()) for column in frame if column.name not in expected}


def _from_lines(table: Table, data: bytes, expected: dict[str, pl.Series]) -> Columns:
    rows, blocks, count = _rows(table, data), list[Columns](), 0
    while batch := list(islice(rows, _LINES)):
        names = batch[0].keys()
        _require(
            set(map(len, batch)) == {len(names)} and not (blocks and len(names) != len(blocks[0]) + 4),
            "its lines differ in their keys",
        )
        for name, column in expected.items():
            claimed = [row[name] for row in batch]
            _require(claimed == column.slice(count, len(batch)).to_list(), f"its {name} is not what the journal says")
        own = names - {"event", *expected}
        blocks.append({name: _column(table, name, [row[name] for row in batch]) for name in own})
        count += len(batch)
    _require(count == len(expected["seed"]), "it has not as many rows as the journal says")
    return joined(blocks)


def _rows(table: Table, data: bytes) -> Iterator[dict[str, Any]]:
    """Yield the table's own lines. An episode's first step, and no other line, follows an episode-start."""
    opening = None
    for row in map(orjson.loads, io.BytesIO(data)):
        if row["event"] != EVENT[table]:
            _require(opening is None, "it has a line too many")
            opening = row
            continue
        is_first = table == "steps" and row["step"] == 0
        wanted = {"event": "episode-start"} | {key: row[key] for key in OPENING} if is_first else None
        _require(opening == wanted, "an episode-start line does not match the step after it")
        opening = None
        yield row
    _require(opening is None, "it has a line too many")


def _column(table: Table, name: str, values: list[Any]) -> Array:
    is_vector = isinstance(values[0], list)
    kind = np.dtype(_type_of(table, name, is_vector))
    items = [item for value in values for item in value] if is_vector else values
    types = set(map(type, items))
    are_words = str not in types or {item for item in items if isinstance(item, str)} <= _WORDS
    _require(types <= _JSON_TYPES[kind.kind] and are_words, f"its column {name} is not of the right type")
    return np.array(values, kind)
