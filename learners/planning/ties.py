"""Which choices are optimal, given values that are known to within a bound."""

import numpy as np
from attrs import evolve

from learners.arrays import Flags, Floats
from learners.planning import graph
from learners.planning.dynamics import Dynamics
from learners.planning.solver import Solver


def optimal_choices(dynamics: Dynamics, values: Floats, error: float) -> Flags:
    """Return the choices that cannot be told from the best.

    At γ=1, putting off a reward ties with taking it, yet doing so for ever earns nothing. So a state in which that
    can happen keeps only the choices on the quickest way to the end.
    """
    slack = _slack(dynamics, values, error)
    tied = _tied(dynamics, values, slack)
    if dynamics.gamma < 1:
        return tied
    circling = graph.circuits(dynamics, tied & np.isfinite(values)[dynamics.owner])[0]
    if not circling.any():
        return tied
    # Where no end is on the way, circling for nothing is as good as an end.
    no_end = graph.leading_to(dynamics, dynamics.ends, tied).depth < 0
    rests = graph.endless(dynamics, circling & (no_end & (abs(values) <= slack))[dynamics.owner])
    timed = evolve(dynamics, reward=np.full(len(tied), -1.0)).ending(rests, np.zeros(len(tied))).only(tied)
    steps, error = Solver().solve(timed)
    tied[np.flatnonzero(tied)] = (dynamics.count(circling) == 0)[timed.owner] | _tied(
        timed, steps, _slack(timed, steps, error)
    )
    return tied


def _slack(dynamics: Dynamics, values: Floats, error: float) -> float:
    return 2 * (error + dynamics.rounding(values[np.isfinite(values)]))


def _tied(dynamics: Dynamics, values: Floats, slack: float) -> Flags:
    worth = dynamics.worth(values)
    return worth >= dynamics.best(worth) - slack
