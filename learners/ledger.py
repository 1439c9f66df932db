"""Where a learner enters each update that it makes."""

import math

import numpy as np

from learners.arrays import Array
from learners.machine import compiled, rarely, unsigned
from learners.space import Space
from learners.step import Step
from learners.steps import state_array, state_column

NUMBERS = ("before", "target", "error", "alpha", "after")


@compiled
class Ledger:
    """Keeps no entries, but notices a value that overflows or turns NaN."""

    def __init__(self) -> None:
        self.diverged = False

    def enter(self, step: Step, before: float, target: float, error: float, alpha: float, after: float) -> None:
        """Record an update to the value of the step's state and action. One entry may stand for many cells."""
        self.check(after)

    def check(self, value: float) -> None:
        if rarely(not abs(value) < math.inf):
            self.diverged = True

    def is_full(self) -> bool:
        """Tell whether the entries should be taken before another step."""
        return False

    def take(self) -> dict[str, Array] | None:
        """Return views of the entries so far, and start again."""
        return None


@compiled
class KeptLedger(Ledger):
    """Keeps entries as columns. It is full at `rows`, and has room beyond for a `burst` at an episode's end."""

    def __init__(self, space: Space, rows: int, burst: int) -> None:
        self.diverged, self.count, self.rows = False, 0, rows
        room = rows + burst
        self.episode, self.step, self.action = (np.zeros(room, np.uint32) for _ in range(3))
        self.state = state_column(state_array(space, room))
        self.before, self.target, self.error, self.alpha, self.after = (np.zeros(room) for _ in NUMBERS)

    def enter(self, step: Step, before: float, target: float, error: float, alpha: float, after: float) -> None:
        if self.count == len(self.after):
            raise OverflowError("the learner made more updates in one step than can be logged; raise its `burst`")
        at = unsigned(self.count)
        self.episode[at], self.step[at], self.action[at] = step.episode, step.number, step.action
        self.state.put(at, step.state)
        self.before[at], self.target[at], self.error[at] = before, target, error
        self.alpha[at], self.after[at] = alpha, after
        self.count += 1
        self.check(after)

    def is_full(self) -> bool:
        return self.count >= self.rows

    def take(self) -> dict[str, Array]:
        count, self.count = self.count, 0
        columns = {"episode": self.episode, "step": self.step, "state": self.state.data, "action": self.action}
        numbers = {name: getattr(self, name)[:count] for name in NUMBERS}
        if self.diverged:
            for column in numbers.values():
                column[np.isnan(column)] = np.nan  # Processors differ in the sign that they give a NaN.
        return {name: column[:count] for name, column in columns.items()} | numbers
