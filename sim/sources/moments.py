"""Times and dates as numbers, and the unit of time in which γ applies."""

import re

import polars as pl

from learners.arrays import Floats
from learners.errors import BadKey
from sim.tables.cells import as_numbers, tidied
from sim.tables.table import Table

_TIME_OF_DAY = r"^\d\d?(:\d\d){1,2}(\.\d+)?$"
_SECONDS = (
    dict.fromkeys(("ms", "millisecond"), 1e-3)
    | dict.fromkeys(("s", "sec", "second"), 1.0)
    | dict.fromkeys(("m", "min", "minute"), 60.0)
    | dict.fromkeys(("h", "hr", "hour"), 3600.0)
    | dict.fromkeys(("d", "day"), 86400.0)
    | dict.fromkeys(("w", "week"), 7 * 86400.0)
    | dict.fromkeys(("mo", "month"), 365.25 / 12 * 86400)
    | dict.fromkeys(("y", "year"), 365.25 * 86400)
)


def unit_of(given: str | float) -> tuple[float, bool]:
    """Return the unit's length as `moments` measures it, and whether it is for dates."""
    match = re.fullmatch(r"(\d+\.?\d*(?:e[-+]?\d+)?|\.\d+)?\s*([a-z]*)", str(given).strip().lower())
    if match and match[0] and 0 < (count := float(match[1] or 1)) < 1e30:
        if not match[2]:
            return count, False
        if seconds := _SECONDS.get(match[2]) or _SECONDS.get(match[2].removesuffix("s")):
            return count * seconds * 1e6, True
    mend = 'For dates, set it like "day" or "15 minutes"; for plain numbers, to how many of them make a unit.'
    raise BadKey("time_unit", f'"{given}" is no unit of time. {mend}')


def moments(table: Table, role: str, time_format: str | None, other_mend: str = "") -> tuple[Floats, bool]:
    """Return a column of numbers as it is, or of dates in microseconds, and whether it held dates."""
    column = table.column(role)
    if time_format and role == "time" and column.dtype.is_numeric():
        column = tidied(column.cast(pl.String))
    if column.dtype == pl.String:
        text = column.str.strip_chars()
        if (
            role == "step"
            and text.head(1).str.contains(_TIME_OF_DAY).any()
            and text.str.contains(_TIME_OF_DAY).fill_null(False).all()
        ):
            return clock_readings(text), False
        is_dated = text.head(100).str.contains(r"\d[-/:]\d|\d\.\d+\.\d|\d [A-Za-z]{3}|^[A-Za-z]{3,9} \d+,").any()
        if is_dated or (time_format and role == "time"):
            column = _dates(text, time_format)
            mend = "Write it like 2024-01-31 14:05, or give its form, as in --time-format %d/%m/%Y."
            problem = f"is not clearly a date. {mend}"
            if time_format:
                mend = "Correct the row, or make the format match the whole cell (%H:%M:%S is a time of day)."
                problem = f'does not fit the format "{time_format}". {mend}'
            table.refuse(column.is_null(), role, f", which {problem}{other_mend}")
    elif column.dtype.is_temporal():
        table.refuse(column.is_null(), role, f". Fill it in, or remove the row.{other_mend}")
    if not column.dtype.is_temporal():
        return table.numbers(role), False
    is_span = isinstance(column.dtype, pl.Duration | pl.Time)
    exact = column.cast(pl.Duration("us")) if is_span else column.dt.epoch("us")
    ticks = exact.to_physical()
    if ticks.has_nulls():
        # Inspection goes on past such rows. They stay where the file has them, so as to cause no further faults.
        ticks = ticks.fill_null(ticks.forward_fill().fill_null(0) + pl.Series(table.rows))
    return ticks.cast(pl.Float64).to_numpy(), True


def holds_dates(column: pl.Series) -> bool:
    """Return whether a column is of calendar dates, as opposed to numbers, spans or times of day."""
    if column.dtype != pl.String:
        return isinstance(column.dtype, pl.Date | pl.Datetime)
    date = r"\d[-/.]\d+[-/.]\d|\d{4}-\d|\d[ -][A-Za-z]{3,9}[ -]\d|[A-Za-z]{3} \d+,"
    return column.drop_nulls().head(100).str.contains(date).any()


def clock_readings(column: pl.Series) -> Floats:
    """Return numbers that rise with a column of numbers, spans or times of day; NaN for any other cell."""
    if column.dtype == pl.String:
        column = column.str.replace_all(":", "", literal=True)
    return as_numbers(column.to_physical() if column.dtype.is_temporal() else column, prefers_comma=True).to_numpy()


def _dates(text: pl.Series, time_format: str | None) -> pl.Series:
    """Without a format only the year may come first: 01/02/2024 can be read two ways."""
    if time_format is None:
        text = text.set(~text.str.contains(r"^\d{4}[-/.]").fill_null(False), None)
    try:
        return text.str.to_datetime(time_format, time_unit="us", time_zone="UTC", strict=False)
    except pl.exceptions.PolarsError:
        return pl.Series([None] * len(text), dtype=pl.Datetime("us"))
