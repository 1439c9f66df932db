"""What the temporal-difference rules share. Each says what the next state is worth; a horizon says how far to look."""

from learners.corrections import OffPolicy, OnPolicy
from learners.learner import Learner
from learners.machine import compiled
from learners.step import Step, bootstrap
from learners.values import Values


@compiled
class Rule(Learner):
    """A one-step learner as it stands, and the core of an n-step, λ or Monte Carlo one inside a horizon."""

    backs_up_tree = False
    """Whether a return of several steps keeps the values of the actions not taken, in place of weighing by ratios."""

    def __init__(self, values: Values, correction: OnPolicy) -> None:
        self.values, self.correction = values, correction
        self.on_policy = not isinstance(correction, OffPolicy)
        if isinstance(correction, OffPolicy) and not correction.policy.needs_action_values:
            self.target = correction.policy

    def next_value(self, step: Step) -> float:
        """Return what the step's next state is worth. It is never asked at termination."""
        raise NotImplementedError

    def ratio(self, step: Step) -> float:
        """Return the importance ratio of the step's own update, which also weighs what reaches earlier steps."""
        return 1.0

    def carry(self, step: Step) -> float:
        """Return any further factor on the part of this step's error that reaches earlier steps."""
        return 1.0

    def value_after(self, step: Step) -> float:
        return 0.0 if step.terminated else self.next_value(step)

    def on_step(self, step: Step) -> None:
        """value ← value + αρ[r + γ·next value − value]."""
        target, ratio = bootstrap(step, self.value_after(step)), self.ratio(step)
        self.values.move_toward(step, self.correction.of_target(ratio) * target, self.correction.of_step(ratio))


@compiled
class Wrapper(Learner):
    """A learner built round another, whose values and aims it shares."""

    def __init__(self, inner: Learner) -> None:
        self.values, self.target, self.on_policy = inner.values, inner.target, inner.on_policy
        self.looks_ahead = inner.looks_ahead
