"""Expected SARSA."""

from learners.corrections import Form, OwnPolicy, Target, correction_for, refuse
from learners.horizons import Trace, View, horizon
from learners.keys import Count, Fraction
from learners.learner import Learner
from learners.machine import compiled
from learners.rule import Rule
from learners.setup import Setup
from learners.step import Step, after, before


@compiled
class ExpectedSarsa(Rule):
    """Q(s,a) ← Q(s,a) + α[r + γ·Σ π(a′|s′)·Q(s′,a′) − Q(s,a)] (van Seijen and others, 2009)."""

    def __init__(self, setup: Setup, target: Target = None, correction: Form = None) -> None:
        values = setup.action_values()
        corrected = correction_for(setup, values, target, correction)
        super().__init__(values, OwnPolicy(setup.own_policy(values)) if target is None else corrected)
        self.on_policy = target is None and setup.acts

    def next_value(self, step: Step) -> float:
        return self.correction.expect(self.values, after(step))

    def carry(self, step: Step) -> float:
        # The value of an action does not depend on how likely it was, but the returns of earlier steps do.
        return self.correction.ratio(self.values, before(step), step.action, step.probability)


def expected_sarsa(
    setup: Setup,
    n: Count | None = None,
    lambda_: Fraction | None = None,
    view: View = None,
    trace: Trace = None,
    target: Target = None,
    correction: Form = None,
) -> Learner:
    """As SARSA, with the next action averaged out under the learner's policy or a target."""
    rule = ExpectedSarsa(setup, target, correction)
    if n in (None, 1):
        refuse({"correction": correction}, "Expected SARSA weighs its update by ratios only with n above 1. Remove it.")
        setup.needs_probabilities &= lambda_ is not None
    return horizon(rule, setup, n, lambda_, view, trace)
