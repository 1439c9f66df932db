"""CSV and its kin, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

import polars as pl

from learners.errors import BadInput
from sim.tables.layout import TOP_ROWS, Layout, find_header, numbered_from, title_notes
from sim.tables.table import Table, folded
from sim.tables.text import pieces, undecodable

Schema = dict[str, type[pl.DataType]]


def read_delimited(name: str, stream: IO[bytes], layout: Layout) -> Iterator[Table]:
    text = pieces(name, stream, layout.encoding, quoted=True)
    first = next(text)
    lines = [line.decode(errors="replace") for line in islice(io.BytesIO(first), TOP_ROWS)]
    separator = max(",\t;|", key=lambda mark: _regularity(lines, mark))
    top = _top(lines, separator)
    skipped, names = find_header(name, [row for row, _ in top], layout)
    notes = title_notes(name, [row for row, _ in top], skipped, layout)
    start = sum(map(len, islice(io.BytesIO(first), top[skipped - 1][1]))) if skipped else 0
    row, types = skipped + 1, _likely_types(names, top[skipped][0] if top[skipped:] else [], layout)
    # Polars takes a quotation mark after a space for part of the cell.
    is_spaced = any(f'{separator} "' in re.sub(f'(^|{re.escape(separator)})("[^"]*")+', "", line) for line in lines)
    for piece in chain([first[start:]], text):
        frame = None if is_spaced else _parse(piece, separator, names, types)
        if frame is None and types and not is_spaced:
            types, frame = {}, _parse(piece, separator, names, {})
        if frame is None:
            frame = _parse_slowly(name, piece, separator, names, row)
        yield Table(name, frame, numbered_from(row, frame), separator, notes)
        row, notes = row + frame.height, ()


def _top(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Return each row's cells, and the line on which it ends."""
    reader, rows = csv.reader(lines, delimiter=separator, skipinitialspace=True), []
    with suppress(csv.Error):
        for row in reader:
            rows.append((row, reader.line_num))
    return rows


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """Return how many rows share a width, and the width. Titles and decimal commas mislead `csv.Sniffer`."""
    if not any(separator in line for line in lines):
        return 0, 0
    widths = Counter(len(row) for row, _ in _top(lines, separator) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _likely_types(names: list[str], first_row: list[str], layout: Layout) -> Schema:
    return {
        name: pl.Boolean if cell.lower() in ("true", "false") else pl.Float64
        for name, cell in zip(names, first_row, strict=False)
        if folded(name) in layout.numeric and re.fullmatch(r"(?i)true|false|-?[\d.]*(e[-+]?\d+)?", cell)
    }


def _parse(piece: bytes, separator: str, names: list[str], types: Schema) -> pl.DataFrame | None:
    # A header of our own fixes the width, whatever the piece's first row holds.
    schema = {f"c{at}": types.get(name, pl.String) for at, name in enumerate(names)}
    try:
        frame = pl.read_csv(separator.join(schema).encode() + b"\n" + piece, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    frame.columns = names
    return frame


def _parse_slowly(name: str, piece: bytes, separator: str, names: list[str], first_row: int) -> pl.DataFrame:
    """Read what Polars will not, such as a stray quotation mark or spare separators, or name the row at fault."""
    rows: list[list[str | None]] = []
    try:
        text = io.StringIO(piece.decode(), newline=None)
        for row in csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True):
            if any(cell.strip() for cell in row[len(names) :]):
                raise csv.Error(f"there are {len(row)} cells for {len(names)} columns")
            rows.append([cell or None for cell in row[: len(names)]] + [None] * (len(names) - len(row)))
    except UnicodeError:
        raise undecodable(name) from None
    except csv.Error as error:
        mend = f"Put double quotes round any cell that holds {separator!r}, and close each one that is opened."
        raise BadInput(f"{name}, row {first_row + len(rows):,}: {error}. {mend}") from None
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
