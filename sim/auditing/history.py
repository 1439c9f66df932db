"""How one state's values came to be, read from its updates in one pass."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from learners.arrays import Array
from learners.errors import BadInput, suggestion
from learners.events import Label
from sim.auditing.rows import length, part
from sim.auditing.transition import transitions_at
from sim.journal.log import Columns, joined
from sim.journal.records import StreamState
from sim.labels import natural, state_labels
from sim.runs.run import Run

SHOWN = 5
_COURSE = 10
_STEP_BITS = 32


@frozen(kw_only=True)
class Point:
    update: int
    episode: int
    value: float


@frozen(kw_only=True)
class Mover:
    """An episode, or a row of a source, with the sum of the changes that it made over all passes."""

    episode: int
    change: float
    file: str | None = None
    row: int | None = None


@frozen(kw_only=True)
class ActionHistory:
    action: Label | None
    updates: int
    first: float
    """The value before its first update."""
    final: float
    indirect: float
    """How far updates of other values moved it since then, through traces or shared features."""
    course: tuple[Point, ...]
    """Evenly spaced updates, and the last."""
    episodes: tuple[Mover, ...]
    rows: tuple[Mover, ...]


@frozen(kw_only=True)
class ValueHistory:
    learner: str
    seed: int
    state: Label
    actions: tuple[ActionHistory, ...]
    """Those that were ever updated. State values have one, with no action."""


class _Sums:
    """Changes added up by key. Keys that a later block cannot hold are dropped unless they are among the largest."""

    def __init__(self, keys_recur: bool) -> None:
        self._keys, self._sums, self._keys_recur = np.zeros(0, np.uint64), np.zeros(0), keys_recur

    def add(self, keys: Array, changes: Array) -> None:
        if not self._keys_recur:
            kept = self._keys >= keys.min()
            kept[self._order()] = True
            self._keys, self._sums = self._keys[kept], self._sums[kept]
        self._keys, places = np.unique(np.concatenate((self._keys, keys)), return_inverse=True)
        self._sums = np.bincount(places, np.concatenate((self._sums, changes))).astype(np.float64)

    def _order(self) -> Array:
        return np.argsort(-abs(self._sums), kind="stable")[:SHOWN]

    def largest(self) -> list[tuple[int, float]]:
        return [(int(self._keys[at]), float(self._sums[at])) for at in self._order() if self._sums[at]]


class _Tally:
    def __init__(self, episodes_a_pass: int | None, has_lanes: bool, has_rows: bool) -> None:
        self._period, self._has_rows = episodes_a_pass, has_rows
        self.episodes, self.steps = _Sums(bool(episodes_a_pass) or has_lanes), _Sums(bool(episodes_a_pass) or has_lanes)
        self.count, self.first, self.direct, self._stride = 0, 0.0, 0.0, 1
        self._course: list[Columns] = []

    def add(self, updates: Columns) -> None:
        changes, episodes = updates["after"] - updates["before"], updates["episode"].astype(np.uint64)
        episodes %= np.uint64(self._period or 2**_STEP_BITS)
        self.episodes.add(episodes, changes)
        if self._has_rows:
            self.steps.add(episodes << np.uint64(_STEP_BITS) | updates["step"], changes)
        self.first = self.first if self.count else float(updates["before"][0])
        numbered = updates | {"nth": np.arange(self.count, self.count + len(changes))}
        self.count, self.direct = self.count + len(changes), self.direct + float(changes.sum())
        while self.count > _COURSE * self._stride:
            self._stride *= 2
        course = joined([*self._course, numbered])
        self._course = [part(course, (course["nth"] % self._stride == 0) | (course["nth"] == self.count - 1))]

    def course(self) -> tuple[Point, ...]:
        rows = zip(*(self._course[0][key].tolist() for key in ("update", "episode", "after")), strict=True)
        return tuple(Point(update=update, episode=episode, value=value) for update, episode, value in rows)


def history_of(run: Run, stream: StreamState, learner: str, state: str, action: str | None) -> ValueHistory:
    space, per_action = run.space(stream), stream.learners[learner].per_action
    if space.dimension:
        raise BadInput("--state: states here are vectors, which seldom recur. Explain an --update instead.")
    if action is not None and not per_action:
        raise BadInput(f'--action: "{learner}" learns the values of states alone. Remove it.')
    number = _number_of(state, space.state_labels(), "state")
    only = None if action is None else _number_of(action, space.actions, "action")
    tallies: dict[int, _Tally] = {}
    period, first = _episodes_a_pass(run, stream), 0
    with np.errstate(over="ignore", invalid="ignore"):
        for columns in run.log.blocks(stream.trial, learner, "updates"):
            rows = np.flatnonzero(columns["state"] == number)
            own, first = part(columns, rows) | {"update": first + rows}, first + length(columns)
            for taken in np.unique(own["action"] * per_action).tolist():
                if only in (None, taken):
                    tally = tallies.setdefault(taken, _Tally(period, len(space.lanes) > 1, bool(space.files)))
                    tally.add(part(own, own["action"] * per_action == taken))
    actions = tuple(_summed(run, stream, learner, (number, taken), tallies[taken]) for taken in sorted(tallies))
    # A batch learner enters its answer at the last step, which had no more to do with it than any other.
    if stream.learners[learner].closing == stream.learners[learner].updates:
        actions = tuple(evolve(each, episodes=(), rows=()) for each in actions)
    return ValueHistory(learner=learner, seed=stream.seed, state=state_labels(space)[number], actions=actions)


def _number_of(label: str, labels: Sequence[str], option: str) -> int:
    if label not in labels:
        raise BadInput(f'--{option}: this run has no {option} "{label}". {suggestion(label, labels[:10_000])}')
    return labels.index(label)


def _episodes_a_pass(run: Run, stream: StreamState) -> int | None:
    passes = run.scenario.at(stream.point).settings.passes
    if passes == 1 or not run.log.has_stopped(stream) or stream.status != "done" or not stream.steps:
        return None
    last = next(run.log.blocks(stream.trial, stream.actor, "steps", stream.steps - 1))
    return (int(last["episode"][0]) + 1) // passes


def _summed(run: Run, stream: StreamState, learner: str, cell: tuple[int, int], tally: _Tally) -> ActionHistory:
    course = tally.course()
    final = float(run.final(stream, learner)[cell]) if run.log.has_stopped(stream) else course[-1].value
    moments = {divmod(key, 2**_STEP_BITS): change for key, change in tally.steps.largest()}
    steps = transitions_at(run.log, stream, moments)
    indirect = final - tally.first - tally.direct
    return ActionHistory(
        action=natural(run.space(stream).actions)[cell[1]] if stream.learners[learner].per_action else None,
        updates=tally.count,
        first=tally.first,
        final=final,
        indirect=0.0 if abs(indirect) < 1e-9 * max(1.0, abs(final)) else indirect,
        course=course,
        episodes=tuple(Mover(episode=episode, change=change) for episode, change in tally.episodes.largest()),
        rows=tuple(
            Mover(episode=moment[0], change=change, file=steps[moment].file, row=steps[moment].row)
            for moment, change in moments.items()
            if moment in steps
        ),
    )
