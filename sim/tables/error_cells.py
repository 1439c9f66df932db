"""Finding a workbook's cells that hold errors, such as #DIV/0!, which its reader gives as blanks."""

import io
import re
import zipfile

import polars as pl

_ERROR_TYPE = re.compile(rb"""(?<=\st=["'])e(?=["'][^<>]*>)""")
_SIGNS = (b't="e"', b"t='e'", b">#N/A<")
"""The last is the one error that reads as blank even when it is stored as text."""


def with_errors_as_text(workbook: bytes) -> bytes | None:
    """Return a copy of an xlsx file in which errors are text; None if it has none."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        if not any(sign in xml for xml in map(archive.read, archive.namelist()) for sign in _SIGNS):
            return None
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as changed:
            for name in archive.namelist():
                changed.writestr(name, _ERROR_TYPE.sub(b"str", archive.read(name)))
    return copy.getvalue()


def is_xlsx(workbook: bytes) -> bool:
    return workbook.startswith(b"PK") and b"xl/workbook.xml" in workbook


def errors_in(frame: pl.DataFrame, texts: pl.DataFrame, first_row: int) -> dict[str, dict[int, str]]:
    """Return, by column and row, the errors that `texts` has where `frame` is blank."""
    found = {}
    for cells, text in zip(frame, texts, strict=True):
        if len(places := (cells.is_null() & text.str.starts_with("#")).arg_true()):
            found[cells.name] = dict(zip(places + first_row, text.gather(places), strict=True))
    return found
