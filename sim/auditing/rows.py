"""Reading two sets of rows side by side, to find where they part."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from learners.arrays import Array, Flags
from sim.journal.log import Columns


class Cursor:
    """Hands out a table's rows in whatever amounts are asked for."""

    def __init__(self, blocks: Iterator[Columns]) -> None:
        self._blocks, self._at, self._end = blocks, 0, 0
        self._block: Columns = {}

    def take(self, rows: int) -> Iterator[tuple[slice, Columns]]:
        """Yield the next rows, or as many as are left, in pieces. Each comes with its place among those asked for."""
        taken = 0
        while taken < rows:
            if self._at == self._end:
                self._block = next(self._blocks, {})
                self._at, self._end = 0, length(self._block)
                if not self._end:
                    return
            count = min(rows - taken, self._end - self._at)
            piece = part(self._block, slice(self._at, self._at + count))
            self._at, taken = self._at + count, taken + count
            yield slice(taken - count, taken), piece


def length(columns: Mapping[str, Array]) -> int:
    return len(next(iter(columns.values()), ()))


def part(columns: Mapping[str, Array], rows: slice | Array) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def row_of(columns: Mapping[str, Array], row: int) -> dict[str, Any]:
    return {name: column[row].tolist() for name, column in columns.items()}


def unequal(one: Array, other: Array, tolerance: float = 0.0) -> Flags:
    """Tell which rows differ: in any bit, or by more than a tolerance."""
    if one.shape != other.shape:
        return np.ones(len(one), np.bool_)
    if one.dtype.kind != "f":
        differs = one != other
    elif tolerance:
        differs = ~np.isclose(one, other, tolerance, tolerance, equal_nan=True)
    else:
        differs = one.view(np.uint64) != other.view(np.uint64)
    return differs if differs.ndim == 1 else differs.any(axis=1)


def first_flagged(flags: Mapping[str, Flags]) -> tuple[int, str] | None:
    """Return the earliest row that is flagged, and the first name under which it is."""
    found = [(int(flagged.argmax()), name) for name, flagged in flags.items() if flagged.any()]
    return min(found, key=lambda each: each[0], default=None)


def first_difference(
    one: Mapping[str, Array], other: Mapping[str, Array], tolerance: float = 0.0
) -> tuple[int, str] | None:
    """Return the row and column at which they first differ, among the columns that both have."""
    return first_flagged({name: unequal(one[name], other[name], tolerance) for name in one if name in other})
