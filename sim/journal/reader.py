"""Reading a run's folder, which may have come from anyone."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from learners.errors import BadInput
from learners.space import Space
from sim.journal.chain import START, converter, entries
from sim.journal.faults import Damaged
from sim.journal.log import Columns, Log
from sim.journal.records import (
    EVENTS,
    FOLDERS,
    FORMAT,
    JOURNAL,
    File,
    Header,
    Record,
    Segment,
    StreamState,
    Table,
)
from sim.journal.soundness import misfit, require_consistent

MAX_FILE = 2**31
LEAST_ROOM = 2**29
ROOM_A_BYTE = 1000
"""A log may ask for LEAST_ROOM bytes of memory, and so many more for each byte of its files."""
_RECORDS = {event: kind for kind, event in EVENTS.items()}
_PATH = re.compile(rf"({'|'.join(FOLDERS)})/\w[\w.-]{{0,200}}", re.ASCII)
_HEADER_OPENING = b'{"event":"run-start"'


class Unstarted(Damaged):
    """The run was stopped before its first record was whole."""


class FolderLog(Log):
    """Checks the chain when opened, each file's hash when it is read, and that rows fit their space."""

    def __init__(self, folder: Path, header: Header) -> None:
        super().__init__(header)
        self.folder = folder
        self.last_hash, self.length = START, 0
        """Of the last whole line, and the offset after it."""
        self.is_cut = False
        """Whether part of another line follows."""
        self._homes: dict[tuple[int, str], StreamState] = {}
        self._recent: dict[Table, list[tuple[Segment, Columns]]] = {}
        self._verified: set[File] = set()
        self._room = (-1, 0)

    def apply(self, record: Record) -> None:
        super().apply(record)
        for stream in getattr(record, "streams", ()):
            for name in (stream.actor, *stream.learners):
                self._homes[stream.trial, name] = stream

    def path_of(self, file: File) -> Path:
        path = self.folder / file.path
        if not _PATH.fullmatch(file.path) or path.is_symlink() or path.parent.is_symlink():
            raise Damaged(f"{file.path:.200}: it is not a file inside the run's folder")
        if not path.is_file():
            raise Damaged(f"{file.path}: it is missing")
        if path.stat().st_size != file.bytes or file.bytes > MAX_FILE:
            raise Damaged(f"{file.path}: it has not the size that the journal gives it")
        return path

    def read(self, file: File) -> bytes:
        if hashlib.sha256(data := self.path_of(file).read_bytes()).hexdigest() != file.sha256:
            raise Damaged(f"{file.path}: it does not match its hash in the journal")
        self._verified.add(file)
        return data

    def verify_files(self) -> None:
        """Hash each file that has not been read."""
        for file in self.files.values():
            if file not in self._verified:
                self.read(file)

    def strays(self) -> list[str]:
        """Return the files that other tools would take for part of the run, and that the journal does not name."""
        folders = (self.folder / name for name in FOLDERS)
        found = (path for folder in folders if folder.is_dir() and not folder.is_symlink() for path in folder.iterdir())
        names = {f"{path.parent.name}/{path.name}" for path in found if not path.name.startswith(".")}
        return sorted(names - self.files.keys())

    def room(self) -> int:
        if self._room[0] != len(self.files):
            held = 0
            for file in self.files.values():
                with suppress(Damaged):
                    held += self.path_of(file).stat().st_size
            self._room = len(self.files), LEAST_ROOM + ROOM_A_BYTE * held
        return self._room[1]

    def space(self, stream: StreamState) -> Space:
        space = super().space(stream)
        if any(state >= space.states for state, _ in stream.starts):
            raise Damaged(f"{JOURNAL}: an episode is said to start in a state that there is not")
        return space

    def columns(self, segment: Segment) -> Columns:
        # Learners that share a stream share its segments, and do not cross from one to the next together.
        recent = self._recent.setdefault(segment.table, [])
        for held, columns in recent:
            if held is segment:
                return columns
        from sim.journal.decoding import decode

        del recent[:-1]
        seeds = [self._homes[piece.trial, piece.name].seed for piece in segment.pieces]
        recent.append((segment, decode(segment, self.read(segment.file), seeds)))
        return recent[-1][1]

    def blocks(self, trial: int, name: str, table: Table, start: int = 0, stop: int | None = None) -> Iterator[Columns]:
        if (stream := self._homes.get((trial, name))) is None:
            return
        space, learner = self.space(stream), stream.learners.get(name)
        width = len(space.actions) if learner is not None and learner.per_action else 1
        cells = self.count(trial, name, table) if table == "values" else 0
        if cells and (cells % width if space.dimension else cells != space.states * width):
            raise Damaged(f'the values of "{name}", seed {stream.seed}: there are not as many as there should be')
        for columns in super().blocks(trial, name, table, start, stop):
            if problem := misfit(table, columns, start, space, width):
                raise Damaged(f'the {table} of "{name}", seed {stream.seed}: {problem} does not fit the run')
            yield columns
            start += len(next(iter(columns.values())))


def is_run(folder: Path) -> bool:
    return (folder / JOURNAL).is_file()


def open_log(folder: Path) -> FolderLog:
    if (folder / JOURNAL).is_symlink():
        raise Damaged(f"{JOURNAL}: it is a link, which may lead out of the run's folder")
    if not is_run(folder) and all((folder / name).is_dir() for name in ("spaces", "episodes")):
        raise Damaged(f"{JOURNAL}: it is missing")
    if not is_run(folder):
        raise BadInput(f"{folder} is not a run: it holds no {JOURNAL}. Give the folder that `run` or `replay` named.")
    log = None
    with (folder / JOURNAL).open("rb") as journal:
        for entry, digest, offset in entries(journal):
            record = _structure(entry, folder)
            if log is None and not isinstance(record, Header):
                raise Damaged(f"{JOURNAL}: it does not open with the run's settings")
            log = log or FolderLog(folder, record)  # type: ignore[arg-type]
            log.apply(record)
            log.last_hash, log.length = digest, offset
        journal.seek(0 if log is None else log.length)
        rest = journal.read(len(_HEADER_OPENING))
    if (log is None or log.seal is not None) and not _HEADER_OPENING.startswith(rest):
        raise Damaged(f"{JOURNAL}: it ends with something that is no record")
    if log is None:
        raise Unstarted(f"{JOURNAL}: the run was stopped before it wrote its settings")
    log.is_cut = bool(rest)
    require_consistent(log)
    return log


def _structure(entry: dict[str, Any], folder: Path) -> Record:
    if isinstance(version := entry.get("format"), int) and version > FORMAT:
        raise BadInput(f"{folder} is in log format {version}, and this tdlab reads up to {FORMAT}. Upgrade tdlab.")
    try:
        entry.pop("at")
        return converter.structure(entry, _RECORDS[entry.pop("event")])
    except Exception:
        raise Damaged(f"{JOURNAL}: a line is not a record of format {FORMAT}") from None
