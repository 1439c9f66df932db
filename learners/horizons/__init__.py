"""How far a rule looks before it trusts its own estimate: one step, n steps, or a blend of all by λ."""

from typing import Literal

from learners.approximation.linear import Linear
from learners.corrections import OffPolicy, refuse
from learners.errors import BadKey
from learners.horizons.backward import BackwardView, TrueOnline
from learners.horizons.deferred import DeferredTraces, Owed
from learners.horizons.forward import LambdaReturn, NStep
from learners.horizons.traces import Traces
from learners.learner import Learner
from learners.rule import Rule
from learners.setup import Setup

View = Literal["backward", "forward"] | None
Trace = Literal["accumulating", "replacing", "true-online"] | None


def horizon(rule: Rule, setup: Setup, n: int | None, lambda_: float | None, view: View, trace: Trace) -> Learner:
    """Return the learner that applies a rule over the horizon that these keys describe."""
    if lambda_ is None and n is None and rule.backs_up_tree:
        lambda_ = 1.0
    if lambda_ is None:
        refuse({"view": view, "trace": trace}, "this applies only with `lambda`. Set that, or remove this.")
        if n is None or n == 1:
            return rule
        return LambdaReturn(rule, setup, 1.0, n) if rule.backs_up_tree else NStep(rule, setup, n)
    refuse({"n": n}, "`n` and `lambda` are two ways to say how far to look ahead. Keep one.")
    if view == "forward":
        refuse({"trace": trace}, 'the forward view keeps no traces. Remove it, or set view = "backward".')
        return LambdaReturn(rule, setup, lambda_)
    return _backward(rule, setup, lambda_, trace)


def _backward(rule: Rule, setup: Setup, lambda_: float, trace: Trace) -> Learner:
    if trace == "true-online" and isinstance(rule.correction, OffPolicy):
        raise BadKey("trace", 'true-online traces make no correction for a `target`. Use "accumulating".')
    if trace == "true-online" and not rule.values.is_linear:
        raise BadKey("trace", 'true-online traces hold for tables and linear features only. Use "accumulating".')
    if trace == "replacing" and not rule.values.is_binary:
        raise BadKey("trace", 'replacing traces need features that are 0 or 1, as tiles are. Use "accumulating".')
    traces: Traces
    # Deferring pays where a step touches many weights, and needs the values to have only one set of traces.
    if lambda_ and isinstance(rule.values, Linear) and rule.values.features.active > 1 and not setup.space.lanes:
        traces = DeferredTraces(rule.values, trace == "replacing")
        rule.values = Owed(rule.values, traces)
    else:
        traces = Traces(rule.values, trace == "replacing")
    return (TrueOnline if trace == "true-online" else BackwardView)(rule, lambda_, traces)
