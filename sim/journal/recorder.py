"""Gathering many trials' rows into few segments. A recorder touches no file: it hands over finished parcels."""

import hashlib
import math
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from attrs import field, frozen

from learners.arrays import Array
from learners.space import Space
from sim.journal.records import Checkpoint, Commit, File, LogMode, Piece, Segment, StreamState, Table
from sim.journal.saved_arrays import save_arrays
from sim.journal.spaces import encode_space

SEGMENT_ROWS = 2**19
MAX_SEGMENT_ROWS = 2 * SEGMENT_ROWS
MAX_STREAMS = 4096
PATIENCE = 2.0
"""Seconds for which a slow run's rows may wait before they are made durable."""


@frozen
class Parcel:
    """A commit and the contents of the files that it names: bytes, or columns where nothing is to be written."""

    commit: Commit
    files: dict[str, bytes] = field(factory=dict)
    columns: dict[str, dict[str, Array]] = field(factory=dict)


class _Buffer:
    def __init__(self, like: Mapping[str, Array], limit: int) -> None:
        self.columns = {name: np.empty((0, *column.shape[1:]), column.dtype) for name, column in like.items()}
        widest = max(math.prod(column.shape[1:]) for column in like.values())
        self.rows, self.room, self.limit = 0, 0, max(1, limit // widest)
        """A segment is due at `limit` rows, and never has more than twice that."""
        self.pieces: list[Piece] = []
        self.seeds: list[int] = []

    def renew(self, room: int, kept: int) -> None:
        for name, column in self.columns.items():
            self.columns[name] = np.empty((room, *column.shape[1:]), column.dtype)
            self.columns[name][:kept] = column[:kept]
        self.room = room

    def add(self, piece: Piece, seed: int, columns: Mapping[str, Array]) -> None:
        if (needed := self.rows + piece.rows) > self.room:
            self.renew(min(2 * self.limit, 8 * needed), self.rows)
        for name, column in self.columns.items():
            column[self.rows : needed] = columns[name]
        self.rows += piece.rows
        last = self.pieces[-1] if self.pieces else None
        if last is not None and last[:2] == piece[:2]:
            self.pieces[-1] = Piece(last.trial, last.name, last.start, last.rows + piece.rows)
        else:
            self.pieces.append(piece)
            self.seeds.append(seed)


class Recorder:
    def __init__(
        self, log: LogMode, send: Callable[[Parcel], None], to_files: bool, everyone: Sequence[str] = ()
    ) -> None:
        self._everyone = everyone
        self.keeps_steps = log != "summary"
        self.to_files = to_files
        self._suffix, self._send = "jsonl" if log == "jsonl" else "parquet", send
        self._limit = SEGMENT_ROWS // 8 if log == "jsonl" else SEGMENT_ROWS
        self._buffers: dict[tuple[object, ...], _Buffer] = {}
        self._spaces_sent: set[str] = set()
        self._start_parcel()

    def _start_parcel(self) -> None:
        self._parcel = Parcel(Commit(segments=[], streams=[]))
        self._is_full, self._deadline = False, time.monotonic() + PATIENCE

    def add(self, table: Table, piece: Piece, seed: int, columns: Mapping[str, Array]) -> None:
        key = (table, *columns, columns["state"].shape[1:] if "state" in columns else ())
        buffer = self._buffers.get(key) or self._buffers.setdefault(key, _Buffer(columns, self._limit))
        while buffer.rows + piece.rows > (most := 2 * buffer.limit):
            if fits := most - buffer.rows:
                buffer.add(piece._replace(rows=fits), seed, {key: a[:fits] for key, a in columns.items()})
            self._pack(table, buffer)
            piece = piece._replace(start=piece.start + fits, rows=piece.rows - fits)
            columns = {key: a[fits:] for key, a in columns.items()}
        buffer.add(piece, seed, columns)
        self._is_full |= buffer.rows >= buffer.limit

    def space(self, space: Space) -> str:
        """See that a space is in the log, and return its name there."""
        data, sha256, _ = encode_space(space)
        if sha256 not in self._spaces_sent:
            self._spaces_sent.add(sha256)
            self._parcel.commit.spaces.append(self._file("spaces/space", "json", data))
        return sha256

    def state(self, stream: StreamState) -> None:
        self._parcel.commit.streams.append(stream)

    def checkpoint(self, trial: int, arrays: Mapping[str, Array], rows: dict[str, dict[Table, int]]) -> None:
        steps = sum(tables.get("steps", tables.get("episodes", 0)) for tables in rows.values())
        saved = self._file(f"checkpoints/{trial:07}-{steps:012}", "npz", save_arrays(arrays))
        self._parcel.commit.checkpoints.append(Checkpoint(trial, saved, rows))

    def is_due(self) -> bool:
        return self._is_full or len(self._parcel.commit.streams) >= MAX_STREAMS or time.monotonic() > self._deadline

    def flush(self) -> None:
        """Send all that has been gathered. Each stream with new rows must have given its state."""
        for key, buffer in self._buffers.items():
            if buffer.rows:
                self._pack(key[0], buffer)  # type: ignore[arg-type]
        if self._parcel.commit.streams:
            self._send(self._parcel)
        self._start_parcel()

    def _pack(self, table: Table, buffer: _Buffer) -> None:
        columns, first = {name: column[: buffer.rows] for name, column in buffer.columns.items()}, buffer.pieces[0]
        stem = f"{table}/{first.trial:07}-{first.start:012}"
        if self.to_files:
            from sim.journal.segments import encode, owners

            whose = owners(table, buffer.pieces, buffer.seeds, self._everyone)
            file = self._file(stem, self._suffix, encode(table, whose, columns, self._suffix))
        else:
            file = File(f"{stem}-{first.name}", "", 0)
            self._parcel.columns[file.path] = columns
            buffer.renew(buffer.room if buffer.rows >= buffer.limit else 0, 0)
        self._parcel.commit.segments.append(Segment(table, file, buffer.pieces))
        buffer.rows, buffer.pieces, buffer.seeds, self._is_full = 0, [], [], True

    def _file(self, stem: str, suffix: str, data: bytes) -> File:
        """Name a file so that names sort in the order of the rows, and different contents never share one."""
        sha256 = hashlib.sha256(data).hexdigest()
        self._parcel.files[path := f"{stem}-{sha256[:12]}.{suffix}"] = data
        return File(path, sha256, len(data))
