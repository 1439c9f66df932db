"""States that are vectors of numbers."""

import numpy as np
import polars as pl
from attrs import evolve

from learners.arrays import Floats
from sim.tables.cells import as_lists, as_text
from sim.tables.table import Table


def holds_vectors(cells: pl.Series) -> bool:
    """Return whether the cells are lists of numbers with fractions. Lists of whole numbers are labels."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells.dtype.inner.is_float()
    if cells.dtype != pl.String:
        return False
    top = cells.head(1000).str.strip_chars()
    return top.str.contains(r"^[\[(][-+.,\deE\s]+[\])]$").all() and top.str.contains(r"[.eE]").any()


def vectors(table: Table, role: str, dimension: int | None) -> Floats:
    """Return a row of numbers for each state. Only a next state may be blank, and is then NaN."""
    cells = table.column(role)
    if isinstance(cells.dtype, pl.Struct):
        axes = cells.struct.unnest().get_columns()
    elif cells.dtype.is_nested() or as_text(cells).str.contains(r"^\s*[\[(]").any():
        lists = as_lists(cells)
        lengths = lists.list.len()
        size = dimension or lengths.drop_nulls()[0] or 1
        table.refuse((lengths != size).fill_null(False), role, f", where states have {size} numbers. Correct it.")
        axes = [lists.list.get(axis, null_on_oob=True) for axis in range(size)]
    else:
        axes = [cells] * (dimension if dimension and cells.null_count() == len(cells) else 1)
    if len(axes) != (dimension or len(axes)):
        raise table.fault(0, f"{role} has {len(axes)} numbers, where states have {dimension}. Correct it.")
    blank = np.nan if role == "next_state" else None
    return np.column_stack([evolve(table, frame=axis.to_frame(role)).numbers(role, blank=blank) for axis in axes])
