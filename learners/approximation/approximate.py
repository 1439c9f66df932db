"""What linear and non-linear values share."""

import numpy as np

from learners.approximation.features import Features
from learners.arrays import Floats, Integers
from learners.ledger import Ledger
from learners.machine import bind, compiled, unsigned
from learners.schedules import Schedule
from learners.space import Space
from learners.step import State
from learners.values import Values


@compiled
class ByState:
    def row_of(self, state: State) -> int:
        return state


@compiled
class Pooled(ByState):
    """Vectors seldom recur, so their visits are counted together."""

    def row_of(self, state: State) -> int:
        return 0


def _fill(values: Values, table: Floats) -> None:
    for state in range(len(table)):
        row = values.row(state)
        for action in range(len(row)):
            table[state, action] = row[action]


@compiled
class Approximate(Values):
    def __init__(self, space: Space, per_action: bool, alpha: Schedule, ledger: Ledger, features: Features) -> None:
        super().__init__(space, per_action, alpha, ledger)
        self.features, self.tally = features, Pooled() if space.dimension else ByState()
        self.visits = np.zeros(max(1, space.states) * self.width, np.int64)
        self.scratch, self.clipped = np.zeros(self.width), 0

    def cell(self, state: State, action: int) -> int:
        return unsigned(self.tally.row_of(state) * self.width + action * self.per_action)

    def observe(self, state: State) -> None:
        self.clipped += self.features.clips(state)

    def all_weights(self) -> Floats:
        return self.weights

    def tabulate(self) -> tuple[Floats, Integers]:
        visits = self.visits.reshape(-1, self.width)
        if isinstance(self.tally, Pooled):
            weights = self.all_weights().reshape(-1, self.width)
            return weights, np.repeat(visits, len(weights), axis=0)
        table = np.empty(visits.shape)
        bind(_fill, self, like=(table,))(table)
        return table, visits

    def restore(self, table: Floats) -> None:
        if not isinstance(self.tally, Pooled):
            raise ValueError("discrete states tabulate as values, from which the weights cannot be recovered")
        super().restore(table)

    def notes(self) -> list[str]:
        if not self.clipped:
            return []
        return [
            f"In {self.clipped:,} of {self.visits.sum():,} updates the state lay outside the features' bounds, "
            "and was clipped to them. To widen them, set features.low and features.high."
        ]
