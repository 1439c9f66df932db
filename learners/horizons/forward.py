"""Forward views: a step waits until the rewards that follow it are known.

At an episode's end, all waiting steps get their targets from the values as they then stand, and update in time order.
"""

import sys

import numpy as np

from learners.horizons.wide import narrow, times
from learners.machine import compiled
from learners.memory import Memory
from learners.rule import Rule, Wrapper
from learners.setup import Setup
from learners.space import Space
from learners.step import Step, bootstrap, ends

WHOLE_EPISODE = sys.maxsize


@compiled
class Backlog(Memory):
    """Waiting steps, each with its return and its importance ratio, which is a wide number."""

    def __init__(self, space: Space, rows: int) -> None:
        super().__init__(space, rows)
        self.returns, self.ratios, self.exponents = np.zeros(rows), np.zeros(rows), np.zeros(rows, np.int64)


@compiled
class NStep(Wrapper):
    """G = r₁ + γr₂ + … + γⁿ·(next value), weighed by the product of the ratios on the way (Watkins, 1989)."""

    def __init__(self, rule: Rule, setup: Setup, n: int) -> None:
        super().__init__(rule)
        self.rule, self.n = rule, n
        # The ring turns only once it holds n steps, so until then it can be enlarged in place.
        self.backlog = Backlog(setup.space, min(n, setup.longest))
        self.oldest, self.waiting = 0, 0

    def on_episode_start(self) -> None:
        self.oldest, self.waiting = 0, 0

    def on_step(self, step: Step) -> None:
        self.hold(step)
        if self.waiting == self.n and not ends(step):
            self.settle(1)

    def on_episode_end(self) -> None:
        if self.waiting:
            self.settle(self.waiting)

    def hold(self, step: Step) -> None:
        if self.waiting == len(self.backlog.returns):
            raise OverflowError("the episode is longer than the room that was left for it")
        self.backlog.put(self.row(self.waiting), step)
        self.waiting += 1

    def row(self, place: int) -> int:
        row, rows = self.oldest + place, len(self.backlog.returns)
        return row - rows if row >= rows else row

    def settle(self, count: int) -> None:
        """Update the oldest waiting steps, and let them go."""
        self.look_back()
        for place in range(count):
            self.update(self.backlog.get(self.row(place)), self.row(place))
        self.oldest, self.waiting = self.row(count), self.waiting - count

    def look_back(self) -> None:
        """Give each waiting step its return and ratio, from the newest to the oldest."""
        rule, backlog = self.rule, self.backlog
        total, ratio, exponent = rule.value_after(backlog.get(self.row(self.waiting - 1))), 1.0, 0
        for place in range(self.waiting - 1, -1, -1):
            row = self.row(place)
            step = backlog.get(row)
            total = bootstrap(step, total)
            ratio, exponent = times(ratio, exponent, rule.ratio(step))
            backlog.returns[row], backlog.ratios[row], backlog.exponents[row] = total, ratio, exponent
            ratio, exponent = times(ratio, exponent, rule.carry(step))

    def update(self, step: Step, row: int) -> None:
        backlog, correction = self.backlog, self.rule.correction
        total, ratio = backlog.returns[row], narrow(backlog.ratios[row], backlog.exponents[row])
        # A return of 0 stays 0, even under a ratio too large for a float.
        target = correction.of_target(ratio) * total if total else 0.0
        self.values.move_toward(step, target, correction.of_step(ratio))


@compiled
class LambdaReturn(NStep):
    """G = r + γ[next value + λc′(G′ − value′)]; for TD and SARSA, that is r + γ[(1 − λ)·next value + λG′]."""

    def __init__(self, rule: Rule, setup: Setup, lambda_: float, n: int = WHOLE_EPISODE) -> None:
        super().__init__(rule, setup, n)
        self.lambda_ = float(lambda_)

    def look_back(self) -> None:
        rule, backlog, surprise = self.rule, self.backlog, 0.0
        for place in range(self.waiting - 1, -1, -1):
            row = self.row(place)
            step = backlog.get(row)
            total, ratio = bootstrap(step, rule.value_after(step) + surprise), rule.ratio(step)
            backlog.returns[row], backlog.ratios[row], backlog.exponents[row] = total, ratio, 0
            error = rule.correction.of_target(ratio) * total - self.values.value(step.state, step.action)
            surprise = self.lambda_ * rule.correction.of_step(ratio) * rule.carry(step) * error
