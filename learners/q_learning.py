"""Q-learning."""

from learners.learner import Learner
from learners.machine import compiled
from learners.step import Step, bootstrap


@compiled
class QLearning(Learner):
    def on_step(self, step: Step) -> None:
        """Q(s,a) ← Q(s,a) + α[r + γ·max Q(s′,·) − Q(s,a)] (Watkins, 1989)."""
        target = bootstrap(step, self.values.best_next(step))
        self.values.move_toward(step, target)
