"""Whether each logged probability is the one that the stated policy gave the action."""

from collections.abc import Iterator

import numpy as np

from learners.learner import Learner
from learners.machine import compiled, unsigned
from learners.policies import Policy
from learners.step import Situation, Step, after, before, ends
from learners.steps import Steps
from learners.values import Values
from sim.engine.pupil import Pupil
from sim.engine.stand_ins import for_learner


class WrongProbability(Exception):
    """Its arguments are the episode, the step, the logged probability and the policy's."""


@compiled
def agrees(logged: float, chance: float, tolerance: float) -> bool:
    return logged > 0.0 and abs(logged - chance) <= tolerance


@compiled
class Referee(Learner):
    """Follows an acting learner, and asks its policy at the very moments at which the actions were drawn."""

    def __init__(self, learner: Learner, policy: Policy, sees_starts: bool, tolerance: float) -> None:
        self.learner, self.values, self.bootstraps = learner, learner.values, learner.bootstraps
        self.policy, self.chances = policy, np.zeros(learner.values.actions)
        self.draws_early, self.sees_starts, self.tolerance = bool(learner.looks_ahead), sees_starts, tolerance
        self.objects, self.episode, self.number, self.logged, self.chance = False, 0, 0, 0.0, 0.0

    def weigh(self, situation: Situation) -> None:
        chances = self.policy.weigh(self.values, situation)
        for action in range(self.values.actions):
            self.chances[action] = chances[action]

    def on_episode_start(self) -> None:
        self.learner.on_episode_start()

    def on_step(self, step: Step) -> None:
        if step.number == 0:
            self.weigh(before(step))
        chance = self.chances[unsigned(step.action)]
        if not agrees(step.probability, chance, self.tolerance) and (step.number > 0 or self.sees_starts):
            self.objects, self.episode, self.number = True, step.episode, step.number
            self.logged, self.chance = step.probability, chance
            # Stops the watching here, so that the updates before this step are judged first and none after it.
            self.values.ledger.check(np.nan)
            return
        if self.draws_early and not ends(step):
            self.weigh(after(step))
        self.learner.on_step(step)
        if not self.draws_early and not ends(step):
            self.weigh(after(step))

    def on_episode_end(self) -> None:
        if not self.objects:
            self.learner.on_episode_end()


class RefereedPupil(Pupil):
    """An acting learner, as it watches its own logged steps."""

    tolerance = 0.0

    def _start(self) -> None:
        super()._start()
        self._referees: dict[int, Referee] = {}

    def observer(self, lane: int) -> Learner:
        if lane not in self._referees:
            assert self.policy is not None
            # Where lanes share the values, the log does not say which updates came before an episode's first draw.
            learner, sees_starts = for_learner(self.lane(lane), self.space), len(self.space.lanes) < 2
            self._referees[lane] = Referee(learner, self.policy, sees_starts, self.tolerance)
        return self._referees[lane]

    def watch(self, steps: Steps, start: int, stop: int) -> Iterator[int]:
        yield from super().watch(steps, start, stop)
        for referee in self._referees.values() if self.ledger.diverged else ():
            if referee.objects:
                raise WrongProbability(referee.episode, referee.number, referee.logged, referee.chance)


def first_improbable(policy: Policy, values: Values, steps: Steps, tolerance: float) -> tuple[int, float]:
    """Return the first row whose probability is not a fixed policy's, and that policy's; or else −1."""
    for row in range(len(steps.end)):
        step = steps.get(row)
        chance = policy.weigh(values, before(step))[step.action]
        if not agrees(step.probability, chance, tolerance):
            return row, chance
    return -1, 0.0
