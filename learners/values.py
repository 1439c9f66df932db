"""Value functions: what every representation offers a rule, and the plainest of them, the table."""

import numpy as np

from learners.arrays import Floats, Integers
from learners.ledger import Ledger
from learners.machine import Fixed, compiled, unsigned, window
from learners.schedules import Schedule
from learners.space import Space, support
from learners.step import Legal, Situation, State, Step, after, before, masked

MAX_CELLS = 200_000_000
_UNROLLED = 12


def unrolled(actions: int) -> int:
    """Loops over a few actions run fastest unrolled; for many, that is not worth compiling for each count."""
    return Fixed(actions) if actions <= _UNROLLED else actions


@compiled
def highest(row: Floats, legal: Legal) -> float:
    """Return the highest value among the legal actions."""
    top = masked(legal, 0, row[0])
    for action in range(len(row)):
        value = masked(legal, action, row[action])
        top = value if value > top else top
    return top


@compiled
class Values:
    """Q(s,a), or V(s) if not `per_action`, in which case every action has the state's value."""

    weights: Floats
    visits: Integers
    is_linear = True
    """Whether the gradient is the same whatever the weights."""
    is_binary = True
    """Whether the gradient holds only 0 and 1."""

    def __init__(self, space: Space, per_action: bool, alpha: Schedule, ledger: Ledger) -> None:
        self.actions = unrolled(len(space.actions))
        self.per_action = Fixed(per_action)
        self.width = self.actions if per_action else Fixed(1)
        self.alpha, self.ledger, self.support = alpha, ledger, support(space)

    def value(self, state: State, action: int = 0) -> float:
        raise NotImplementedError

    def row(self, state: State) -> Floats:
        """Return the state's `width` values, which stay valid only until the next call."""
        raise NotImplementedError

    def differentiate(self, state: State, action: int) -> int:
        """Get ready to give this value's gradient, and return how many terms it has."""
        raise NotImplementedError

    def slope(self, state: State, action: int, term: int) -> tuple[int, float]:
        """Return a term of the gradient last asked for: a place in `weights`, and the derivative by that weight."""
        raise NotImplementedError

    def cell(self, state: State, action: int) -> int:
        """Return the value's place in `visits`."""
        return unsigned(state * self.width + action * self.per_action)

    def tabulate(self) -> tuple[Floats, Integers]:
        """Return values and visits, a row for each discrete state; for vector states, the weights in their place."""
        raise NotImplementedError

    def restore(self, table: Floats) -> None:
        """Take back the numbers that `tabulate` gave."""
        self.weights[:] = np.ravel(table)

    def notes(self) -> list[str]:
        """Return sentences that the user should read beside the results."""
        return []

    def shift(self, state: State, action: int, amount: float) -> None:
        """Add `amount` times the gradient of this value to the weights."""
        for term in range(self.differentiate(state, action)):
            cell, slope = self.slope(state, action, term)
            self.weights[cell] += amount * slope

    def visit(self, state: State, action: int) -> int:
        """Count an update of this value, and return how many came before."""
        earlier = self.visits_of(state, action)
        self.visits[self.cell(state, action)] = earlier + 1
        self.observe(state)
        return earlier

    def observe(self, state: State) -> None:
        """Take note of a state that is being updated, for the sake of `notes`."""

    def visits_of(self, state: State, action: int) -> int:
        return self.visits[self.cell(state, action)]

    def visits_to(self, state: State) -> int:
        """Return how many updates the state's values have had."""
        total = 0
        for action in range(self.width):
            total += self.visits_of(state, action)
        return total

    def best(self, situation: Situation) -> float:
        """Return max Q(s,·), over the actions that are legal and that the data supports."""
        return highest(self.row(situation.state), self.support.among(situation))

    def best_next(self, step: Step) -> float:
        return self.best(after(step))

    def step_size(self, step: Step) -> float:
        """Count an update of the step's state and action, and return its α."""
        return self.alpha.at(self.visit(step.state, step.action), before(step))

    def move_toward(self, step: Step, target: float, weight: float = 1.0) -> None:
        """Make and log the update  value ← value + α·weight·(target − value)  for the step's state and action."""
        self.move(step, target, self.step_size(step) * weight)

    def move(self, step: Step, target: float, alpha: float) -> None:
        """As `move_toward`, for a rule that works out its own step size."""
        old = self.value(step.state, step.action)
        self.shift(step.state, step.action, alpha * (target - old))
        self.ledger.enter(step, old, target, target - old, alpha, self.value(step.state, step.action))


@compiled
class Table(Values):
    """One number for each state, or for each state and action."""

    def __init__(self, space: Space, per_action: bool, alpha: Schedule, ledger: Ledger, initial: float = 0.0) -> None:
        super().__init__(space, per_action, alpha, ledger)
        self.weights = np.full(space.states * self.width, initial, np.float64)
        self.visits = np.zeros(space.states * self.width, np.int64)

    def value(self, state: int, action: int = 0) -> float:
        return self.weights[self.cell(state, action)]

    def row(self, state: int) -> Floats:
        self.value(state, self.width - 1)  # A window has no bounds, so this is where a plug-in's state is checked.
        return window(self.weights, state * self.width, self.width)

    def differentiate(self, state: int, action: int) -> int:
        return 1

    def slope(self, state: int, action: int, term: int) -> tuple[int, float]:
        return self.cell(state, action), 1.0

    def shift(self, state: int, action: int, amount: float) -> None:
        # Indexed just as `value` is, so that the compiler sees one cell and does not read it back.
        self.weights[self.cell(state, action)] += amount

    def tabulate(self) -> tuple[Floats, Integers]:
        return self.weights.reshape(-1, self.width), self.visits.reshape(-1, self.width)
