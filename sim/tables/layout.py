"""Where a table sits in its file."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from attrs import frozen

from learners.arrays import Integers
from learners.errors import BadInput
from sim.tables.table import Table, folded

TOP_ROWS = 60


@frozen(kw_only=True)
class Layout:
    expect: Sequence[str] = ()
    """Names of columns, by which the header is told from titles above it."""
    header: Sequence[str] | None = None
    """The columns' names, for a file that has none."""
    sheet: str | None = None
    encoding: str | None = None
    numeric: frozenset[str] = frozenset()
    """Folded names of columns to try parsing as numbers or flags, for speed. Where that fails they stay text."""

    def known(self, row: Sequence[str | None]) -> int:
        """Return how many of the expected names a row holds."""
        return len(self._expected.intersection(folded(cell) for cell in row if cell))

    @cached_property
    def _expected(self) -> set[str]:
        return set(map(folded, self.header or self.expect))


def find_header(name: str, top: Sequence[Sequence[str | None]], layout: Layout) -> tuple[int, list[str]]:
    """Return how many of the top rows come before the data, and a distinct name for each column."""
    if layout.header is None and top and layout.known(top[0]) > 2:
        top = top[:1]
    rows = [[(cell or "").strip() for cell in row] for row in top]
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise BadInput(f"{name}: the file is empty. Save or export it again.")
    known = list(map(layout.known, rows))
    first_full = next(at for at, count in enumerate(filled) if 2 * count > max(filled))
    if layout.header is None:
        at = known.index(max(known)) if max(known) > 1 else first_full
        return at + 1, _distinct(rows[at])
    width = max(at + 1 for row in rows for at, cell in enumerate(row) if cell)
    if not width <= len(layout.header) <= max(map(len, rows)):
        raise BadInput(f"{name}: --header has {len(layout.header)} names for {width} columns. Name each column.")
    names = _distinct([*layout.header, *[""] * (len(rows[first_full]) - len(layout.header))])
    return (known.index(max(known)) + 1 if max(known) == len(layout.header) else first_full), names


def _distinct(names: Sequence[str]) -> list[str]:
    found: dict[str, None] = {}
    for at, name in enumerate(names, 1):
        found[f"{name}_duplicated_{at}" if name in found else name or f"column_{at}"] = None
    return list(found)


def title_notes(name: str, top: Sequence[Sequence[str | None]], skipped: int, layout: Layout) -> tuple[str, ...]:
    titles = sum(any(row) for row in top[: skipped - (layout.header is None)])
    return (f"{name}: {titles} of the rows above the table are not data, and are left out.",) if titles else ()


def without_empty_rows(table: Table) -> Table:
    if not all(column.null_count() for column in table.frame.get_columns()[1:]):
        return table
    blanks = [
        pl.nth(at).str.strip_chars().fill_null("") == "" if kind == pl.String else pl.nth(at).is_null()
        for at, kind in enumerate(table.frame.dtypes)
    ]
    if not blanks:
        return table
    has_error = np.isin(table.rows, [row for rows in table.errors.values() for row in rows])
    return table.filter(has_error | ~table.frame.select(pl.all_horizontal(blanks)).to_series().to_numpy())


def numbered_from(first: int, frame: pl.DataFrame) -> Integers:
    return np.arange(first, first + frame.height, dtype=np.uint32)
