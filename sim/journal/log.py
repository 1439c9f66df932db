"""A run's log, whether in a folder or in memory: what its records add up to, and the rows that they name."""

import sys
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from learners.arrays import Array
from learners.space import Space
from sim.journal.faults import Damaged, TooLarge
from sim.journal.recorder import Parcel
from sim.journal.records import Checkpoint, Commit, File, Header, Record, Seal, Segment, StreamState, Table
from sim.journal.spaces import decode_space

Columns = dict[str, Array]
_START = attrgetter("start")
BYTES_A_CELL = 16
"""A value and its count of visits."""


class Place(NamedTuple):
    """Where a piece lies."""

    segment: Segment
    offset: int
    start: int
    rows: int


class Log:
    """A log held in memory. `FolderLog` reads the same from files."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.seal: Seal | None = None
        self.streams: dict[tuple[int, str], StreamState] = {}
        self.segments: list[Segment] = []
        self.files: dict[str, File] = {}
        """Every file that a record names, by its path."""
        self.spaces: dict[str, File] = {}
        self.checkpoints: dict[int, list[Checkpoint]] = {}
        self.stale: set[tuple[int, str]] = set()
        """Streams that stopped at an earlier, smaller budget."""
        self._places: dict[tuple[int, str, Table], list[Place]] = {}
        self._files: dict[str, bytes] = {}
        self._columns: dict[str, Columns] = {}
        self._decoded: dict[str, Space] = {}

    def apply(self, record: Record) -> None:
        if isinstance(record, Header):
            if record.scenario != self.header.scenario:
                self._reopen()
            self.header, self.seal = record, None
            self.files |= {file.path: file for file in record.inputs.values()}
        elif self.seal is not None:
            raise Damaged("journal.jsonl: it goes on after its seal")
        elif isinstance(record, Seal):
            self.seal = record
        else:
            self._commit(record)

    def _reopen(self) -> None:
        """A larger budget withdraws what each trial did because it had ended: its values and its closing updates."""
        for stream in filter(self.has_stopped, self.streams.values()):
            for name, learner in stream.learners.items():
                self._places.pop((stream.trial, name, "values"), None)
                kept = self.count(stream.trial, name, "updates") - learner.closing
                places = self._places.get((stream.trial, name, "updates"), [])
                places[:] = [at._replace(rows=min(at.rows, kept - at.start)) for at in places if at.start < kept]
        self.stale = set(self.streams)

    def _commit(self, commit: Commit) -> None:
        saved = (checkpoint.file for checkpoint in commit.checkpoints)
        for file in (*(segment.file for segment in commit.segments), *commit.spaces, *saved):
            if self.files.setdefault(file.path, file) != file:
                raise Damaged(f"{file.path}: the journal gives it two hashes")
        for segment in commit.segments:
            self.segments.append(segment)
            offset = 0
            for trial, name, start, rows in segment.pieces:
                places = self._places.setdefault((trial, name, segment.table), [])
                if start != (places[-1].start + places[-1].rows if places else 0) or rows < 1:
                    raise Damaged(f"{segment.file.path}: its rows do not follow on from those before")
                places.append(Place(segment, offset, start, rows))
                offset += rows
        self.spaces |= {file.sha256: file for file in commit.spaces}
        for checkpoint in commit.checkpoints:
            self.checkpoints.setdefault(checkpoint.trial, []).append(checkpoint)
        for stream in commit.streams:
            self.streams[stream.trial, stream.actor] = stream
            self.stale.discard((stream.trial, stream.actor))

    def accept(self, parcel: Parcel) -> None:
        """Add a commit and its files to the log."""
        self._files |= parcel.files
        self._columns |= parcel.columns
        self.apply(parcel.commit)

    def append(self, record: Header | Seal, files: dict[str, bytes] | None = None) -> None:
        self.apply(record)

    def read(self, file: File) -> bytes:
        return self._files[file.path]

    def columns(self, segment: Segment) -> Columns:
        return self._columns[segment.file.path]

    def ordered(self) -> list[StreamState]:
        return [self.streams[key] for key in sorted(self.streams)]

    def has_stopped(self, stream: StreamState) -> bool:
        return stream.status != "running" and (stream.trial, stream.actor) not in self.stale

    def space(self, stream: StreamState) -> Space:
        if stream.space not in self._decoded:
            if len(self._decoded) > 8:
                self._decoded.clear()
            space = decode_space(self.read(self.spaces[stream.space]))
            self.require_room(space.states * (len(space.actions) + 4) * BYTES_A_CELL, "its states and actions")
            self._decoded[stream.space] = space
        return self._decoded[stream.space]

    def room(self) -> int:
        """Return the bytes of memory that the log may ask for."""
        return sys.maxsize

    def require_room(self, size: int, what: str) -> None:
        if size > self.room():
            raise TooLarge(
                f"this log asks for {size >> 20:,} MB for {what}, past the limit of {self.room() >> 20:,} MB "
                "for a folder of its size. If you made it and it was stopped early, finish it with --resume."
            )

    def count(self, trial: int, name: str, table: Table) -> int:
        places = self._places.get((trial, name, table))
        return places[-1].start + places[-1].rows if places else 0

    def starts(self, trial: int, name: str, table: Table) -> list[int]:
        """Return the number of the first row of each block."""
        return [place.start for place in self._places.get((trial, name, table), ())]

    def places(self, trial: int, name: str, table: Table) -> list[Place]:
        return self._places.get((trial, name, table), [])

    def blocks(self, trial: int, name: str, table: Table, start: int = 0, stop: int | None = None) -> Iterator[Columns]:
        """Yield one name's rows of a table, in order. Only the segments that hold those rows are read."""
        places = self.places(trial, name, table)
        for at in range(max(0, bisect_right(places, start, key=_START) - 1), len(places)):
            segment, offset, first, rows = places[at]
            if stop is not None and first >= stop:
                return
            low, high = max(start - first, 0), rows if stop is None else min(stop - first, rows)
            if low < high:
                yield {key: column[offset + low : offset + high] for key, column in self.columns(segment).items()}

    def whole(self, trial: int, name: str, table: Table) -> Columns:
        """Return all of one name's rows of a table; no columns if it has none."""
        return joined(list(self.blocks(trial, name, table)))


def joined(blocks: list[Columns]) -> Columns:
    if len(blocks) < 2:
        return blocks[0] if blocks else {}
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
