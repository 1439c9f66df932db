"""JSON Lines, and JSON that holds a list of records or a record of columns."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any

import numpy as np
import orjson
import polars as pl

from learners.errors import BadInput
from sim.tables.layout import Layout, numbered_from
from sim.tables.table import Table, folded
from sim.tables.text import pieces

DEEPEST = 32
MANY_LINES = 1000


def read_records(name: str, stream: IO[bytes], layout: Layout) -> Iterator[Table]:
    text = pieces(name, stream, layout.encoding, quoted=False)
    first = next(text)
    if not first.strip():
        raise BadInput(f"{name}: the file is empty. Save or export it again.")
    opening, _, rest = first.strip().partition(b"\n")
    if not (rest and opening.startswith(b"{") and opening.rstrip().endswith(b"}")):
        records = _records_in(name, _parsed(name, b"".join([first, *text]), 1), layout)
        yield _table(name, records, list(range(1, len(records) + 1)))
        return
    row = 1
    for piece in chain([first], text):
        count = piece.count(b"\n")
        if (frame := _flat_lines(piece, count)) is not None:
            yield Table(name, frame, numbered_from(row, frame))
        else:
            lines = {at: line for at, line in enumerate(piece.split(b"\n"), row) if line.strip()}
            yield _table(name, [_parsed(name, line, at) for at, line in lines.items()], list(lines))
        row += count


def _flat_lines(piece: bytes, count: int) -> pl.DataFrame | None:
    """Return many lines of plain values, which Polars reads faster than Python; None for anything else."""
    if count < MANY_LINES or b"[" in piece or piece.count(b"{") != count:
        return None
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_ndjson(piece, infer_schema_length=None)
        if frame.height == count and len(set(map(folded, frame.columns))) == frame.width:
            return frame
    return None


def _parsed(name: str, text: bytes, row: int) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        # Python writes NaN, though JSON has no such word.
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        place = f"{name}, row {row + error.lineno - 1:,}"
        mend = "Correct it: each line, or the whole file, must be one JSON value."
        raise BadInput(f"{place}: this is not JSON ({error.msg}). {mend}") from None


def _records_in(name: str, document: Any, layout: Layout) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise BadInput(f"{name}: this holds no table. Write a list of records, one for each row.")
    values = list(document.values())
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1 and sum(isinstance(value, list) for value in values) == 1:
        return tables[0]
    if all(isinstance(value, dict) for value in values):
        return [{key: column.get(row) for key, column in document.items()} for row in next(iter(values), ())]
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _table(name: str, records: list[Any], rows: list[int]) -> Table:
    for record, row in zip(records, rows, strict=True):
        if not isinstance(record, dict):
            raise BadInput(f'{name}, row {row:,}: this is not a record. Write it like {{"state": 1, "action": 2}}.')
    columns: dict[str, list[Any]] = {}
    spelling: dict[str, str] = {}
    for key in dict.fromkeys(chain.from_iterable(records)):
        values, known = [record.get(key) for record in records], spelling.setdefault(folded(key), key.strip())
        if known in columns:
            values = [new if old is None else old for old, new in zip(columns[known], values, strict=True)]
        columns[known] = values
    frame = pl.DataFrame({key: series_of(name, key, values) for key, values in columns.items()})
    return Table(name, frame, np.array(rows, np.uint32))


def series_of(name: str, key: str, values: list[Any]) -> pl.Series:
    """Return a column of Python values. Those of mixed types become text, so that none is lost."""
    try:
        return _series(values, DEEPEST)
    except RecursionError:
        raise BadInput(f'{name}: "{key}" is nested more than {DEEPEST} deep. Flatten it.') from None


def _series(values: list[Any], depth: int) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if depth == 0:
        raise RecursionError
    if kinds and kinds <= {list, tuple}:
        items = _series([item for value in values for item in value or ()], depth - 1)
        lengths = pl.Series([None if value is None else len(value) for value in values], dtype=pl.Int64)
        return regrouped(items, lengths)
    if kinds == {dict} and 0 < len(keys := dict.fromkeys(key for value in values for key in value or ())) <= 1000:
        fields = {str(key): _series([(value or {}).get(key) for value in values], depth - 1) for key in keys}
        return pl.DataFrame(fields).to_struct()
    if kinds == {int, float}:
        return pl.Series(values, dtype=pl.Float64)
    if len(kinds) <= 1 and dict not in kinds:
        series = pl.Series(values, strict=False)
        # Such as pandas's intervals and periods, which serve as labels.
        return pl.Series([v if v is None else str(v) for v in values]) if series.dtype == pl.Object else series
    texts = [v if v is None or isinstance(v, str) else orjson.dumps(v, default=str).decode() for v in values]
    return pl.Series(texts, dtype=pl.String)


def regrouped(items: pl.Series, lengths: pl.Series) -> pl.Series:
    """Return consecutive items as list cells of the given lengths; a null length gives a null cell."""
    counts = lengths.fill_null(0).to_numpy()
    owners = pl.Series(np.repeat(np.arange(len(counts)), counts)).set_sorted()
    lists = pl.DataFrame({"owner": owners, "item": items}).group_by("owner", maintain_order=True).agg("item")["item"]
    places = pl.Series(np.cumsum(counts > 0) - 1)
    return lists.gather(places.set(pl.Series(counts == 0), None))
