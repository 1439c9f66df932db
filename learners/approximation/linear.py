"""Linear values: w·x(s), with separate weights for each action."""

import numpy as np

from learners.approximation.approximate import Approximate
from learners.approximation.features import Features
from learners.arrays import Floats
from learners.ledger import Ledger
from learners.machine import compiled, unsigned, window
from learners.schedules import Schedule
from learners.space import Space
from learners.step import State
from learners.steps import state_array, state_column


@compiled
class Linear(Approximate):
    """A step asks about its two states several times, so the features of the last two states are kept."""

    def __init__(self, space: Space, per_action: bool, alpha: Schedule, ledger: Ledger, features: Features) -> None:
        super().__init__(space, per_action, alpha, ledger, features)
        self.weights, self.is_binary = np.zeros(features.size * self.width), features.is_binary
        self.indices, self.amounts = np.zeros(2 * features.active, np.int64), np.zeros(2 * features.active)
        self.recent, self.latest = state_column(state_array(space, 2)), 0
        self.recent.data[:] = np.nan if space.dimension else np.iinfo(np.uint32).max

    def differentiate(self, state: State, action: int) -> int:
        active = self.features.active
        if self.recent.get(self.latest) != state:
            slot = self.latest = 1 - self.latest
            if self.recent.get(slot) != state:
                start = slot * active
                self.features.encode(state, window(self.indices, start, active), window(self.amounts, start, active))
                self.recent.put(slot, state)
        return active

    def slope(self, state: State, action: int, term: int) -> tuple[int, float]:
        at = unsigned(self.latest * self.features.active + term)
        return unsigned(self.indices[at] * self.width + action * self.per_action), self.amounts[at]

    def dot(self, state: State, action: int) -> float:
        total = 0.0
        for term in range(self.features.active):
            cell, slope = self.slope(state, action, term)
            total += self.weights[cell] * slope
        return total

    def value(self, state: State, action: int = 0) -> float:
        self.differentiate(state, action)
        return self.dot(state, action)

    def row(self, state: State) -> Floats:
        self.differentiate(state, 0)
        for action in range(self.width):
            self.scratch[action] = self.dot(state, action)
        return window(self.scratch, 0, self.width)
