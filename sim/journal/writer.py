"""Writing a run's folder so that, whenever it is stopped, what it holds is a valid prefix."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from learners.errors import BadInput
from sim.journal.chain import Chain
from sim.journal.faults import Damaged
from sim.journal.reader import FolderLog, Unstarted, is_run, open_log
from sim.journal.recorder import Parcel
from sim.journal.records import FOLDERS, JOURNAL, Header, Record, Seal

LOCK = ".lock"
PARTIAL = ".partial"


class WritableLog(FolderLog):
    def __init__(self, folder: Path, header: Header, journal: BinaryIO, earlier: FolderLog | None) -> None:
        super().__init__(folder, header)
        if earlier is not None:
            vars(self).update(vars(earlier))
        self.is_new = earlier is None
        self._unwritten: list[Header] = []
        self._journal, self._chain = journal, Chain(self._write_line, self.last_hash)

    def accept(self, parcel: Parcel) -> None:
        self._record(parcel.commit, parcel.files)

    def append(self, record: Header | Seal, files: dict[str, bytes] | None = None) -> None:
        if isinstance(record, Header) and self.seal is not None:
            # A finished run stays sealed until its extension has repeated it and has something to add.
            self._unwritten.append(record)
            self.apply(record)
        else:
            self._record(record, files or {})

    def _record(self, record: Record, files: dict[str, bytes]) -> None:
        # A file is durable and in place before the journal names it.
        for path, data in files.items():
            (self.folder / path).parent.mkdir(exist_ok=True)
            (self.folder / PARTIAL).unlink(missing_ok=True)
            with (self.folder / PARTIAL).open("xb", buffering=0) as file:
                write_durably(file, data)
            (self.folder / PARTIAL).replace(self.folder / path)
        if files:
            for folder in {(self.folder / path).parent for path in files} | {self.folder}:
                _sync_folder(folder)
        while self._unwritten:
            self._chain.append(self._unwritten.pop())
        self._chain.append(record)
        self.apply(record)

    def _write_line(self, line: bytes) -> None:
        write_durably(self._journal, line)

    def discard_leftovers(self) -> None:
        """Remove what a stopped run had begun to add, so that other tools find only the journal's rows."""
        for path in self.strays():
            (self.folder / path).unlink()
        self._journal.truncate(self.length)
        self.is_cut = False


def write_durably(file: BinaryIO, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
    os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def require_unused(folder: Path) -> None:
    if is_run(folder):
        raise BadInput(f"{folder} already holds a run. Choose another --out, or add --resume to carry it on.")
    if folder.exists() and (not folder.is_dir() or any(path.name != LOCK for path in folder.iterdir())):
        raise BadInput(f"{folder} already exists and is not empty. Choose another --out.")


@contextmanager
def writing(folder: Path, header: Header, resume: bool) -> Iterator[WritableLog]:
    """Hold a folder against other writers, and open its log: a new one, or with `resume` the one that is there."""
    if not (resume and is_run(folder)):
        require_unused(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (NotADirectoryError, FileExistsError, PermissionError) as error:
        raise BadInput(f"{folder} cannot be made: {error.strerror}. Choose another --out.") from None
    if links := [name for name in (LOCK, JOURNAL, *FOLDERS) if (folder / name).is_symlink()]:
        raise Damaged(f"{links[0]}: it is a link that leads out of the run's folder")
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise BadInput(f"another process is writing {folder}. Wait for it, or choose another --out.") from None
    with lock:
        earlier = _earlier(folder) if resume else require_unused(folder)  # type: ignore[func-returns-value]
        with (folder / JOURNAL).open("ab", buffering=0) as journal:
            _sync_folder(folder)
            yield WritableLog(folder, header, journal, earlier)


def _earlier(folder: Path) -> FolderLog | None:
    try:
        return open_log(folder) if is_run(folder) else None
    except Unstarted:
        return None
