"""Differential Q-learning, for work that never ends."""

from learners.errors import BadKey
from learners.keys import Positive
from learners.learner import Learner
from learners.machine import compiled
from learners.setup import Setup
from learners.step import Step


@compiled
class DifferentialQ(Learner):
    """The policy with the highest average reward per unit of time, with no discount."""

    def __init__(self, setup: Setup, eta: Positive = 0.1) -> None:
        if setup.space.timed_rewards and setup.gamma != 1:
            raise BadKey("gamma", "differential-q needs rewards that are not discounted. Set it to 1.")
        self.values, self.eta = setup.action_values(), float(eta)
        self.rate, self.steps, self.elapsed, self.terminations = 0.0, 0, 0.0, 0

    def on_step(self, step: Step) -> None:
        """δ = r − R̄τ + max Q(s′,·) − Q(s,a); Q(s,a) ← Q(s,a) + αδ; R̄ ← R̄ + ηαδ/τ̄ (Wan, Naik and Sutton, 2021).

        τ is the step's duration. Dividing by the mean so far, τ̄, makes η the same in any unit of time, and is safe
        for steps that take none.
        """
        values = self.values
        target = step.reward - self.rate * step.duration + (0.0 if step.terminated else values.best_next(step))
        error, alpha = target - values.value(step.state, step.action), values.step_size(step)
        values.move(step, target, alpha)
        self.steps, self.elapsed = self.steps + 1, self.elapsed + step.duration
        self.terminations += step.terminated
        if self.elapsed > 0.0:
            self.rate += self.eta * alpha * error * (self.steps / self.elapsed)
            values.ledger.check(self.rate)

    def notes(self) -> list[str]:
        if self.terminations:
            note = "Episodes terminated, so there is no long-run average for differential-q to find. Use q-learning."
        else:
            note = f"Its estimate of the best average reward is {self.rate:.4g} per unit of time."
        return [note, *self.values.notes()]
