"""CSV and its kin, as spreadsheets save them."""

import csv
import io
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


def read_delimited(name: str, stream: IO[bytes], layout: Layout) -> Iterator[Table]:
    text = pieces(name, stream, layout.encoding, quoted=True)
    first = next(text)
    lines = [line.decode(errors="replace") for line in islice(io.BytesIO(first), TOP_ROWS)]
    separator = max(",\t;|", key=lambda mark: _regularity(lines, mark))
    top = _top(lines, separator)
    skipped, names = find_header(name, [row for row, _ in top], layout)
    notes = title_notes(name, [row for row, _ in top], skipped, layout)
    start = sum(map(len, islice(io.BytesIO(first), top[skipped - 1][1]))) if skipped else 0
    row = skipped + 1
    for piece in chain([first[start:]], text):
        frame = _parse(name, piece, separator, names, layout, row)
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


def _parse(name: str, piece: bytes, separator: str, names: list[str], layout: Layout, first_row: int) -> pl.DataFrame:
    # A header of our own fixes the width, whatever the piece's first row holds.
    headed = separator.join(f"c{at}" for at in range(len(names))).encode() + b"\n" + piece
    for types in (layout.types, {}):
        with suppress(pl.exceptions.PolarsError):
            schema = {f"c{at}": types.get(folded(column), pl.String) for at, column in enumerate(names)}
            frame = pl.read_csv(headed, separator=separator, schema=schema)
            frame.columns = names
            return frame
    return _parse_slowly(name, piece, separator, names, first_row)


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
