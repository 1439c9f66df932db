"""A user's table, whose cells are read with errors that name the file, the row, the value and the mend."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from attrs import evolve, field, frozen

from learners.arrays import Flags, Floats, Integers
from learners.errors import BadInput, suggestion
from sim.tables import cells
from sim.tables.faults import Faults
from sim.tables.spreadsheet import unguard


@lru_cache(4096)
def folded(name: str) -> str:
    """Return the form in which column names are compared: `Next State` is `next_state`."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFC", name).strip().casefold())


@frozen(eq=False, slots=False)
class Table:
    """Columns of a text file are text, with null for an empty cell; other formats keep their types."""

    name: str
    frame: pl.DataFrame
    rows: Integers
    """Each row's number in the file, as a spreadsheet or an editor shows it."""
    separator: str | None = None
    """Between the cells of a text file; None for other formats."""
    notes: tuple[str, ...] = ()
    faults: Faults = field(factory=Faults)
    errors: Mapping[str, Mapping[int, str]] = field(factory=dict)
    """By column and row, a workbook's errors, such as #DIV/0!. The frame has nulls in their place."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.frame.columns:
            found.setdefault(folded(name.partition("_duplicated_")[0]), []).append(name)
        return found

    def has(self, name: str) -> bool:
        return folded(name) in self._spellings

    def find(self, name: str) -> str:
        """Return the file's own spelling of a column's name."""
        found = self._spellings.get(folded(name), [])
        if len(found) == 1 or (name in found and not any("_duplicated_" in other for other in found)):
            return found[0] if len(found) == 1 else name
        if found:
            raise BadInput(f'{self.name}: {len(found)} columns are named "{name}". Rename all but one.')
        hint = suggestion(name, self.frame.columns)
        raise BadInput(f'{self.name}: there is no column "{name}". Add it, or name it in the header row. {hint}')

    def column(self, name: str) -> pl.Series:
        name = self.find(name)
        if (errors := self.errors.get(name)) and (wrong := np.isin(self.rows, list(errors))).any():
            index = int(np.argmax(wrong))
            problem = f"{name} holds the error {errors[self.rows[index]]:.20}."
            raise self.fault(index, f"{problem} Correct its formula, or give it a value with IFERROR.")
        return self.frame[name]

    def filter(self, keep: Flags) -> "Table":
        return self if keep.all() else evolve(self, frame=self.frame.filter(keep), rows=self.rows[keep])

    def fault(self, index: int, problem: str) -> BadInput:
        """Return the error to raise about the row at `index`."""
        return BadInput(f"{self.name}, row {self.rows[index]:,}: {problem}")

    def refuse(self, wrong: Flags | pl.Series, name: str, problem: str) -> None:
        """Raise `NAME is VALUE` and the problem, for the first row that is wrong, if there is one."""

        def describe(index: int) -> str:
            value = cells.as_text(self.column(name)[index : index + 1])[0] or ""
            is_number = re.fullmatch(r"[-+.\de]{1,30}", value)
            shown = value.removesuffix(".0") if is_number else f'"{value:.60}"' if value.strip() else "blank"
            return str(self.fault(index, f"{name} is {shown}{problem}"))

        self.faults.report(np.asarray(wrong), describe)

    def labels(self, name: str, *, optional: bool = False, exported: bool = False) -> pl.Series:
        """Return a column as text. A blank is null if `optional`. Labels that tdlab `exported` come back exactly."""
        labels = self.cleaned(cells.as_text(self.column(name)), exported).alias(name)
        if not optional:
            self.refuse(labels.is_null(), name, ". Fill it in, or remove the row.")
        return labels

    def cleaned(self, text: pl.Series, exported: bool) -> pl.Series:
        """Return the labels that some of this table's cells stand for."""
        if not exported:
            return cells.tidied(text)
        return pl.select(unguard(pl.lit(text))).to_series() if self.separator else text

    def numbers(self, name: str, *, blank: float | None = None, mend: str = "Fill it in.") -> Floats:
        """Return a column as finite numbers. A blank is an error, with its `mend`, unless `blank` gives its value."""
        column = self.column(name)
        numbers = cells.as_numbers(column, self.separator == ";").to_numpy()
        is_finite = np.isfinite(numbers)
        if is_finite.all():
            return numbers
        is_blank = cells.is_blank(column).to_numpy()
        advice = "Write it like 1234.5, with no unit and no mark between thousands."
        self.refuse(~is_finite & ~is_blank, name, f", which is not clearly a finite number. {advice}")
        if blank is None:
            self.refuse(is_blank, name, f", where a number is needed. {mend}")
        return np.where(is_finite, numbers, blank or 0.0)

    def flags(self, name: str, *, blank: bool | None = None, mend: str = "Write true or false.") -> Flags:
        """Return a column of true and false, yes and no, or 1 and 0. A blank is an error unless `blank` is given."""
        column = self.column(name)
        flags = cells.as_flags(column)
        if flags.null_count():
            wrong = flags.is_null() if blank is None else flags.is_null() & ~cells.is_blank(column)
            self.refuse(wrong, name, f", which is neither true nor false. {mend}")
        return flags.fill_null(bool(blank)).to_numpy()
