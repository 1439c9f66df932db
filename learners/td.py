"""Temporal-difference prediction."""

from learners.corrections import Form, Target, correction_for
from learners.horizons import Trace, View, horizon
from learners.keys import Count, Fraction
from learners.learner import Learner
from learners.machine import compiled
from learners.rule import Rule
from learners.setup import Setup
from learners.step import Step, before


@compiled
class TD(Rule):
    """V(s) ← V(s) + αρ[r + γ·V(s′) − V(s)] (Sutton, 1988), where ρ = π(a|s) / b(a|s), or 1 on-policy."""

    def __init__(self, setup: Setup, target: Target = None, correction: Form = None) -> None:
        values = setup.state_values()
        super().__init__(values, correction_for(setup, values, target, correction))

    def next_value(self, step: Step) -> float:
        return self.values.value(step.next_state, 0)

    def ratio(self, step: Step) -> float:
        return self.correction.ratio(self.values, before(step), step.action, step.probability)


def td(
    setup: Setup,
    n: Count | None = None,
    lambda_: Fraction | None = None,
    view: View = None,
    trace: Trace = None,
    target: Target = None,
    correction: Form = None,
) -> Learner:
    """State values by TD(0), n-step TD or TD(λ), on-policy or off."""
    return horizon(TD(setup, target, correction), setup, n, lambda_, view, trace)
