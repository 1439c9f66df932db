"""Linear values: w·x(s), with separate weights for each action."""

import numpy as np

from learners.approximation.approximate import Approximate
from learners.approximation.features import Features
from learners.arrays import Array, Floats
from learners.ledger import Ledger
from learners.machine import compiled, unsigned, window
from learners.schedules import Schedule
from learners.space import Space
from learners.step import State
from learners.steps import States, Vectors


@compiled
class RecentStates(States):
    def __init__(self) -> None:
        super().__init__(np.full(2, -1))

    def holds(self, slot: int, state: State) -> bool:
        return self.get(slot) == state


@compiled
class RecentVectors(Vectors):
    def __init__(self, dimension: int) -> None:
        super().__init__(np.full((2, dimension), np.nan))

    def holds(self, slot: int, state: State) -> bool:
        same = True
        for axis in range(self.dimension):
            same &= self.data[unsigned(slot), axis] == state[axis]
        return same


@compiled
class Linear(Approximate):
    """A step asks about its two states several times, so the features of the last two states are kept."""

    def __init__(self, space: Space, per_action: bool, alpha: Schedule, ledger: Ledger, features: Features) -> None:
        super().__init__(space, per_action, alpha, ledger, features)
        self.weights, self.is_binary = np.zeros(features.size * self.width), features.is_binary
        self.indices: Array = np.zeros(2 * features.active, np.int64)
        self.amounts = np.zeros(2 * features.active)
        self.recent, self.latest = RecentVectors(space.dimension) if space.dimension else RecentStates(), 0

    def differentiate(self, state: State, action: int) -> int:
        active = self.features.active
        if not self.recent.holds(self.latest, state):
            slot = self.latest = 1 - self.latest
            if not self.recent.holds(slot, state):
                indices: Array = window(self.indices, slot * active, active)
                self.features.encode(state, indices, window(self.amounts, slot * active, active))
                self.recent.put(slot, state)
        return active

    def slope(self, state: State, action: int, term: int) -> tuple[int, float]:
        at = unsigned(self.latest * self.features.active + term)
        amount = 1.0 if self.features.is_all_ones else self.amounts[at]
        return unsigned(self.indices[at] * self.width + action * self.per_action), amount

    def dot(self, vector: Floats, state: State, action: int) -> float:
        total = -0.0  # Adding to this, unlike 0.0, is known to change nothing, and so is left out.
        for term in range(self.features.active):
            cell, slope = self.slope(state, action, term)
            total += vector[cell] * slope
        return total

    def worth(self, state: State, action: int) -> float:
        """Return the value of the state that was differentiated last."""
        return self.dot(self.weights, state, action)

    def value(self, state: State, action: int = 0) -> float:
        self.differentiate(state, action)
        return self.worth(state, action)

    def row(self, state: State) -> Floats:
        self.differentiate(state, 0)
        for action in range(self.width):
            self.scratch[action] = self.worth(state, action)
        return window(self.scratch, 0, self.width)
