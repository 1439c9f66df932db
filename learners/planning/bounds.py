"""How far values can be from the true ones. Every bound allows for floating-point rounding."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from attrs import evolve

from learners.arrays import Flags, Floats
from learners.planning import graph
from learners.planning.dynamics import Dynamics, Sweep
from learners.planning.methods import Tally, fastest
from learners.planning.reduction import Endless


class Bounded(NamedTuple):
    values: Floats
    error: float


def settle(dynamics: Dynamics, sweeps: Iterable[Sweep], tolerance: float, centred: bool = False) -> Bounded:
    """Take sweeps until the values are within the tolerance, or as near as floating point lets them come."""
    worth_checking = tolerance
    for sweep in sweeps:
        rounding = dynamics.rounding(sweep.values)
        if sweep.residual <= rounding:
            break
        if dynamics.gamma < 1:
            if (bounded := _by_contraction(dynamics, sweep, rounding, centred)).error <= tolerance:
                return bounded
        elif sweep.residual <= worth_checking:
            if (error := _by_duration(dynamics, sweep.values)[0]) <= tolerance:
                return Bounded(sweep.values, error)
            worth_checking = sweep.residual * max(tolerance / error / 2, 1e-4)
    return _final(dynamics, sweep, tolerance)


def _final(dynamics: Dynamics, sweep: Sweep, tolerance: float) -> Bounded:
    error = math.inf
    if dynamics.gamma < 1:
        error = _by_contraction(dynamics, sweep, dynamics.rounding(sweep.values), centred=False).error
    if error > tolerance and dynamics.ends.any():
        by_duration, circling = _by_duration(dynamics, sweep.values)
        if dynamics.gamma == 1 and circling.any():
            raise Endless(int(dynamics.owner[graph.circuits(dynamics, circling)[0].argmax()]))
        error = min(error, by_duration)
    return Bounded(sweep.values, error)


def _by_contraction(dynamics: Dynamics, sweep: Sweep, rounding: float, centred: bool) -> Bounded:
    """‖TV − V*‖ ≤ γ/(1−γ)·‖TV − V‖.

    Where nothing ends, V* − TV lies between γ/(1−γ) times the least and the greatest change (MacQueen, 1966). Those
    close in far sooner, so `centred` moves the values to midway between them.
    """
    gamma = dynamics.gamma
    if not centred:
        return Bounded(sweep.values, (gamma * sweep.residual + rounding) / (1 - gamma))
    shift = gamma / (1 - gamma) * (sweep.low + sweep.high) / 2
    rounding += dynamics.rounding(np.array(shift))
    return Bounded(sweep.values + shift, (gamma * (sweep.high - sweep.low) / 2 + rounding) / (1 - gamma))


def _by_duration(dynamics: Dynamics, values: Floats) -> tuple[float, Flags]:
    """Return a bound that needs no discount, and the choices that make it infinite by going on for ever, if any.

    Let ε be the residual, and N(s) bound the expected steps left under any mix of the nearly best choices. The greedy
    policy then earns at least V − εN. And if no other choice gains on V + εN, no policy earns more than that.
    """
    sweep, rounding = dynamics.sweep(values), dynamics.rounding(values)
    slack = sweep.residual + rounding
    advantage = dynamics.worth(values) - values[dynamics.owner] + rounding
    near = advantage >= -slack
    while not (circling := graph.endless(dynamics, near)).any():
        steps = _most_steps(dynamics, near)
        if not np.isfinite(steps).all():
            break
        onward = evolve(dynamics, reward=np.zeros(len(near))).worth(steps) - steps[dynamics.owner]
        gaining = ~near & (advantage + slack * onward > 0)
        if not gaining.any():
            return slack * float(steps.max()), circling
        near |= gaining
    return math.inf, circling


def _most_steps(dynamics: Dynamics, allowed: Flags) -> Floats:
    """Return an N with N(s) ≥ 1 + γ·Σ p·N(s′) for each allowed choice."""
    counting = dynamics.only(allowed)
    counting = evolve(counting, reward=np.ones(len(counting.reward)), cancelled=0.0)
    for sweep in fastest(counting, np.zeros(dynamics.states), Tally(), in_place=True):
        if sweep.residual < 0.1:
            break
    shortfall = counting.sweep(sweep.values).high + counting.rounding(sweep.values)
    return sweep.values / (1 - shortfall) if shortfall < 1 else np.full(dynamics.states, np.inf)
