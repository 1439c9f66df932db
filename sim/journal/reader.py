"""Reading a run's folder, which may have come from anyone."""

import hashlib
import re
from pathlib import Path
from typing import Any

from learners.errors import BadInput
from sim.journal.chain import START, converter, entries
from sim.journal.faults import Damaged
from sim.journal.log import Columns, Log
from sim.journal.records import EVENTS, FORMAT, JOURNAL, File, Header, Record, Segment

_RECORDS = {event: kind for kind, event in EVENTS.items()}
_PATH = re.compile(r"[a-z]+/\w[\w.-]*", re.ASCII)


class Unstarted(Damaged):
    """The run was stopped before its first record was whole."""


class FolderLog(Log):
    """Checks the chain when opened, and each file's hash when it is read."""

    def __init__(self, folder: Path, header: Header) -> None:
        super().__init__(header)
        self.folder = folder
        self.last_hash, self.length = START, 0
        """Of the last whole line, and the offset after it."""
        self._latest: dict[str, tuple[Segment, Columns]] = {}

    def path_of(self, file: File) -> Path:
        path = self.folder / file.path
        if not _PATH.fullmatch(file.path) or path.is_symlink() or path.parent.is_symlink():
            raise Damaged(f"{file.path}: it is not a file inside the run's folder")
        return path

    def read(self, file: File) -> bytes:
        path = self.path_of(file)
        if not path.is_file():
            raise Damaged(f"{file.path}: it is missing")
        if path.stat().st_size != file.bytes or hashlib.sha256(data := path.read_bytes()).hexdigest() != file.sha256:
            raise Damaged(f"{file.path}: it does not match its hash in the journal")
        return data

    def columns(self, segment: Segment) -> Columns:
        from sim.journal.segments import decode

        if self._latest.get(segment.table, (None,))[0] is not segment:
            columns = decode(segment.table, self.read(segment.file), segment.file.path.rpartition(".")[2])
            self._latest[segment.table] = segment, columns
        return self._latest[segment.table][1]


def is_run(folder: Path) -> bool:
    return (folder / JOURNAL).is_file()


def open_log(folder: Path) -> FolderLog:
    if not is_run(folder):
        raise BadInput(f"{folder} is not a run: it holds no {JOURNAL}. Give the folder that `run` or `replay` named.")
    log = None
    with (folder / JOURNAL).open("rb") as journal:
        for entry, digest, offset in entries(journal):
            record = _structure(entry, folder)
            if log is None:
                if not isinstance(record, Header):
                    raise Damaged(f"{JOURNAL}: it does not open with the run's settings")
                log = FolderLog(folder, record)
            log.apply(record)
            log.last_hash, log.length = digest, offset
    if log is None:
        raise Unstarted(f"{JOURNAL}: the run was stopped before it wrote its settings")
    return log


def _structure(entry: dict[str, Any], folder: Path) -> Record:
    if isinstance(version := entry.get("format"), int) and version > FORMAT:
        raise BadInput(f"{folder} is in log format {version}, and this tdlab reads up to {FORMAT}. Upgrade tdlab.")
    try:
        entry.pop("at")
        return converter.structure(entry, _RECORDS[entry.pop("event")])
    except Exception:
        raise Damaged(f"{JOURNAL}: a line is not a record of format {FORMAT}") from None
