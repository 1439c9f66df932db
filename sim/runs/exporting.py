"""Writing a run's table to a file, a frame at a time."""

from collections.abc import Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, Any, Literal

import polars as pl
import polars.selectors as columns
from polars.io.plugins import register_io_source

from learners.errors import BadInput
from learners.keys import conform
from sim.runs.run import Run, open_run
from sim.runs.selection import Selection
from sim.runs.tables import frames
from sim.tables.spreadsheet import guard

Format = Literal["csv", "jsonl", "parquet"]


def export(
    run: Run | str | PathLike[str], table: str, out: str | PathLike[str], format: Format | None = None, **filters: Any
) -> Path:
    """Write a table to a file, in the format of its suffix unless told. The filters are those of `Run.table`."""
    opened, path = run if isinstance(run, Run) else open_run(run), Path(out)
    by_suffix = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}.get(path.suffix.lower(), "csv")
    if path.is_dir() or not path.parent.is_dir():
        raise BadInput(f"--out: {path} cannot be written. Give a file's name in a folder that exists.")
    if opened.out is not None and path.exists() and opened.out.resolve() in path.resolve().parents:
        raise BadInput(f"--out: {path} is part of the run's folder already. Choose another name.")
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            write(opened, table, device, conform("format", format or by_suffix, Format), Selection(**filters))
        return path
    # A failed export leaves what was there.
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            write(opened, table, file, conform("format", format or by_suffix, Format), Selection(**filters))
        return partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(run: Run, table: str, file: IO[bytes], format: Format, selection: Selection) -> None:
    schema, batches = _aligned(run, table, selection)
    if format == "parquet":
        register_io_source(lambda *_: batches, schema=schema).sink_parquet(file)
        return
    for number, frame in enumerate(batches):
        if format == "jsonl":
            file.write(frame.write_ndjson().encode())
        else:
            file.write(_for_spreadsheets(frame).write_csv(include_header=number == 0).encode())


def _aligned(run: Run, table: str, selection: Selection) -> tuple[pl.Schema, Iterator[pl.DataFrame]]:
    """Return frames of one schema. Labels may be numbers in one trial and text in another, so each space is sampled."""
    batches = frames(run, table, selection)
    first = next(batches)
    examples = {stream.space: (stream, name) for stream, name in selection.of(run, table)}
    samples = [first.clear()]
    for stream, name in list(examples.values())[1:]:
        samples.append(next(frames(run, table, Selection(learner=name, seed=stream.seed, point=stream.point))).clear())
    empty = pl.concat(samples, how="diagonal_relaxed")
    return empty.schema, (pl.concat([empty, frame], how="diagonal_relaxed") for frame in chain([first], batches))


def _for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    vectors = [name for name, kind in frame.schema.items() if kind == pl.Array]
    as_lists = (
        pl.format("[{}]", pl.col(name).arr.to_list().cast(pl.List(pl.String)).list.join(",")) for name in vectors
    )
    frame = frame.with_columns(guard(pl.col(name)).alias(name) for name in frame.select(columns.string()).columns)
    return frame.with_columns(text.alias(name) for name, text in zip(vectors, as_lists, strict=True))
