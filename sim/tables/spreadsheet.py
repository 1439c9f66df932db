"""Keeping labels as text in a CSV file that a spreadsheet may open."""

import polars as pl

_PLAIN_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


def guard(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before what would be taken for a formula, and before an apostrophe."""
    is_risky = text.str.contains(r"^[=+\-@\t\r']") & ~text.str.contains(_PLAIN_NUMBER)
    return pl.when(~is_risky).then(text).otherwise(pl.lit("'") + text)


def unguard(text: pl.Expr) -> pl.Expr:
    """Undo `guard`."""
    return text.str.strip_prefix("'")
