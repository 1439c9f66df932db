"""Columns put aside until they are needed: in memory while they are small, and then in a temporary file."""

import threading
import weakref
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np

from sim.sources.findings import Rows

MEMORY_BYTES = 1 << 25


class Spool:
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        self._places: list[dict[str, tuple[int, np.dtype[Any], tuple[int, ...]]]] = []
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._places)

    def append(self, rows: Rows) -> int:
        """Keep a page of columns, and return its number."""
        self._file.seek(0, 2)
        self._places.append({})
        for name, column in rows.items():
            self._places[-1][name] = self._file.tell(), column.dtype, column.shape
            self._file.write(np.ascontiguousarray(column).data)
        return len(self) - 1

    def read(self, page: int, names: Iterable[str] | None = None, start: int = 0, stop: int | None = None) -> Rows:
        rows = {}
        for name in self._places[page] if names is None else names:
            offset, kind, shape = self._places[page][name]
            column = rows[name] = np.empty(((shape[0] if stop is None else stop) - start, *shape[1:]), kind)
            with self._lock:
                self._file.seek(offset + start * column.strides[0])
                self._file.readinto(column.data)
        return rows
