"""Standing where a recorder would, and comparing each recomputed row with the logged one."""

import math
from collections.abc import Mapping
from typing import Any

from learners.arrays import Array
from sim.auditing.rows import Cursor, first_difference, part, row_of
from sim.auditing.verdict import Diverged, diverged, mismatch
from sim.journal.log import Log
from sim.journal.recorder import Recorder
from sim.journal.records import OWNER, Piece, StreamState, Table
from sim.labels import labelled


class Comparer(Recorder):
    """Raises Diverged at the first row that differs. `tolerances` holds the names that need not agree bit for bit."""

    def __init__(self, log: Log, tables: tuple[Table, ...]) -> None:
        super().__init__(log.header.log, lambda _: None, to_files=False)
        self.log, self.tables = log, tables
        self.tolerances: dict[str, float] = {}
        self.updates = 0
        self.begin([])

    def begin(self, streams: list[StreamState]) -> None:
        """Turn to the streams of a trial."""
        self._streams = {name: stream for stream in streams for name in (stream.actor, *stream.learners)}
        self._cursors: dict[tuple[str, Table], Cursor] = {}
        self._compared: dict[tuple[str, Table], int] = {}
        self._deferred: Diverged | None = None

    def add(self, table: Table, piece: Piece, seed: int, columns: Mapping[str, Array]) -> None:
        if table not in self.tables:
            return
        try:
            self._compare(table, piece, columns)
        except Diverged as error:
            # A wrong reward spoils its episode's return too, but the update that it spoils says more.
            if table != "episodes":
                raise
            self._deferred = self._deferred or error

    def _compare(self, table: Table, piece: Piece, columns: Mapping[str, Array]) -> None:
        trial, name, start, rows = piece
        if name not in self._streams:
            raise diverged(next(iter(self._streams.values())), name, "the log holds nothing of it", table=table)
        if (name, table) not in self._cursors:
            self._cursors[name, table] = Cursor(self.log.blocks(trial, name, table))
        for place, logged in self._cursors[name, table].take(rows):
            expected = part(columns, place)
            found = first_difference(logged, expected, self.tolerances.get(name, 0.0))
            agreed = place.stop - place.start if found is None else found[0]
            self.updates += agreed if table == "updates" else 0
            if found is not None:
                pair = row_of(logged, agreed), row_of(expected, agreed)
                raise self._fault(table, name, start + place.start + agreed, found[1], *pair)
            self._compared[name, table] = start + place.stop
        if self._compared.get((name, table), 0) < start + rows and self._streams[name].status != "failed":
            raise self._miscount(name, table, f"the log's {table} end here, and more should follow")

    def _fault(
        self, table: Table, name: str, row: int, field: str, logged: dict[str, Any], expected: dict[str, Any]
    ) -> Diverged:
        stream = self._streams[name]
        place: dict[str, Any] = {key: logged[key] for key in ("episode", "step") if key in logged}
        place |= {"update": row} if table == "updates" else {}
        space = self.log.space(stream)
        logged, expected = labelled(logged, space, table), labelled(expected, space, table)
        if table != "values":
            return mismatch(stream, name, field, logged[field], expected[field], table=table, **place)
        cell = f"state {logged['state']}" + (f", action {logged['action']}" if stream.learners[name].per_action else "")
        problem = f"the final {field} of {cell} is logged as {logged[field]!r}, and should be {expected[field]!r}"
        return diverged(stream, name, problem, table=table, field=field, logged=logged[field], expected=expected[field])

    def _miscount(self, name: str, table: Table, problem: str) -> Diverged:
        place = {"update": self._compared.get((name, table), 0)} if table == "updates" else {}
        return diverged(self._streams[name], name, problem, table=table, **place)

    def surplus(self, stream: StreamState, table: Table) -> list[str]:
        """Return the names that have logged rows of a table which nothing recomputed has met."""
        names = [stream.actor] if OWNER[table] == "actor" else stream.learners
        return [n for n in names if self.log.count(stream.trial, n, table) > self._compared.get((n, table), 0)]

    def end(self, stream: StreamState, tables: tuple[Table, ...]) -> None:
        """Require that no row of these tables is left over, and that none has differed."""
        for table in tables:
            for name in self.surplus(stream, table) if table != "episodes" or self._deferred is None else ():
                raise self._miscount(name, table, f"the log's {table} should end here, and go on")
        if self._deferred is not None:
            raise self._deferred


def require_same(
    stream: StreamState, name: str, logged: object, expected: object, *fields: str, tolerance: float = 0.0
) -> None:
    """Compare some attributes of two of the journal's records."""
    for field in fields:
        if not _agree(claim := getattr(logged, field), truth := getattr(expected, field), tolerance):
            raise mismatch(stream, name, field, claim, truth, table="journal")


def _agree(claim: object, truth: object, tolerance: float) -> bool:
    if isinstance(claim, dict) and isinstance(truth, dict):
        return claim.keys() == truth.keys() and all(_agree(claim[key], truth[key], tolerance) for key in claim)
    if isinstance(claim, float) and isinstance(truth, float):
        return math.isclose(claim, truth, rel_tol=tolerance, abs_tol=tolerance)
    return claim == truth
