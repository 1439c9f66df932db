"""What a policy earns from the start, and which states matter: the measures that a run reports."""

import math

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from learners.arrays import Flags, Floats
from learners.errors import Failure
from learners.keys import Count, conform
from learners.model import Model
from learners.planning import graph
from learners.planning.dynamics import Dynamics
from learners.planning.linear import DENSE_STATES, onward_matrix
from learners.planning.operators import dynamics_of
from learners.planning.reduction import Endless, trap
from learners.planning.solver import Solver

_BATCH = 10_000


@frozen
class StartValue:
    value: float | None
    """The expected return: −∞ for a policy that may go on losing for ever, and None where there is no such number."""
    reason: str | None = None
    """Why the value is not finite."""


def live_states(model: Model, policy: ArrayLike | None = None) -> Flags:
    """Return the states in which an action is ever taken, under any policy or under the one given."""
    return graph.reachable(dynamics_of(model, 1.0, policy), model.start > 0)


def start_value(model: Model, gamma: float, policy: ArrayLike, max_steps: int | None = None) -> StartValue:
    """Return a policy's exact expected return, within `max_steps` if given. One that loops is no error."""
    chain = dynamics_of(model, gamma, policy)
    visited = graph.reachable(chain, model.start > 0)
    states, start = np.flatnonzero(visited), model.start[visited]
    chain = chain.regrouped(visited.cumsum() - 1, visited)
    try:
        values = Solver().solve(chain).values if max_steps is None else _within(chain, max_steps)
    except Endless as endless:
        return StartValue(None, never_ends(model, states[endless.state]))
    except Failure as failure:
        return StartValue(None, str(failure))
    if (lost := (start > 0) & (values == -math.inf)).any():
        return StartValue(-math.inf, never_ends(model, states[trap(chain, int(lost.argmax()))]))
    return StartValue(expected(start, values))


def values_within(model: Model, gamma: float, max_steps: int, policy: ArrayLike | None = None) -> Floats:
    """Return each state's value with `max_steps` left: a policy's, or the best of one who knows the time left."""
    return _within(dynamics_of(model, gamma, policy), max_steps)


def _within(dynamics: Dynamics, max_steps: int) -> Floats:
    """Backward induction: k sweeps from 0 give the values with k steps left."""
    values, left = np.zeros(dynamics.states), conform("max_steps", max_steps, Count)
    is_chain = len(dynamics.reward) == dynamics.states
    if is_chain and dynamics.states <= DENSE_STATES and left * len(dynamics.chance) > dynamics.states**3 + _BATCH**2:
        return _by_squaring(dynamics, left)
    while left:
        if is_chain:
            values, residuals = dynamics.follow(values, min(left, _BATCH))
        else:
            sweep = dynamics.sweep(values)
            values, residuals = sweep.values, np.array([sweep.residual])
        left = left - len(residuals) if residuals[-1] else 0
    return values


def _by_squaring(chain: Dynamics, steps: int) -> Floats:
    """A policy that loops never settles, so a vast limit is counted by powers of the map V ↦ r + γPV."""
    step = np.block([[onward_matrix(chain), chain.reward[:, None]], [np.zeros(chain.states), 1.0]])
    return np.linalg.matrix_power(step, steps)[:-1, -1]


def expected(start: Floats, values: Floats) -> float:
    """Return the mean value of the first state. States that are never first may be worth −∞."""
    return float((start[start > 0] * values[start > 0]).sum())


def never_ends(model: Model, state: int) -> str:
    return f'the episode never ends once it is in state "{model.space.label(state)}"'
