"""What traces and reports need of any values that are a function of weights."""

from learners.arrays import Floats
from learners.machine import compiled
from learners.step import State, Step
from learners.values import Table as PlainTable
from learners.values import Values as PlainValues

MAX_CELLS = 200_000_000


@compiled
class Values(PlainValues):
    is_linear = True
    is_binary = True

    def visits_of(self, state: State, action: int) -> int:
        return self.visits[self.cell(state, action)]

    def visits_to(self, state: State) -> int:
        total = 0
        for action in range(self.width):
            total += self.visits_of(state, action)
        return total

    def move(self, step: Step, target: float, alpha: float) -> None:
        old = self.value(step.state, step.action)
        self.shift(step.state, step.action, alpha * (target - old))
        self.ledger.enter(step, old, target, target - old, alpha, self.value(step.state, step.action))

    def restore(self, table: Floats) -> None:
        self.weights[:] = table.ravel()

    def notes(self) -> list[str]:
        return []


@compiled
class Table(PlainTable, Values):
    def differentiate(self, state: State, action: int) -> int:
        return 1

    def slope(self, state: State, action: int, term: int) -> tuple[int, float]:
        return self.cell(state, action), 1.0
