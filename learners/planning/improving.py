"""A greedy policy that is improved again and again, at a cost that falls as it settles."""

import math

import numpy as np
from attrs import evolve

from learners.arrays import Floats
from learners.planning import loops
from learners.planning.dynamics import Dynamics, Sweep, starts_of


class Improver:
    """Keeps the chain of the greedy policy, and how far each state's choice leads its runner-up.

    Two choices' worths drift apart by at most γ times the span of the change in the values. Until that has used up a
    state's lead, its other choices need no look (Hastings, 1976).
    """

    def __init__(self, dynamics: Dynamics, in_place: bool) -> None:
        self.dynamics, self.in_place = dynamics, in_place
        # Each state has room for its widest choice, so a change of choice moves no other state's rows.
        room = np.full(dynamics.states, dynamics.widest)
        if not dynamics.is_even:
            room = np.maximum.reduceat(np.diff(dynamics.first_row), dynamics.first_choice[:-1])
        first_row = starts_of(room)
        self.chain = evolve(
            dynamics,
            first_choice=np.arange(dynamics.states + 1),
            first_row=first_row,
            next_state=np.empty(first_row[-1], np.uint32),
            chance=np.empty(first_row[-1]),
            reward=np.empty(dynamics.states),
        )
        self.chosen, self.lead = np.full(dynamics.states, -1), np.zeros(dynamics.states)
        self.seen = np.zeros(dynamics.states)

    def sweep(self, values: Floats) -> Sweep:
        """Apply the optimality operator, and make the chain that of the choices which attain it."""
        dynamics, chain = self.dynamics, self.chain
        out = values if self.in_place else np.empty(len(values))
        rows = chain.first_row, chain.next_state, chain.chance, chain.reward, chain.gamma, chain.rows[-1]
        drift = math.inf if self.in_place else self._drift(values)
        change = loops.improve(dynamics.first_choice, dynamics.rows, rows, values, out, self.chosen, self.lead, drift)
        return Sweep(out, self.chosen, *change)

    def _drift(self, values: Floats) -> float:
        change = np.subtract(values, self.seen, out=self.seen)
        low, high = change.min(), change.max()
        if self.dynamics.ends.any():
            # The end is as a state whose value never changes.
            low, high = min(low, 0), max(high, 0)
        self.seen[:] = values
        return float(self.dynamics.gamma * (high - low) + 4 * self.dynamics.rounding(values))
