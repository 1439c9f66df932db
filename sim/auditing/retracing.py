"""Making one logged update again, slowly, to see everything that it touched."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from attrs import field, frozen

from learners.arrays import Floats
from learners.machine import arrays_of, parts_of
from learners.rule import Rule
from learners.step import Step
from learners.steps import Steps
from learners.watching import watch
from sim.auditing.rig import rebuilt
from sim.auditing.rows import length, row_of
from sim.engine.checkpoints import restore_pupil
from sim.engine.pupil import Pupil
from sim.engine.stream import as_seen_by
from sim.journal.log import Log
from sim.journal.records import StreamState
from sim.journal.saved_arrays import load_arrays
from sim.journal.steps import logged_steps
from sim.scenario.scenario import Scenario


@frozen(kw_only=True, eq=False)
class Retraced:
    pupil: Pupil
    entry: dict[str, Any]
    """The update as it was recomputed."""
    weights: dict[str, tuple[Floats, Floats]] = field(factory=dict)
    """Each array of weights, by its path in the learner, just before the update and just after."""
    steps: list[Step] = field(factory=list)
    """From the update's own step to the one at which it was made."""
    bootstraps: list[tuple[Step, float]] = field(factory=list)
    """Each step that the rule asked the next value of, as it made the update, with the answer."""
    next_values: Floats | None = None
    """The values of the state that the last step led to, before the update."""


class Retracer:
    """Compiled code goes from the last checkpoint to the update's own step. Python, which can be watched, goes on."""

    def __init__(self, log: Log, scenario: Scenario, stream: StreamState, learner: str) -> None:
        self._log, self._stream = log, stream
        self.pupil = rebuilt(scenario, stream, log.space(stream), learner)
        self.pupil.reset(stream.seed, self.pupil.space)
        self._made = 0
        self.own_row: int | None = None
        """The number of the update's own step among the trial's, once that has been reached."""

    def retrace(self, update: int, episode: int, step: int) -> Retraced | None:
        """Return None if the logged steps do not give this update at or after the step that it names."""
        pupil, ledger = self.pupil, self.pupil.ledger
        with np.errstate(over="ignore", invalid="ignore"):
            spy = None
            for steps, row in self._rows_from(update, episode, step):
                spy = spy or _Spy(pupil, update - self._made)
                spy.before(steps, row, episode, step)
                watch(pupil.observer(int(steps.lane[row]) if len(steps.lane) else 0), steps, row, row + 1)
                if found := self._take(update, spy):
                    return found
                if ledger.diverged or self._made > update:
                    return None
            spy = spy or _Spy(pupil, update - self._made)
            spy.bootstraps.clear()
            spy.next_values, spy.steps = None, []
            pupil.learner.finish()
            return self._take(update, spy)

    def _take(self, update: int, spy: "_Spy | None" = None) -> Retraced | None:
        entries = self.pupil.ledger.take() or {}
        first, self._made = self._made, self._made + length(entries)
        if spy is None or not first <= update < self._made:
            return None
        seen = {"steps": spy.steps, "bootstraps": spy.bootstraps, "next_values": spy.next_values}
        return Retraced(pupil=self.pupil, entry=row_of(entries, update - first), weights=spy.weights, **seen)  # type: ignore[arg-type]

    def _rows_from(self, update: int, episode: int, step: int) -> Iterator[tuple[Steps, int]]:
        """Learn from the rows before the update's own step, and yield the rest one by one."""
        pupil, has_arrived, first = self.pupil, False, self._restore(update)
        for logged in logged_steps(self._log, self._stream, first):
            steps, start, stop = as_seen_by(pupil, self._stream.gamma, logged, 0, len(logged))
            pupil.reserve(int(steps.step.max()) + 1)
            if not has_arrived:
                reached = (steps.episode == episode) & (steps.step >= step)
                reached |= (steps.episode > episode) & (not len(steps.lane))
                has_arrived = bool(reached.any())
                start = int(reached.argmax()) if has_arrived else stop
                if has_arrived and (steps.episode[start], steps.step[start]) == (episode, step):
                    self.own_row = first + start
                first += stop
                for _ in pupil.watch(steps, 0, start) if start else ():
                    self._take(update)
            if pupil.ledger.diverged or self._made > update:
                return
            yield from ((steps, row) for row in range(start, stop))

    def _restore(self, update: int) -> int:
        """Go to the last checkpoint before the update, and return its count of steps."""
        stream, name = self._stream, self.pupil.name
        for checkpoint in reversed(self._log.checkpoints.get(stream.trial, []) if self.pupil.is_compiled else []):
            made = checkpoint.rows.get(name, {}).get("updates", 0)
            if made <= update:
                steps = checkpoint.rows.get(stream.actor, {}).get("steps", 0)
                saved = load_arrays(self._log.read(checkpoint.file), self._log.room())
                restore_pupil(self.pupil, list(stream.learners).index(name), saved)
                self._made = made
                return steps
        return 0


class _Spy:
    """Hooks into a learner that runs as Python. Machine code never looks at an instance's own functions."""

    def __init__(self, pupil: Pupil, others: int) -> None:
        """`others` is how many updates come before the wanted one."""
        self._pupil, self._others = pupil, others
        self.weights: dict[str, tuple[Floats, Floats]] = {}
        self.steps: list[Step] = []
        self.bootstraps: list[tuple[Step, float]] = []
        self.next_values: Floats | None = None
        self._earlier = self._snapshot()
        self._enter = pupil.ledger.enter
        vars(pupil.learner.values).pop("move_toward", None)  # A shortcut would enter its update unseen.
        vars(pupil.ledger)["enter"] = self._entered
        for rule in {id(part): part for part in parts_of(pupil.learner) if isinstance(part, Rule)}.values():
            vars(rule)["next_value"] = self._noting(rule.next_value)

    def before(self, steps: Steps, row: int, episode: int, number: int) -> None:
        step, values = steps.get(row), self._pupil.learner.values
        if step.episode == episode and step.number >= number:
            self.steps.append(step)
        self.bootstraps.clear()
        self.next_values = None if step.terminated else values.row(step.next_state).copy()

    def _snapshot(self) -> dict[str, Floats]:
        arrays = arrays_of(self._pupil.learner)
        return {path: array.copy() for path, array in arrays.items() if path.endswith(".weights")}

    def _entered(self, *entry: Any) -> None:
        self._enter(*entry)
        self._others -= 1
        if self._others == -1:
            self.weights = {path: (self._earlier[path], now) for path, now in self._snapshot().items()}
        elif self._others == 0:
            self._earlier = self._snapshot()

    def _noting(self, next_value: Callable[[Step], float]) -> Callable[[Step], float]:
        def noted(step: Step) -> float:
            self.bootstraps.append((step, float(value := next_value(step))))
            return value

        return noted
