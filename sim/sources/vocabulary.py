"""Labels as numbers. Codes go by first appearance, and are put in natural order once all the labels are known."""

import numpy as np
import polars as pl

from learners.arrays import Array, Integers
from learners.machine import kernel
from sim.sources.hashing import text_hashes
from sim.tables.cells import as_text, natural_order, tidied
from sim.tables.table import Table

BLANK = -1
_SMALL = 1 << 22
_BETWEEN_PARTS = "\x1f"


def spelling(cells: pl.Series) -> pl.Series:
    """Return cells as text, with a record's parts still to be told apart."""
    if not isinstance(cells.dtype, pl.Struct):
        return as_text(cells.fill_nan(None) if cells.dtype.is_float() else cells)
    return pl.select(pl.concat_str(map(spelling, cells.struct.unnest()), separator=_BETWEEN_PARTS)).to_series()


def labels_of(table: Table, spellings: pl.Series, *, exported: bool) -> pl.Series:
    """Return the labels that spellings stand for. One with a blank part is null."""
    if not spellings.str.contains(_BETWEEN_PARTS, literal=True).any():
        return table.cleaned(spellings, exported)
    parts = spellings.str.split(_BETWEEN_PARTS)
    columns = [tidied(parts.list.get(at, null_on_oob=True)) for at in range(parts.list.len().to_numpy()[0])]
    return pl.select(pl.concat_str(columns, separator=",")).to_series()


class Vocabulary:
    """Each distinct spelling is cleaned once, however many rows hold it."""

    def __init__(self) -> None:
        self._spellings = pl.Series(dtype=pl.Categorical(pl.Categories.random()))
        self._labels = pl.Series(dtype=pl.Categorical(pl.Categories.random()))
        self._by_spelling, self._by_integer = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.hashes: Array = np.zeros(0, np.uint64)
        """Each label's stable hash, by its code."""

    def __len__(self) -> int:
        return len(self.hashes)

    def codes(self, table: Table, role: str, *, exported: bool) -> Integers:
        """Return a code for each cell, or BLANK."""
        cells = table.column(role)
        if cells.dtype.is_integer() and not cells.null_count():
            integers = cells.to_numpy()
            if integers.min() >= 0 and integers.max() < _SMALL:
                return self._of_integers(table, np.ascontiguousarray(integers, np.uint32))
        return self._of_spellings(table, spelling(cells), exported)

    def _of_integers(self, table: Table, integers: Integers) -> Integers:
        if (missing := int(integers.max()) + 1 - len(self._by_integer)) > 0:
            self._by_integer = np.append(self._by_integer, np.full(missing, BLANK, np.int32))
        codes = looked_up(self._by_integer, integers)
        if codes.min() == BLANK:
            new = np.unique(integers[codes == BLANK])
            self._by_integer[new] = self._of_spellings(table, pl.Series(new).cast(pl.String), False)
            return looked_up(self._by_integer, integers)
        return codes

    def _of_spellings(self, table: Table, spellings: pl.Series, exported: bool) -> Integers:
        spelt = spellings.fill_null("").cast(self._spellings.dtype)
        numbers = spelt.to_physical().to_numpy()
        if numbers.max() >= len(self._by_spelling):
            new = _newcomers(spelt, len(self._by_spelling))
            labels = labels_of(table, new.cast(pl.String).replace("", None), exported=exported)
            self._by_spelling = np.append(self._by_spelling, self.add(labels))
            self._spellings = new
        return looked_up(self._by_spelling, numbers)

    def add(self, labels: pl.Series) -> Integers:
        """Return the codes of labels that need no cleaning."""
        coded = labels.cast(self._labels.dtype)
        new = _newcomers(coded, len(self))
        if len(new):
            self._labels.append(new)
            self.hashes = np.append(self.hashes, text_hashes(new.cast(pl.String)))
        return coded.to_physical().cast(pl.Int32).fill_null(BLANK).to_numpy()

    def labels(self) -> pl.Series:
        """Return the labels by code."""
        return self._labels.cast(pl.String)

    def in_order(self) -> tuple[tuple[str, ...], Integers]:
        """Return the labels in natural order, and each code's place among them."""
        labels = self.labels()
        order = natural_order(labels)
        return tuple(labels.gather(order).to_list()), order.arg_sort().to_numpy()


@kernel
def looked_up(table: Array, codes: Array) -> Array:
    """Return `table[codes]`, without first widening the codes as NumPy does."""
    found = np.empty(len(codes), table.dtype)
    for row in range(len(codes)):
        found[row] = table[codes[row]]
    return found


def _newcomers(coded: pl.Series, known: int) -> pl.Series:
    """Return each category whose number is not below `known`, in the order of their numbers."""
    new = coded.filter(coded.to_physical() >= known).unique()
    return new.gather(new.to_physical().arg_sort())
