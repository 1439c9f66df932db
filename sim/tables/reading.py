"""The one reader of users' tables: CSV and its kin, workbooks, Parquet, JSON and JSON Lines, compressed or not."""

import bz2
import gzip
import logging
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from attrs import evolve

from learners.errors import BadInput, suggestion
from sim.tables.delimited import read_delimited
from sim.tables.error_cells import errors_in, is_xlsx, with_errors_as_text
from sim.tables.layout import TOP_ROWS, Layout, find_header, numbered_from, title_notes, without_empty_rows
from sim.tables.records import read_records, series_of
from sim.tables.table import Table

PART_ROWS = 1 << 17
_PARQUET_ROWS = 1 << 19
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_RECORDS = (".json", ".jsonl", ".ndjson")
_PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", ".zip", *_PARQUET, *_RECORDS, *_WORKBOOKS, *_DECOMPRESSORS)


def read_table(path: str | PathLike[str], expect: Sequence[str] = (), header: Sequence[str] | None = None) -> Table:
    """Return a whole table that has at least one row. The columns to `expect` tell the header from titles."""
    return whole(str(path), list(read_parts(path, Layout(expect=expect, header=header))))


def whole(name: str, parts: list[Table]) -> Table:
    if not sum(map(len, parts)):
        raise BadInput(f"{name}: there are no rows below the header. Save or export it again.")
    frame = pl.concat([part.frame for part in parts], how="diagonal_relaxed")
    return evolve(parts[0], frame=frame, rows=np.concatenate([part.rows for part in parts]))


def read_parts(path: str | PathLike[str], layout: Layout) -> Iterator[Table]:
    """Yield a table a part at a time, without its empty rows."""
    name = str(path)
    try:
        with ExitStack() as stack:
            stream, suffix = _unpacked(Path(path), stack)
            yield from map(without_empty_rows, _reader(stream, suffix)(name, stream, layout))
    except FileNotFoundError:
        nearby = [entry.name for entry in Path(path).parent.glob("*") if entry.suffix.lower() in SUFFIXES]
        hint = suggestion(Path(path).name, nearby) if nearby else "Check the path."
        raise BadInput(f"{name}: there is no such file. {hint}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        raise _unreadable(name, error) from None


def is_frame(data: Any) -> bool:
    return isinstance(data, pl.DataFrame | pl.LazyFrame) or hasattr(data, "iloc")


def frame_parts(data: Any, name: str = "the data frame") -> Iterator[Table]:
    """Yield a Polars or pandas frame a part at a time. Its rows are numbered from 0, as Python numbers them."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if not isinstance(data, pl.DataFrame):
        flat = data.reset_index() if any(level not in (None, *data.columns) for level in data.index.names) else data
        data = pl.DataFrame({str(key): _from_pandas(name, str(key), column) for key, column in flat.items()})
    yield from map(without_empty_rows, _in_parts(name, data, 0))


def _in_parts(name: str, frame: pl.DataFrame, first_row: int) -> Iterator[Table]:
    for start in range(0, frame.height, PART_ROWS):
        part = frame.slice(start, PART_ROWS)
        yield Table(name, part, numbered_from(first_row + start, part))


def _from_pandas(name: str, key: str, column: Any) -> pl.Series:
    """Polars's own conversion needs PyArrow, which pandas does not."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufmM":
        array = column.to_numpy()
        return pl.Series(
            array.astype(f"{array.dtype.kind}8[us]") if array.dtype.kind in "mM" else array, nan_to_null=True
        )
    values = column.astype(object).where(column.notna(), None)
    return series_of(name, key, [v.tolist() if isinstance(v, np.ndarray | np.generic) else v for v in values])


def _unreadable(name: str, error: Exception) -> BadInput:
    reason = str(getattr(error, "strerror", None) or error).partition("\n")[0]
    return BadInput(f"{name}: this cannot be read ({reason}). Check the path, or save or export the file again.")


def _unpacked(path: Path, stack: ExitStack) -> tuple[IO[bytes], str]:
    suffix = path.suffix.lower()
    if suffix in _DECOMPRESSORS:
        return stack.enter_context(_DECOMPRESSORS[suffix](path)), Path(path.stem).suffix.lower()
    if suffix == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise BadInput(f"{path}: this holds {len(members)} files. Unpack it, and name those to read.")
        return stack.enter_context(archive.open(members[0])), Path(members[0]).suffix.lower()
    return stack.enter_context(path.open("rb")), suffix


def _reader(stream: IO[bytes], suffix: str) -> Callable[[str, IO[bytes], Layout], Iterator[Table]]:
    start = stream.read(4)
    stream.seek(0)
    if suffix in _PARQUET or start == b"PAR1":
        return _read_parquet
    if suffix in _WORKBOOKS or start == b"PK\3\4":
        return _read_workbook
    return read_records if suffix in _RECORDS or start.startswith((b'{"', b"[{")) else read_delimited


def _read_parquet(name: str, stream: IO[bytes], layout: Layout) -> Iterator[Table]:
    is_packed = Path(name).suffix.lower() in (".zip", *_DECOMPRESSORS)
    scan = pl.scan_parquet(stream.read() if is_packed else Path(name).resolve(), glob=False)
    # Slices, because Polars's own batches run ahead of their reader and fill memory.
    for start in range(0, scan.select(pl.len()).collect().item(), _PARQUET_ROWS):
        yield from _in_parts(name, scan.slice(start, _PARQUET_ROWS).collect(), start + 1)


def _read_workbook(name: str, stream: IO[bytes], layout: Layout) -> Iterator[Table]:
    import fastexcel

    # It warns of each empty column.
    logging.getLogger("fastexcel").setLevel(logging.ERROR)
    try:
        book = fastexcel.read_excel(data := stream.read())
        if layout.sheet is not None and layout.sheet not in book.sheet_names:
            raise BadInput(f'{name}: there is no sheet "{layout.sheet}". {suggestion(layout.sheet, book.sheet_names)}')
        tops = {
            sheet: book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=TOP_ROWS, dtypes="string").to_polars()
            for sheet in (book.sheet_names if layout.sheet is None else [layout.sheet])
        }
        sheet = max(tops, key=lambda sheet: max(layout.known(row) for row in [(), *tops[sheet].rows()]))
        top = tops[sheet].rows()
        skipped, names = find_header(name, top, layout)
        # Read again below the header, where a column of numbers keeps all its digits.
        frame = book.load_sheet(sheet, header_row=None, skip_rows=skipped, schema_sample_rows=None).to_polars()
        frame.columns, errors = names[: frame.width], {}
        has_blanks = any(column.has_nulls() for column in frame)
        if has_blanks and is_xlsx(data) and (spelt := with_errors_as_text(data)):
            texts = fastexcel.read_excel(spelt).load_sheet(sheet, header_row=None, skip_rows=skipped, dtypes="string")
            errors = errors_in(frame, texts.to_polars(), skipped + 1)
    except fastexcel.FastExcelError as error:
        raise _unreadable(name, error) from None
    notes = title_notes(name, top, skipped, layout)
    notes += (f'{name}: only the sheet "{sheet}" is read; --sheet chooses another.',) * (len(tops) > 1)
    if has_blanks and not is_xlsx(data):
        notes += (f"{name}: its blanks may be errors, such as #DIV/0!. Save it as xlsx to have that checked.",)
    yield Table(name, frame, numbered_from(skipped + 1, frame), None, notes, errors=errors)
