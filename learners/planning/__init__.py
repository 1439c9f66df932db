"""Dynamic programming on a known model: exact values, with a bound on their error."""

from learners.planning.operators import action_values, bellman_expectation, bellman_optimality, uniform_policy
from learners.planning.plan import Plan, plan
from learners.planning.returns import StartValue, live_states, start_value, values_within
from learners.planning.solver import Method

__all__ = [
    "Method",
    "Plan",
    "StartValue",
    "action_values",
    "bellman_expectation",
    "bellman_optimality",
    "live_states",
    "plan",
    "start_value",
    "uniform_policy",
    "values_within",
]
