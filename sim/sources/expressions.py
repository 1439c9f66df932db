"""Column expressions: a column's name, or SQL over the cells of one row."""

import re
from contextlib import suppress
from functools import lru_cache

import polars as pl

from learners.errors import BadInput, inside
from sim.tables import cells
from sim.tables.table import Table

_QUOTED = r"'[^']*'|\"[^\"]*\""
_ACROSS_ROWS = r"(?i)\b(over|select|sum|avg|min|max|count|median|stddev|variance|first|last|lag|lead)\b\s*\("


def split(text: str, mark: str) -> list[str]:
    """Split at each `mark` that is outside quotes and brackets."""
    parts, depth = [""], 0
    for token in re.findall(f"{_QUOTED}|.", text, re.DOTALL):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == mark and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def columns_in(table: Table, text: str) -> list[str]:
    """Return the table's columns that an expression reads."""
    return [table.find(name) for name in names_read(table, text)]


def names_read(table: Table, text: str) -> list[str]:
    return [text] if table.has(text) else _parsed(text).meta.root_names()


def evaluate(table: Table, text: str) -> pl.Series:
    """Return an expression's value in each row. Cells count as numbers or flags where they all look like them."""
    if table.has(text):
        return table.column(text)
    expression = _parsed(text)
    names = set(expression.meta.root_names())
    typed = {name: _typed(table, name, compares_text="'" in text) for name in names}
    failure = ""
    for columns in (typed, {name: cells.tidied(cells.as_text(table.column(name))) for name in names}):
        try:
            frame = pl.DataFrame({"": table.rows, **columns})
            return frame.with_columns(expression.alias("")).to_series()
        except pl.exceptions.PolarsError as error:
            failure = failure or str(error).partition("\n")[0]
    raise BadInput(f"{table.name}: {text} cannot be worked out ({failure}). Correct the expression.")


@lru_cache(256)
def _parsed(text: str) -> pl.Expr:
    with inside(f"{text:.80}"):
        if len(text) > 10_000:
            raise BadInput("this is longer than 10,000 characters. Shorten it, or add a column to the file.")
        if re.search(_ACROSS_ROWS, re.sub(_QUOTED, "", text)):
            raise BadInput("an expression sees one row at a time. Add a column that holds this to the file.")
        with suppress(pl.exceptions.PolarsError):
            expression = pl.sql_expr(text)
            if not expression.meta.has_multiple_outputs():
                return expression
        raise BadInput("this is neither a column nor SQL. Put \"double quotes\" round names, 'single' round text.")


def _typed(table: Table, name: str, *, compares_text: bool) -> pl.Series:
    column = table.column(name)
    if column.dtype != pl.String:
        return column.fill_nan(None) if column.dtype.is_float() else column
    if compares_text and column.str.contains(r"^\s*0\d").any():
        return cells.tidied(column)
    if (integers := column.cast(pl.Int64, strict=False)).null_count() == column.null_count():
        return integers
    filled = len(column) - int(cells.is_blank(column).sum())
    numbers = cells.as_numbers(column, table.separator == ";").fill_nan(None)
    if numbers.count() == filled or (not compares_text and column.str.contains(r"^\s*[-+−]?[\d.,]+\s*$").any()):
        return pl.Series(table.numbers(name, blank=float("nan")), nan_to_null=True)
    if not compares_text and (flags := cells.as_flags(column)).count() == filled:
        return flags
    return cells.tidied(column)
