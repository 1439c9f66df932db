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
from sim.tables.plain_numbers import are_all_plain
from sim.tables.table import Table, folded
from sim.tables.text import pieces, undecodable

LARGE_BYTES = 1 << 19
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
    # Polars takes a quotation mark after a space for part of the cell.
    is_spaced = any(f'{separator} "' in re.sub(f'(^|{re.escape(separator)})("[^"]*")+', "", line) for line in lines)
    example = dict(zip(names, top[skipped][0] if top[skipped:] else [], strict=False))
    attempts = [] if is_spaced else _attempts(example, layout, is_large=len(first) > LARGE_BYTES)
    row = skipped + 1
    for piece in chain([first[start:]], text):
        frame = _parse(piece, separator, names, attempts)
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


def _attempts(example: dict[str, str], layout: Layout, *, is_large: bool) -> list[Schema]:
    """Return the types to try for the columns, quickest first. The last leaves them all as text."""
    if not layout.numeric:
        return [{}]
    numbers: Schema = {
        name: pl.Boolean if cell.lower() in ("true", "false") else pl.Float64
        for name, cell in example.items()
        if folded(name) in layout.numeric and re.fullmatch(r"(?i)true|false|-?[\d.]*(e[-+]?\d+)?", cell)
    }
    whole: Schema = {name: pl.UInt32 for name, cell in example.items() if cell.isdigit()}
    return [numbers | whole, whole | numbers, numbers, {}] if is_large else [numbers, {}]


def _parse(piece: bytes, separator: str, names: list[str], attempts: list[Schema]) -> pl.DataFrame | None:
    """Parse with the first of the attempts that works, and forget those before it."""
    # A header of our own fixes the width, whatever the piece's first row holds.
    headed = separator.join(f"c{at}" for at in range(len(names))).encode() + b"\n" + piece
    for number, types in enumerate(attempts):
        if pl.UInt32 in types.values() and not are_all_plain(headed, separator):
            continue
        with suppress(pl.exceptions.PolarsError):
            schema = {f"c{at}": types.get(name, pl.String) for at, name in enumerate(names)}
            frame = pl.read_csv(headed, separator=separator, schema=schema)
            frame.columns = names
            del attempts[:number]
            return frame
    return None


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
