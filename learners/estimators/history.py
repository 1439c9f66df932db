"""Logged episodes with their states, and a policy to judge on them."""

from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from learners.arrays import Flags, Floats, Integers
from learners.chance import generator
from learners.estimators.decisions import offsets_of

FOLDS = 5
_BY_EPISODE = ("lengths", "terminated")
_BY_STEP = ("situation", "action", "reward", "discount", "probability")


@frozen(kw_only=True, eq=False)
class History:
    """Episodes laid end to end. Kernels index with these numbers unchecked."""

    lengths: Integers
    terminated: Flags
    cluster: Integers
    """By episode, from 0 with no gaps."""
    situation: Integers
    """By step, all that a policy may go by: a state with its legal actions."""
    action: Integers
    reward: Floats
    discount: Floats
    probability: Floats
    cells: Integers | None = None
    """Where states are vectors, each situation's group of similar ones."""

    @cached_property
    def offsets(self) -> Integers:
        return offsets_of(self.lengths)

    @cached_property
    def episode(self) -> Integers:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def number(self) -> Integers:
        """Each step's place in its episode."""
        return np.arange(len(self.action)) - self.offsets[self.episode]

    @property
    def clusters(self) -> int:
        return int(self.cluster.max()) + 1

    def rows_of(self, episodes: Integers) -> Integers:
        lengths = self.lengths[episodes]
        return np.repeat(self.offsets[episodes] - offsets_of(lengths)[:-1], lengths) + np.arange(lengths.sum())

    def take(self, episodes: Integers) -> "History":
        rows = self.rows_of(episodes)
        return evolve(
            self,
            **{name: getattr(self, name)[episodes] for name in _BY_EPISODE},
            **{name: getattr(self, name)[rows] for name in _BY_STEP},
            cluster=np.unique(self.cluster[episodes], return_inverse=True)[1],
        )

    def folds(self, seed: int) -> Integers:
        """Deal the clusters into folds of even size, and return each one's fold."""
        return generator(seed, "folds").permutation(self.clusters) % FOLDS


@frozen(eq=False)
class Target:
    """Chances by situation and action: one table for all episodes, or one for each fold, learned without that fold."""

    tables: tuple[Floats, ...]

    def table(self, fold: int) -> Floats:
        return self.tables[fold % len(self.tables)]
