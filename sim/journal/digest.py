"""Digests: equal runs have equal ones, however their rows were cut into blocks, segments and workers."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import orjson
from blake3 import blake3

from learners.arrays import Array
from sim.journal.records import Header, StreamState, Table

_PROVENANCE = ("file", "row")
IMMATERIAL = ("stretch", "solve", "measure", "evaluation", "observers")


@cache
def _hashed(*columns: str) -> list[str]:
    """A row of values has its state and action by its place in the table."""
    return sorted(set(columns).difference(("state", "action") if "value" in columns else _PROVENANCE))


class TableDigest:
    """One name's rows of one table. Each column has its own hash, so where blocks begin cannot matter."""

    def __init__(self) -> None:
        self.rows = 0
        self._columns: dict[str, blake3] = {}

    def add(self, columns: Mapping[str, Array], rows: int) -> None:
        if not rows:
            return
        self.rows += rows
        if not self._columns:
            self._columns = {name: blake3() for name in _hashed(*columns)}
        for name, hasher in self._columns.items():
            hasher.update(columns[name].data.cast("B"))

    def digest(self) -> bytes:
        return blake3(b"".join([hasher.digest() for hasher in self._columns.values()])).digest()

    def copy(self) -> "TableDigest":
        twin = TableDigest()
        twin.rows, twin._columns = self.rows, {name: hasher.copy() for name, hasher in self._columns.items()}
        return twin


def stream_digest(space_digest: str, tables: Mapping[tuple[str, Table], TableDigest]) -> str:
    """Hash a stream's labels and its tables, which are keyed by name and table."""
    whole = blake3(space_digest.encode())
    for (name, table), rows in sorted(tables.items()):
        if rows.rows and table != "measures":
            whole.update(orjson.dumps([name, table, rows.rows]) + rows.digest())
    return whole.hexdigest()


def run_digest(header: Header, streams: Iterable[StreamState]) -> str:
    """Hash the settings that matter and each stream, in trial order."""
    keys = {key: value for key, value in header.scenario.items() if key not in IMMATERIAL}
    # What a source held is in the streams; where it lay and how it was laid out do not matter.
    keys = _canonical(keys | ({"source": {}} if "source" in keys else {}), header)
    whole = blake3(orjson.dumps(keys, option=orjson.OPT_SORT_KEYS))
    for stream in sorted(streams, key=lambda stream: (stream.trial, stream.actor)):
        whole.update(
            orjson.dumps([stream.trial, stream.seed, stream.actor, stream.label, stream.status, stream.digest])
        )
    return whole.hexdigest()


def _canonical(value: Any, header: Header) -> Any:
    """Write 1.0 as 1, and a file by its content in place of its name."""
    if isinstance(value, dict):
        return {key: _canonical(item, header) for key, item in value.items() if item != {} or key == "source"}
    if isinstance(value, list):
        return [_canonical(item, header) for item in value]
    if isinstance(value, str):
        file, colon, name = value.rpartition(":") if ".py:" in value else (value, "", "")
        return header.inputs[file].sha256 + colon + name if file in header.inputs else value
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
