"""TD with gradient correction."""

from learners.corrections import Target
from learners.errors import BadKey
from learners.machine import compiled
from learners.schedules import Scheduled, schedule
from learners.setup import Setup
from learners.step import Step, before, bootstrap
from learners.td import TD


@compiled
class TDC(TD):
    """Linear state values that stay stable off-policy, where TD can diverge."""

    def __init__(self, setup: Setup, target: Target = None, beta: Scheduled = 0.05) -> None:
        super().__init__(setup, target)
        if not self.values.is_linear:
            raise BadKey("features", "TDC's correction holds for linear values only. Use linear features, or td.")
        self.expected_error, self.beta = setup.state_values(), schedule("beta", beta)
        self.expected_error.weights[:] = 0.0

    def on_step(self, step: Step) -> None:
        """w ← w + αρ(δx − γ(v·x)x′) and v ← v + βρ(δ − v·x)x (Sutton and others, 2009)."""
        values, ratio = self.values, self.ratio(step)
        target, old = bootstrap(step, self.value_after(step)), values.value(step.state, 0)
        error, expected = target - old, self.expected_error.value(step.state, 0)
        beta = self.beta.at(values.visits_of(step.state, 0), before(step)) * ratio
        alpha = values.step_size(step) * ratio
        self.expected_error.shift(step.state, 0, beta * (error - expected))
        values.shift(step.state, 0, alpha * error)
        if not step.terminated:
            values.shift(step.next_state, 0, -alpha * step.discount * expected)
            values.ledger.check(values.value(step.next_state, 0))
        values.ledger.enter(step, old, target, error, alpha, values.value(step.state, 0))
