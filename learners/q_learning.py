"""Q-learning."""

from learners.corrections import OnPolicy
from learners.horizons import Trace, View, horizon
from learners.keys import Fraction
from learners.learner import Learner
from learners.machine import compiled
from learners.rule import Rule
from learners.setup import Setup
from learners.step import Step, before, bootstrap


@compiled
class QLearning(Rule):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup.action_values(), OnPolicy())
        self.on_policy = False

    def on_step(self, step: Step) -> None:
        """Q(s,a) ← Q(s,a) + α[r + γ·max Q(s′,·) − Q(s,a)] (Watkins, 1989)."""
        self.values.move_toward(step, bootstrap(step, self.next_value(step)))

    def next_value(self, step: Step) -> float:
        return self.values.best_next(step)

    def carry(self, step: Step) -> float:
        """Watkins's Q(λ): what follows an action that is not greedy says nothing of the greedy policy."""
        return 1.0 if self.values.value(step.state, step.action) == self.values.best(before(step)) else 0.0


def q_learning(setup: Setup, lambda_: Fraction | None = None, view: View = None, trace: Trace = None) -> Learner:
    """The best policy's action values, whoever acts: Q-learning, or Watkins's Q(λ)."""
    return horizon(QLearning(setup), setup, None, lambda_, view, trace)
