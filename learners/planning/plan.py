"""Solving a model, or evaluating a policy in it."""

from functools import cached_property

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from learners.arrays import Floats
from learners.errors import BadInput, BadKey, Failure
from learners.keys import Count, Positive, conform
from learners.model import Model
from learners.planning.dynamics import Dynamics, choosable
from learners.planning.methods import MOST_SWEEPS, Tally
from learners.planning.operators import action_values, dynamics_of, policy_shares, state_values
from learners.planning.reduction import Endless, trap
from learners.planning.returns import expected, never_ends
from learners.planning.solver import EVALUATIONS, OPTIMAL_ONLY, TOLERANCE, Method, Solver
from learners.planning.ties import optimal_choices
from learners.space import read_only


@frozen(kw_only=True, eq=False)
class Plan:
    """The optimal values of a model, or those of one policy, with no time limit."""

    model: Model
    gamma: float
    method: Method
    values: Floats
    """By state. At γ=1, a state that cannot escape endless losses is worth −∞."""
    error_bound: float
    """No value is further than this from the true one."""
    residuals: Floats
    """The largest change that each sweep made."""
    evaluated: Floats | None = None
    """The policy whose values these are; None if they are the optimal ones."""

    @property
    def start_value(self) -> float:
        return expected(self.model.start, self.values)

    @cached_property
    def action_values(self) -> Floats:
        """By state and action; −∞ where illegal."""
        return read_only(action_values(self.model, self.values, self.gamma))

    @cached_property
    def policy(self) -> Floats:
        """The policy evaluated, or else an optimal one in which tied actions share the probability."""
        table = self.evaluated
        if table is None:
            table, dynamics = np.zeros(self.model.shape), Dynamics.of(self.model, self.gamma)
            table[choosable(self.model)] = optimal_choices(dynamics, self.values, self.error_bound)
        return read_only(table / table.sum(axis=1, keepdims=True) * self.model.legal())


def plan(
    model: Model,
    gamma: float,
    policy: ArrayLike | None = None,
    *,
    method: Method = "auto",
    tolerance: float | None = None,
    max_sweeps: int = MOST_SWEEPS,
    evaluations: int = EVALUATIONS,
    initial: ArrayLike | None = None,
) -> Plan:
    """Return the optimal values, or those of `policy`. Policy iteration takes `policy` as the one to start from.

    With no `tolerance`, the aim is 10⁻⁶, or as near as floating point comes. `evaluations` is the number of sweeps
    between improvements in modified policy iteration. Raises BadInput where γ=1 leaves the start with no finite value,
    and Failure on running out of sweeps.
    """
    solver = Solver(
        _checked_method(method, policy),
        TOLERANCE if tolerance is None else conform("tolerance", tolerance, Positive),
        min(conform("evaluations", evaluations, Count), conform("max_sweeps", max_sweeps, Count), MOST_SWEEPS),
        Tally(int(max_sweeps)),
    )
    if method == "policy-iteration" and policy is not None:
        initial, policy = _first_evaluation(dynamics_of(model, gamma, policy)), None
    first = None if initial is None else state_values(model, initial)
    if first is not None and not np.isfinite(first).all():
        raise BadKey("initial", "the values to start from must be finite.")
    values, error = _solved(model, dynamics_of(model, gamma, policy), solver, first, is_policy=policy is not None)
    if not np.isfinite(error):
        raise Failure("Good policies can take too long for floating point to bound their values. Lower gamma a little.")
    if tolerance is not None and error > tolerance:
        raise Failure(f"Floating point can bound these values only to {error:.3g}. Raise tolerance, or lower gamma.")
    return Plan(
        model=model,
        gamma=float(gamma),
        method=method,
        values=read_only(values),
        error_bound=error,
        residuals=read_only(np.array(solver.tally.residuals)),
        evaluated=None if policy is None else read_only(policy_shares(model, policy)),
    )


def _checked_method(method: Method, policy: ArrayLike | None) -> Method:
    conform("method", method, Method)
    if method == "policy-evaluation" and policy is None:
        raise BadKey("policy", 'policy evaluation needs a policy. Give one, such as "uniform".')
    if method in OPTIMAL_ONLY and policy is not None:
        raise BadKey("policy", f'{method} would ignore it. Remove it, or use the method "policy-evaluation".')
    return method


def _first_evaluation(chain: Dynamics) -> Floats:
    """Return the values of the policy that policy iteration starts from, with a low number for any that is −∞."""
    try:
        values = Solver().solve(chain).values
    except Endless:
        return np.zeros(chain.states)
    return np.maximum(values, values.min(initial=0, where=np.isfinite(values)))


def _solved(
    model: Model, dynamics: Dynamics, solver: Solver, initial: Floats | None, is_policy: bool
) -> tuple[Floats, float]:
    mend = "Set gamma below 1, or change the " + ("policy there." if is_policy else "environment there.")
    try:
        values, error = solver.solve(dynamics, initial)
    except Endless as endless:
        raise BadInput(
            f'at gamma = 1, an episode can pass through state "{model.space.label(endless.state)}" for ever, '
            f"collecting rewards that have no finite sum. {mend}"
        ) from None
    if dynamics.gamma == 1 and (lost := (model.start > 0) & (values == -np.inf)).any():
        raise BadInput(
            f"under {'this' if is_policy else 'every'} policy, {never_ends(model, trap(dynamics, int(lost.argmax())))}"
            f", so at gamma = 1 the start has no finite value. {mend}"
        )
    return values, error
