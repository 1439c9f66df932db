"""From dynamics to bounded values, by a named method."""

from collections import deque
from itertools import repeat
from typing import Literal

import numpy as np
from attrs import field, frozen

from learners.arrays import Floats
from learners.planning import methods
from learners.planning.bounds import Bounded, settle
from learners.planning.dynamics import Dynamics
from learners.planning.linear import DENSE_STATES
from learners.planning.methods import Tally
from learners.planning.reduction import gaining_circuits, nearest_first, well_posed

Method = Literal["auto", "value-iteration", "policy-iteration", "modified-policy-iteration", "policy-evaluation"]
OPTIMAL_ONLY = ("value-iteration", "modified-policy-iteration")
"""The methods that have no use for a policy."""
TOLERANCE = 1e-6
EVALUATIONS = 20


@frozen
class Solver:
    method: Method = "auto"
    tolerance: float = TOLERANCE
    evaluations: int = EVALUATIONS
    tally: Tally = field(factory=Tally)

    def solve(self, dynamics: Dynamics, initial: Floats | None = None) -> Bounded:
        """Return the optimal values, which are −∞ where no policy is sure to stop losing. May raise Endless."""
        if dynamics.gamma < 1:
            return self._iterate(dynamics, initial)
        reduced = well_posed(dynamics)
        inner = reduced.dynamics
        if not inner.states:
            return Bounded(np.full(dynamics.states, -np.inf), 0.0)
        with reduced.renumbering():
            if gaining_circuits(inner, np.ones_like(inner.ends)).any():
                # Sweeps would climb for ever if such a circuit gains on the whole; policy iteration finds that out.
                deque(methods.policy_iteration(inner, np.zeros(inner.states), Tally()), maxlen=0)
            values, error = self._iterate(inner, None if initial is None else reduced.inward(initial))
        return Bounded(reduced.outward(values), error)

    def _iterate(self, dynamics: Dynamics, initial: Floats | None) -> Bounded:
        values = np.zeros(dynamics.states) if initial is None else initial
        if self.method == "policy-iteration":
            sweeps = methods.policy_iteration(dynamics, values, self.tally)
        elif self.method == "modified-policy-iteration":
            sweeps = methods.modified_policy_iteration(dynamics, values, self.tally, repeat(self.evaluations))
        elif self.method != "auto":
            sweeps = methods.value_iteration(dynamics, values, self.tally)
        elif dynamics.states > DENSE_STATES:
            return self._fastest(dynamics, initial)
        else:
            sweeps = methods.fastest(dynamics, values, self.tally, in_place=False)
        return settle(dynamics, sweeps, self.tolerance)

    def _fastest(self, dynamics: Dynamics, initial: Floats | None) -> Bounded:
        ordered = nearest_first(dynamics)
        if ordered is None:
            values = np.zeros(dynamics.states) if initial is None else initial
            sweeps = methods.fastest(dynamics, values, self.tally, in_place=False)
            return settle(dynamics, sweeps, self.tolerance, centred=True)
        values = _pessimistic(dynamics) if initial is None else ordered.inward(initial)
        sweeps = methods.fastest(ordered.dynamics, values, self.tally, in_place=True)
        with ordered.renumbering():
            values, error = settle(ordered.dynamics, sweeps, self.tolerance)
        return Bounded(ordered.outward(values), error)


def _pessimistic(dynamics: Dynamics) -> Floats:
    """Return values that are likely too low. A maximum then prefers the states that a sweep has already reached."""
    worst = min(0.0, np.maximum.reduceat(dynamics.reward, dynamics.first_choice[:-1]).min())
    return np.full(dynamics.states, worst / max(1 - dynamics.gamma, 1 / dynamics.states))
