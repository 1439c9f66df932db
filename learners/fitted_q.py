"""Fitted Q iteration over a table."""

from typing import Annotated

import numpy as np

from learners.arrays import Floats
from learners.corrections import refuse
from learners.errors import BadKey, Failure
from learners.keys import Count, Range
from learners.learner import Learner
from learners.machine import bind, compiled, whole
from learners.setup import Setup
from learners.step import UNDRAWN, Situation, Step
from learners.transitions import Transitions

Room = Annotated[int, Range("a whole number from 1 to 200,000,000", 1, 200_000_000)]
_TOLERANCE = 1e-13


@compiled
class FittedQ(Learner):
    """The values that Q-learning would reach by replaying the whole stream for ever."""

    def __init__(self, setup: Setup, sweeps: Count = 100_000, transitions: Room = 2_000_000) -> None:
        refuse({"alpha": setup.keys.get("alpha")}, "fitted-q solves for its answer, and has no step size. Remove it.")
        if setup.space.dimension or "features" in setup.keys:
            key = "features" if "features" in setup.keys else "kind"
            raise BadKey(key, "fitted-q keeps a table of discrete states. For features, use q-learning with passes.")
        self.values, self.seen, self.sweeps = setup.action_values(), Transitions(setup.space, transitions), sweeps
        setup.defaults.pop("alpha")
        self.initial, self.burst = float(setup.key("initial", 0.0)), len(self.values.weights)
        self.episode, self.number = 0, 0

    def on_step(self, step: Step) -> None:
        self.seen.add(step)
        self.values.visit(step.state, step.action)
        self.episode, self.number = step.episode, step.number

    def sweep(self, totals: Floats) -> float:
        """Q(s,a) ← mean of r + γ·max Q(s′,·) over its steps (Ernst, Geurts and Wehenkel, 2005).

        Return the largest change, as a share of the largest value.
        """
        seen, values = self.seen, self.values
        for pair in range(len(totals)):
            totals[pair] = seen.rewards[pair]
        for node in range(1, seen.count + 1):
            reached = Situation(whole(seen.next_state[node]), seen.sets.get(seen.next_legal[node]), 0, 0.0)
            totals[seen.pair[node]] += seen.discounts[node] * values.best(reached)
        change, scale = 0.0, 0.0
        for pair in range(len(totals)):
            if values.visits[pair]:
                mean = totals[pair] / values.visits[pair]
                change, scale = max(change, abs(mean - values.weights[pair])), max(scale, abs(mean))
                values.weights[pair] = mean
        return change / scale if change > 0.0 and scale > 0.0 else change

    def finish(self) -> None:
        old = self.values.weights.copy()
        self.values.weights[:] = self.initial
        if not bind(_solve, self, like=(old,))(old):
            raise Failure(
                f"fitted-q's values were still changing after {self.sweeps:,} sweeps. With gamma = 1, a loop in the "
                "data that keeps paying has no finite value: lower gamma. Otherwise raise the key `sweeps`."
            )


def _solve(learner: FittedQ, old: Floats) -> bool:
    """Sweep to the fixed point, and enter one update for each value that the data reached."""
    values, totals, sweeps = learner.values, np.empty(len(old)), 0
    while learner.sweep(totals) > _TOLERANCE:
        sweeps += 1
        if sweeps == learner.sweeps:
            return False
    for pair in range(len(old)):
        if values.visits[pair]:
            (state, action), new = divmod(pair, values.width), values.weights[pair]
            where = (learner.episode, learner.number, 0.0, 0.0, state, action)
            step = Step(*where, 0.0, 1.0, state, UNDRAWN, False, False, 1.0, None, None)
            values.ledger.enter(step, old[pair], new, new - old[pair], 1.0, new)
    return True
