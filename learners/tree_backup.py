"""Off-policy returns of several steps whose weights never exceed 1."""

from learners.corrections import OffPolicy, Target
from learners.horizons import Trace, View, horizon
from learners.keys import Count, Fraction
from learners.learner import Learner
from learners.machine import compiled
from learners.rule import Rule
from learners.setup import Setup
from learners.step import Step, after, before


@compiled
class TreeBackup(Rule):
    """G = r + γ[Σ π(·|s′)·Q(s′,·) + λ·c′·(G′ − Q(s′,a′))], with c = π(a|s) (Precup, Sutton and Singh, 2000)."""

    backs_up_tree = True

    def __init__(self, setup: Setup, target: Target) -> None:
        values = setup.action_values()
        super().__init__(values, OffPolicy(setup.policy("target", target or "greedy", values)))

    def next_value(self, step: Step) -> float:
        return self.correction.expect(self.values, after(step))

    def carry(self, step: Step) -> float:
        return self.correction.ratio(self.values, before(step), step.action, 1.0)


@compiled
class Retrace(TreeBackup):
    """The same return with c = min(1, ρ), which cuts less when the policies are close (Munos and others, 2016)."""

    def carry(self, step: Step) -> float:
        return min(1.0, self.correction.ratio(self.values, before(step), step.action, step.probability))


def tree_backup(
    setup: Setup,
    n: Count | None = None,
    lambda_: Fraction | None = None,
    view: View = None,
    trace: Trace = None,
    target: Target = "greedy",
) -> Learner:
    """A target's action values over several steps, with no need of the behaviour's probabilities."""
    return horizon(TreeBackup(setup, target), setup, n, lambda_, view, trace)


def retrace(
    setup: Setup,
    n: Count | None = None,
    lambda_: Fraction | None = None,
    view: View = None,
    trace: Trace = None,
    target: Target = "greedy",
) -> Learner:
    """A target's action values over several steps, with importance ratios capped at 1."""
    setup.needs_probabilities = True
    return horizon(Retrace(setup, target), setup, n, lambda_, view, trace)
