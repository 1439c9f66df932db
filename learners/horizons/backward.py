"""The backward view of λ: each error at once changes every value that has a trace.

A trace holds the step size of the visit that made it. With a constant α that changes nothing; with a schedule it
keeps this view equal to the forward one, and keeps a rare state's large α from upsetting its well-known predecessors.
"""

from learners.horizons.traces import Traces
from learners.machine import compiled
from learners.rule import Rule, Wrapper
from learners.step import Step, bootstrap


@compiled
class BackwardView(Wrapper):
    def __init__(self, rule: Rule, lambda_: float, traces: Traces) -> None:
        super().__init__(rule)
        self.rule, self.lambda_, self.traces = rule, float(lambda_), traces
        self.decay = 0.0

    def on_episode_start(self) -> None:
        self.decay = 0.0

    def on_step(self, step: Step) -> None:
        """z ← ρ(γλc·z + α∇value), then w ← w + δz (Sutton, 1988). γ is the discount of the step before."""
        rule, values = self.rule, self.values
        ratio = rule.ratio(step)
        weight, scale = rule.correction.of_step(ratio), rule.correction.of_target(ratio)
        target = scale * bootstrap(step, rule.value_after(step))
        self.traces.fade(values, self.decay * weight * rule.carry(step))
        old, alpha = values.value(step.state, step.action), values.step_size(step) * weight
        self.traces.mark(values, step.state, step.action, alpha)
        self.traces.credit(values, target - old)
        self.decay = step.discount * self.lambda_ * scale
        values.ledger.enter(step, old, target, target - old, alpha, values.value(step.state, step.action))


@compiled
class TrueOnline(BackwardView):
    """Dutch traces, which equal the online λ-return algorithm exactly (van Seijen and Sutton, 2014)."""

    def __init__(self, rule: Rule, lambda_: float, traces: Traces) -> None:
        super().__init__(rule, lambda_, traces)
        self.foreseen = 0.0

    def on_step(self, step: Step) -> None:
        """z ← γλz + α(1 − γλ·z·x)x, then w ← w + (δ + V − V_old)z − α(V − V_old)x."""
        rule, values, traces = self.rule, self.values, self.traces
        next_value, decay = rule.value_after(step), self.decay * rule.carry(step)
        target, old, alpha = bootstrap(step, next_value), values.value(step.state, step.action), values.step_size(step)
        # With no trace left the two terms in V_old cancel, and leaving them out spares their rounding.
        drift = old - self.foreseen if decay else 0.0
        traces.fade(values, decay)
        traces.mark(values, step.state, step.action, alpha * (1.0 - traces.overlap(values, step.state, step.action)))
        traces.credit(values, target - old + drift)
        values.shift(step.state, step.action, -alpha * drift)
        self.decay, self.foreseen = step.discount * self.lambda_, next_value
        values.ledger.enter(step, old, target, target - old, alpha, values.value(step.state, step.action))
