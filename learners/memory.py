"""Steps that a learner keeps for later."""

from typing import Self

import numpy as np
from attrs import evolve

from learners.machine import compiled
from learners.space import Space
from learners.step import Legal, Step, with_legal
from learners.steps import Steps


@compiled
class NoMasks:
    def get(self, row: int) -> Legal:
        return None

    def put(self, row: int, legal: Legal) -> None:
        pass


@compiled
class Masks(NoMasks):
    def __init__(self, rows: int, actions: int) -> None:
        self.penalties = np.zeros((rows, actions))

    def get(self, row: int) -> Legal:
        return self.penalties[row]

    def put(self, row: int, legal: Legal) -> None:
        for action in range(self.penalties.shape[1]):
            self.penalties[row, action] = legal[action]  # type: ignore[index]


@compiled
class Memory:
    """Room for `rows` whole steps. A row is only ever read after it was written, so a new trial need not clear it."""

    def __init__(self, space: Space, rows: int) -> None:
        self.steps = Steps.blank(evolve(space, legal_sets=None, timed_rewards=False, lanes=(), files=()), rows)
        varies = space.legal_sets is not None
        self.legal, self.next_legal = (Masks(rows, len(space.actions)) if varies else NoMasks() for _ in range(2))

    def get(self, row: int) -> Step:
        return with_legal(self.steps.get(row), self.legal.get(row), self.next_legal.get(row))

    def put(self, row: int, step: Step) -> None:
        self.steps.put(row, step)
        self.legal.put(row, step.legal)
        self.next_legal.put(row, step.next_legal)


@compiled
class Shared:
    """A part that decision makers with one learner have in common, as they do its values. The rest is copied."""

    def __deepcopy__(self, memo: object) -> Self:
        return self
