"""Whatever a user names as data, as tables."""

import glob
import hashlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from learners.errors import BadInput
from sim.sources import minari_data
from sim.tables.layout import Layout
from sim.tables.reading import SUFFIXES, frame_parts, is_frame, read_parts
from sim.tables.table import Table

FRAME = "the data frame"


@frozen
class Input:
    name: str
    parts: Callable[[Layout], Iterator[Table]]
    paths: tuple[str, ...] = ()
    """The files whose bytes it is read from."""
    short_name: str = ""
    """What the column `file` holds."""


def items_in(data: Any) -> list[Any]:
    return list(data) if isinstance(data, list | tuple) else [data]


def is_run(item: Any) -> bool:
    return isinstance(item, str | os.PathLike) and os.path.isfile(Path(item, "journal.jsonl"))  # noqa: PTH113


def inputs_in(data: Any) -> list[Input]:
    """Return the files that paths, patterns and folders stand for, and any data frames and Minari data sets."""
    items = items_in(data)
    found = [one for at, item in enumerate(items) for one in _inputs(item, f"data frame {at}" if items[1:] else FRAME)]
    if not found:
        raise BadInput("there is nothing to read. Name at least one file.")
    seen: set[Path] = set()
    for path in (path for one in found for path in one.paths):
        if (real := Path(path).resolve()) in seen:
            raise BadInput(f"{path} is named twice, so its rows would count double. Name it once.")
        seen.add(real)
    are_distinct = len({Path(one.name).name for one in found}) == len(found)
    return [evolve(one, short_name=Path(one.name).name if are_distinct else one.name) for one in found]


def hashes_of(inputs: list[Input]) -> dict[str, str]:
    return {path: sha256_of(path) for one in inputs for path in one.paths}


def sha256_of(path: str | os.PathLike[str]) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _inputs(item: Any, frame_name: str) -> list[Input]:
    if hasattr(item, "iterate_episodes"):
        return [Input(str(item.id), lambda _: minari_data.parts(str(item.id), item))]
    if is_frame(item):
        return [Input(frame_name, lambda _: frame_parts(item, frame_name))]
    if not isinstance(item, str | os.PathLike):
        raise BadInput(f"a {type(item).__name__} cannot be read. Give a path, a list of paths or a data frame.")
    name = os.fspath(item)
    if is_run(name):
        raise BadInput(f"{name} is a run, which is read on its own. To join it with others, export its steps.")
    if folder := minari_data.data_folder(Path(name)):
        files = tuple(sorted(str(path) for path in folder.rglob("*") if path.is_file()))
        return [Input(name, lambda _: minari_data.parts(name, minari_data.open_folder(folder)), files)]
    return [Input(path, partial(read_parts, path), (path,)) for path in _files(name)]


def _files(name: str) -> list[str]:
    if Path(name).is_dir():
        matches = [str(path) for path in Path(name).iterdir() if path.suffix.lower() in SUFFIXES]
    elif not Path(name).exists() and any(mark in name for mark in "*?["):
        matches = glob.glob(name, recursive=True)  # noqa: PTH207
    else:
        return [name]
    # Spreadsheets and macOS leave hidden companions beside the real files.
    files = sorted(path for path in matches if Path(path).is_file() and not Path(path).name.startswith((".", "~$")))
    if not files:
        raise BadInput(f"{name}: there is no data file here. Check the path.")
    return files
