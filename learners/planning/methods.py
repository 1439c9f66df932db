"""The methods of dynamic programming. Each yields its sweeps of the optimality operator, for a caller to judge."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from attrs import define, field

from learners.arrays import Floats
from learners.errors import Failure
from learners.planning import graph
from learners.planning.dynamics import Dynamics, Sweep
from learners.planning.improving import Improver
from learners.planning.linear import DENSE_STATES, ChainSolver
from learners.planning.reduction import Endless

MOST_SWEEPS = 100_000
_PATIENCE = 150
"""The improvements after which the default method gives up sweeping, and solves for each policy's values."""


@define
class Tally:
    """Keeps each sweep's residual, the largest change that it made, and stops work that runs out of sweeps."""

    max_sweeps: int = MOST_SWEEPS
    residuals: list[float] = field(factory=list)

    def add(self, residuals: Iterable[float]) -> None:
        self.residuals.extend(residuals)
        if not np.isfinite(self.residuals[-1]):
            raise Failure("The values overflow. Scale the rewards down.")
        if len(self.residuals) > self.max_sweeps:
            raise Failure(
                f"After {self.max_sweeps:,} sweeps the values still change by {self.residuals[self.max_sweeps - 1]:.3g}"
                ' and are not within the tolerance. Raise max_sweeps, or use the method "auto".'
            )

    def count(self, sweep: Sweep) -> Sweep:
        self.add([sweep.residual])
        return sweep


def value_iteration(dynamics: Dynamics, values: Floats, tally: Tally) -> Iterator[Sweep]:
    """V ← T V (Bellman, 1957). With one choice a state, this is iterative policy evaluation."""
    while True:
        yield (sweep := tally.count(dynamics.sweep(values)))
        values = sweep.values


def modified_policy_iteration(
    dynamics: Dynamics, values: Floats, tally: Tally, evaluations: Iterable[int], in_place: bool = False
) -> Iterator[Sweep]:
    """Improve the policy, then evaluate it by a few sweeps only (Puterman and Shin, 1978).

    In place, each state sees the new values of those before it.
    """
    improver = Improver(dynamics, in_place)
    for count in evaluations:
        yield (sweep := tally.count(improver.sweep(values)))
        values, residuals = improver.chain.follow(sweep.values, count, in_place)
        tally.add(residuals.tolist())


def policy_iteration(dynamics: Dynamics, values: Floats, tally: Tally) -> Iterator[Sweep]:
    """Evaluate the policy exactly, then improve it, until it is stable (Howard, 1960)."""
    chosen, solver, previous = dynamics.sweep(values).chosen, ChainSolver(), None
    if dynamics.gamma == 1:
        chosen = graph.made_to_end(dynamics, chosen)
    while True:
        chain = dynamics.keeping(chosen)
        # Improving a policy that ends gives one that does not only where a circuit gains.
        if dynamics.gamma == 1 and (stuck := graph.never_ending(chain)).any():
            raise Endless(int(chain.owner[graph.circuits(chain, stuck)[0].argmax()]))
        values = solver.values(chain, values)
        sweep = tally.count(dynamics.sweep(values))
        # A choice gives way only to one that is better by more than rounding, or ties would take turns for ever.
        better = sweep.values > chain.worth(values) + dynamics.rounding(values)
        if not better.any() or (previous is not None and (values - previous).sum() <= 0):
            yield sweep
            return
        if dynamics.states > DENSE_STATES:
            yield sweep
        chosen, previous = np.where(better, sweep.chosen, chosen), values


def fastest(dynamics: Dynamics, values: Floats, tally: Tally, in_place: bool) -> Iterator[Sweep]:
    """Sweep while that is quick, and finish by policy iteration if the model is small or the sweeps are slow."""
    is_small = dynamics.states <= DENSE_STATES
    if is_small:
        for sweep in islice(value_iteration(dynamics, values, tally), min(dynamics.states, _PATIENCE)):
            values = sweep.values
            if sweep.residual == 0:
                yield sweep
                return
    else:
        # The first policies are soon replaced, so they get the fewest sweeps.
        evaluations = (min(1 + improvement, 12) for improvement in range(1, _PATIENCE + 1))
        for sweep in modified_policy_iteration(dynamics, values, tally, evaluations, in_place):
            values = sweep.values
            yield sweep
    yield from policy_iteration(dynamics, values, tally)
