"""Handing recorded steps to a learner, as the three events that it would have had live."""

from learners.learner import Learner
from learners.machine import compiled, unsigned
from learners.memory import Memory
from learners.space import Space
from learners.step import UNDRAWN, Step, as_terminal, ends, followed_by
from learners.steps import BLIND, Steps


def watch(learner: Learner, steps: Steps, start: int, stop: int) -> int:
    """Deliver rows until `stop`, a full ledger or divergence, and return the first row not delivered."""
    ledger = learner.values.ledger
    for row in range(start, stop):
        step = steps.get(row)
        if step.number == 0:
            learner.on_episode_start()
        if not steps.end[unsigned(row)] & BLIND:
            learner.on_step(step)
        elif not learner.bootstraps:
            learner.on_step(as_terminal(step))
        if ends(step):
            learner.on_episode_end()
        if ledger.diverged or ledger.is_full():
            return row + 1
    return stop


@compiled
class Patient(Learner):
    """Holds back each step whose next action was not drawn, until the following step shows what it was."""

    def __init__(self, learner: Learner, space: Space) -> None:
        self.learner, self.values, self.bootstraps = learner, learner.values, learner.bootstraps
        self.held, self.is_holding = Memory(space, 1), False

    def on_episode_start(self) -> None:
        self.is_holding = False
        self.learner.on_episode_start()

    def on_step(self, step: Step) -> None:
        if self.is_holding:
            self.is_holding = False
            self.learner.on_step(followed_by(self.held.get(0), step.action))
        if step.next_action == UNDRAWN and not ends(step):
            self.held.put(0, step)
            self.is_holding = True
        else:
            self.learner.on_step(step)

    def on_episode_end(self) -> None:
        if self.is_holding:
            self.is_holding = False
            self.learner.on_step(self.held.get(0))
        self.learner.on_episode_end()
