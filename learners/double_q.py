"""Double Q-learning."""

import numpy as np

from learners.arrays import Floats, Integers
from learners.errors import BadKey
from learners.learner import Learner
from learners.machine import compiled, window
from learners.setup import Setup
from learners.space import Space
from learners.step import Situation, State, Step, after, bootstrap, masked
from learners.values import Values, highest


@compiled
class Pair(Values):
    """Two estimates, seen from outside as their mean."""

    def __init__(self, space: Space, first: Values, second: Values) -> None:
        super().__init__(space, True, first.alpha, first.ledger)
        self.first, self.second, self.means = first, second, np.zeros(self.width)

    def value(self, state: State, action: int = 0) -> float:
        return 0.5 * self.first.value(state, action) + 0.5 * self.second.value(state, action)

    def row(self, state: State) -> Floats:
        for action in range(self.width):
            self.means[action] = self.value(state, action)
        return window(self.means, 0, self.width)

    def visits_of(self, state: State, action: int) -> int:
        return self.first.visits_of(state, action) + self.second.visits_of(state, action)

    def tabulate(self) -> tuple[Floats, Integers]:
        (first, first_visits), (second, second_visits) = self.first.tabulate(), self.second.tabulate()
        return 0.5 * first + 0.5 * second, first_visits + second_visits

    def restore(self, table: Floats) -> None:
        self.first.restore(table)
        self.second.restore(table)

    def notes(self) -> list[str]:
        return self.first.notes() or self.second.notes()


@compiled
def second_opinion(chooser: Values, judge: Values, situation: Situation) -> float:
    """Return the judge's value of the chooser's best action; the mean, if several tie."""
    row, among = chooser.row(situation.state), chooser.support.among(situation)
    top, total, tied = highest(row, among), 0.0, 0
    for action in range(len(row)):
        if masked(among, action, row[action]) == top:
            total, tied = total + judge.value(situation.state, action), tied + 1
    return total / tied if tied > 1 else total


@compiled
class DoubleQ(Learner):
    """Q-learning free of the maximum's upward bias: one estimate picks the action, and another values it."""

    values: Pair

    def __init__(self, setup: Setup) -> None:
        self.values = Pair(setup.space, setup.action_values(), setup.action_values())
        if not self.values.first.is_linear:
            raise BadKey("features", "two networks have no mean to report as one set of weights. Use linear features.")
        self.coin = setup.random("coin")

    def on_step(self, step: Step) -> None:
        """Q₁(s,a) ← Q₁(s,a) + α[r + γ·Q₂(s′, argmax Q₁(s′,·)) − Q₁(s,a)], or the reverse (van Hasselt, 2010)."""
        first, second = self.values.first, self.values.second
        chooser, judge = (first, second) if self.coin.uniform() < 0.5 else (second, first)
        chooser.move_toward(step, bootstrap(step, second_opinion(chooser, judge, after(step))))
