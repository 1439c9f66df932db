"""One trial of each of two runs, lined up by their labels, which the runs may have numbered differently."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
from attrs import frozen

from learners.arrays import Array, Floats
from learners.events import Label, StateLabel
from learners.recommendation import greedy_table
from learners.space import Space
from sim.auditing.rows import Cursor, first_difference, length, part, row_of, unequal
from sim.journal.log import Columns
from sim.journal.records import StreamState, Table
from sim.labels import labelled, natural
from sim.runs.run import Run

_PRIVATE = ("legal", "next_legal", "lane", "file", "row", "next_action")
"""Numbers that mean something only in their own run, and the next action, which only some actors draw ahead."""
_ENDS = {0: "goes on", 1: "terminated", 2: "truncated", 3: "terminated and truncated"}


@frozen(kw_only=True)
class Parting:
    """The first row that differs. Where one run simply has more rows, `field` is None and so is the other's row."""

    table: str
    name: str
    seed: int
    point: int
    number: int
    field: str | None
    first: dict[str, Any] | None
    second: dict[str, Any] | None


@frozen(kw_only=True)
class Gap:
    learner: str
    seed: int
    state: StateLabel
    action: Label | None
    first: float
    second: float

    @property
    def size(self) -> float:
        return float(np.nan_to_num(abs(self.first - self.second), nan=np.inf))


@frozen(kw_only=True)
class PolicyGap:
    learner: str
    seed: int
    state: StateLabel
    first: tuple[Label, ...]
    second: tuple[Label, ...]
    stake: float
    """The most that either run thinks is lost by the other's choice."""


def _numbers_in(ours: Sequence[str], theirs: Sequence[str]) -> Array:
    """Return our number for each of their labels, or one that we never use. The last entry keeps −1 as it is."""
    numbers = {label: number for number, label in enumerate(ours)}
    return np.array([*(numbers.get(label, len(ours)) for label in theirs), -1])


@lru_cache(maxsize=2)
def _renumbering(ours: Space, theirs: Space) -> tuple[Array, Array]:
    return _numbers_in(ours.state_labels(), theirs.state_labels()), _numbers_in(ours.actions, theirs.actions)


class Pair:
    def __init__(self, one: Run, other: Run, ours: StreamState, theirs: StreamState) -> None:
        self._runs, self._streams = (one, other), (ours, theirs)
        self._spaces = one.space(ours), other.space(theirs)
        self._states, self._actions = _renumbering(*self._spaces)
        self._keeps_steps = "summary" not in (one.log.header.log, other.log.header.log)

    def first_step(self) -> Parting | None:
        return self._first("steps" if self._keeps_steps else "episodes", *(each.actor for each in self._streams))

    def first_update(self, *names: str) -> Parting | None:
        return self._first("updates", *names) if self._keeps_steps else None

    def _first(self, table: Table, *names: str) -> Parting | None:
        logs, (ours, theirs) = [run.log for run in self._runs], self._streams
        cursor, number, field = Cursor(logs[1].blocks(theirs.trial, names[1], table)), 0, None
        pieces = (
            (part(block, place), piece)
            for block in logs[0].blocks(ours.trial, names[0], table)
            for place, piece in cursor.take(length(block))
        )
        for first, second in pieces:
            if found := first_difference(first, self._renumbered(second)):
                number, field = number + found[0], found[1]
                break
            number += length(first)
        rows = [self._row(side, names[side], table, number) for side in (0, 1)]
        if rows == [None, None]:
            return None
        place: dict[str, Any] = {"name": names[0], "seed": ours.seed, "point": ours.point, "number": number}
        return Parting(table=table, field=field, first=rows[0], second=rows[1], **place)

    def _renumbered(self, columns: Columns) -> Columns:
        maps = {"action": self._actions} | dict.fromkeys(
            ("state", "next_state") * (not self._spaces[1].dimension), self._states
        )
        kept = {name: column for name, column in columns.items() if name not in _PRIVATE}
        return kept | {name: numbers[kept[name]] for name, numbers in maps.items() if name in kept}

    def _row(self, side: int, name: str, table: Table, number: int) -> dict[str, Any] | None:
        for columns in self._runs[side].log.blocks(self._streams[side].trial, name, table, number, number + 1):
            row = labelled(row_of(columns, 0), self._spaces[side])
            row |= {"end": _ENDS.get(row["end"], "truncated, with no next state")} if "end" in row else {}
            return {key: value for key, value in row.items() if key not in _PRIVATE}
        return None

    def _tables(self, *names: str) -> tuple[Floats, Floats] | None:
        """Return both final tables, if both trials have ended with values of the same sort."""
        sides = list(zip(self._runs, self._streams, names, strict=True))
        if not all(run.log.has_stopped(stream) for run, stream, _ in sides):
            return None
        first, second = (run.final(stream, name) for run, stream, name in sides)
        sorts = {(s.learners[name].per_action, run.space(s).dimension) for run, s, name in sides}
        return (
            (first, second)
            if len(sorts) == 1 and (not self._spaces[0].dimension or first.shape == second.shape)
            else None
        )

    def _aligned(self, theirs: Array, blank: Array, per_action: bool) -> Array:
        """Return their table in our order, with the entries of `blank` where they have none."""
        if self._spaces[0].dimension:
            return theirs
        aligned = np.pad(blank, ((0, 1), (0, 1)))
        aligned[np.ix_(self._states[:-1], self._actions[:-1] if per_action else np.zeros(1, int))] = theirs
        return aligned[:-1, :-1]

    def value_gaps(self, learner: str, other: str, most: int) -> list[Gap]:
        if (tables := self._tables(learner, other)) is None:
            return []
        stream, per_action = self._streams[0], self._streams[0].learners[learner].per_action
        first, second = tables[0].ravel(), self._aligned(tables[1], tables[0], per_action).ravel()
        cells = np.flatnonzero(unequal(first, second))
        with np.errstate(invalid="ignore", over="ignore"):
            sizes = np.nan_to_num(abs(first[cells] - second[cells]), nan=np.inf)
        gaps = []
        for cell in cells[np.argsort(-sizes, kind="stable")[:most]].tolist():
            state, action = divmod(cell, tables[0].shape[1])
            place = labelled({"state": state, "action": action if per_action else -1}, self._spaces[0], "values")
            gaps.append(
                Gap(learner=learner, seed=stream.seed, first=float(first[cell]), second=float(second[cell]), **place)
            )
        return gaps

    def policy_gaps(self, learner: str, other: str, most: int) -> tuple[int, list[PolicyGap]]:
        """Return in how many states the greedy actions differ, and the weightiest of them."""
        stream, space, tables = self._streams[0], self._spaces[0], self._tables(learner, other)
        if tables is None or space.dimension or not stream.learners[learner].per_action:
            return 0, []
        ours = greedy_table(tables[0], space) > 0
        theirs = self._aligned(greedy_table(tables[1], self._spaces[1]) > 0, np.zeros_like(ours), True)
        states = np.flatnonzero((ours != theirs).any(axis=1) & ours.any(axis=1) & theirs.any(axis=1))
        either = (ours | theirs)[states]
        stakes = np.maximum(
            *(_spread(table[states], either) for table in (tables[0], self._aligned(tables[1], tables[0], True)))
        )
        actions: Sequence[Label] = natural(space.actions)
        gaps = []
        for at in np.argsort(-stakes, kind="stable")[:most].tolist():
            first, second = (tuple(compress(actions, best[states[at]])) for best in (ours, theirs))
            state = labelled({"state": int(states[at])}, space)["state"]
            gaps.append(
                PolicyGap(
                    learner=learner, seed=stream.seed, state=state, first=first, second=second, stake=float(stakes[at])
                )
            )
        return len(states), gaps


def _spread(values: Floats, among: Array) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.nan_to_num(np.where(among, values, -np.inf).max(axis=1) - np.where(among, values, np.inf).min(axis=1))
