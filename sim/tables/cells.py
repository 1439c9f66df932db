"""What people's cells mean: labels, numbers, flags and lists, however they are spelt."""

import re
from collections.abc import Iterable

import orjson
import polars as pl

_MISSING = ["", "na", "n/a", "nan", "null", "none"]
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)
_POINT_DECIMAL = r"^[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?$"
_COMMA_DECIMAL = r"^[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?$"


def as_text(cells: pl.Series) -> pl.Series:
    """Return cells of any type as text; the parts of a list or a record are joined by commas."""
    if isinstance(cells.dtype, pl.Struct):
        parts = [as_text(part) for part in cells.struct.unnest()]
        return pl.select(pl.concat_str(parts, separator=",")).to_series()
    if isinstance(cells.dtype, pl.List | pl.Array):
        return as_lists(cells).list.eval(tidy(pl.element().cast(pl.String))).list.join(",")
    return cells.cast(pl.String)


def tidy(text: pl.Expr) -> pl.Expr:
    """Undo what saving does to a label: spaces round it, accents apart, 12 as 12.0. A blank becomes null."""
    return text.str.strip_chars().str.normalize("NFC").str.replace(r"^(-?\d+)\.0+$", "${1}").replace("", None)


def tidied(labels: pl.Series) -> pl.Series:
    return pl.select(tidy(pl.lit(labels))).to_series()


def in_natural_order(labels: Iterable[str]) -> list[str]:
    """Sort labels part by part, with numbers first and by size, so that 2 comes before 10."""
    texts = pl.Series(list(labels), dtype=pl.String)
    return texts.gather(natural_order(texts)).to_list()


def natural_order(labels: pl.Series) -> pl.Series:
    """Return the positions of the labels in natural order."""
    parts = labels.str.split(",")
    keys = []
    for at in range(min(int(parts.list.len().to_numpy().max(initial=0)), 16)):
        part = parts.list.get(at, null_on_oob=True)
        keys += [part.cast(pl.Float64, strict=False).fill_nan(None), part]
    frame = pl.DataFrame({str(at): key for at, key in enumerate([*keys, labels])})
    return frame.select(pl.arg_sort_by(frame.columns, nulls_last=True)).to_series()


def is_blank(cells: pl.Series) -> pl.Series:
    """Return which cells hold nothing, or one of the words for a missing number."""
    if cells.dtype == pl.String:
        return cells.str.strip_chars().str.to_lowercase().is_in(_MISSING).fill_null(True)
    return cells.is_nan().fill_null(True) if cells.dtype.is_float() else cells.is_null()


def as_numbers(cells: pl.Series, prefers_comma: bool = False) -> pl.Series:
    """Return floats, with null for what is blank, no number, or open to two readings, as 1,234 can be."""
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return cells.cast(pl.Float64)
    text = as_text(cells)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    text = text.str.normalize("NFKC").str.strip_chars().str.replace("−", "-")
    text = text.str.replace_all(r"(\d)[ '’](\d{3})", "${1}${2}")
    by_point, by_comma = text.str.contains(_POINT_DECIMAL), text.str.contains(_COMMA_DECIMAL)
    needs_point, needs_comma = (by_point & ~by_comma).any(), (by_comma & ~by_point).any()
    if not needs_point and (needs_comma or (prefers_comma and text.str.contains(",").any())):
        text = text.str.replace_all(".", "", literal=True).str.replace(",", ".").zip_with(by_comma, text)
    elif needs_point and not needs_comma:
        text = text.str.replace_all(",", "").zip_with(by_point, text)
    return text.cast(pl.Float64, strict=False)


def as_flags(cells: pl.Series) -> pl.Series:
    """Return flags, with null for what is neither true nor false."""
    if cells.dtype == pl.Boolean:
        return cells
    text = as_text(cells)
    meanings = {cell: _FLAGS.get(cell.strip().lower().removesuffix(".0")) for cell in text.unique().drop_nulls()}
    flags = text.is_in([cell for cell, meaning in meanings.items() if meaning])
    unclear = [cell for cell, meaning in meanings.items() if meaning is None]
    return flags.set(text.is_in(unclear).fill_null(False), None) if unclear else flags


def as_lists(cells: pl.Series) -> pl.Series:
    """Return list cells. As text they may be JSON, Python's or NumPy's print, or items between , ; | or spaces."""
    if isinstance(cells.dtype, pl.Array):
        return cells.arr.to_list()
    if isinstance(cells.dtype, pl.List):
        return cells
    text = as_text(cells).str.strip_chars()
    if text.str.contains(r"^\[[-+.,\deE ]+,[-+.\deE ]+\]$").all():
        return text.str.strip_chars("[]").str.replace_all(" ", "").str.split(",")
    split = {cell: _items(cell) for cell in text.unique().drop_nulls()}
    return pl.Series(cells.name, [split.get(cell) for cell in text], pl.List(pl.String))


def _items(cell: str) -> list[str | None]:
    try:
        items = orjson.loads(cell)
    except orjson.JSONDecodeError:
        items = None
    if isinstance(items, list):
        return [item if item is None or isinstance(item, str) else orjson.dumps(item).decode() for item in items]
    inner = cell[1:-1].strip() if cell[:1] + cell[-1:] in ("[]", "()") else cell
    separator = next((mark for mark in ";|," if mark in inner), None)
    return [re.sub(r"^(['\"])(.*)\1$", r"\2", item.strip()) for item in inner.split(separator)]
