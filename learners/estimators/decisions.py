"""Logged decisions as arrays, checked."""

import numpy as np
from numpy.typing import ArrayLike

from learners.arrays import Flags, Floats, Integers
from learners.errors import BadInput
from learners.machine import compiled


def offsets_of(lengths: Integers) -> Integers:
    """Return where each episode starts, and then where the last one stops."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


@compiled
class Decisions:
    """Episodes of any `lengths`, laid end to end. The others give a number for each step, or one for all.

    `behaviour` and `target` are each policy's probability of the logged action. `q` is Q̂ of that action and `v` is
    Σ target·Q̂ over all actions, for the doubly robust estimators. Episodes of one `cluster` are resampled together.
    """

    def __init__(
        self,
        lengths: ArrayLike,
        *,
        reward: ArrayLike,
        behaviour: ArrayLike,
        target: ArrayLike,
        discount: ArrayLike,
        q: ArrayLike = 0.0,
        v: ArrayLike = 0.0,
        cluster: ArrayLike | None = None,
    ) -> None:
        counts = np.asarray(lengths)
        if counts.ndim != 1 or not len(counts) or counts.dtype.kind not in "iu" or counts.min() < 1:
            raise BadInput("lengths: give each episode's number of steps, which is a whole number from 1.")
        self.offsets, self.episodes, self.longest = offsets_of(counts), len(counts), int(counts.max())
        self.reward, self.q, self.v = self._column("reward", reward), self._column("q", q), self._column("v", v)
        self.discount = self._share("discount", discount)
        chances = self._share("behaviour", behaviour)
        self._require("behaviour", chances, chances > 0, "so the logged action could not have been chosen")
        self.ratio = self._share("target", target) / chances
        groups = np.arange(self.episodes) if cluster is None else np.unique(cluster, return_inverse=True)[1]
        if groups.shape != counts.shape:
            raise BadInput(f"cluster: give one for each of the {self.episodes:,} episodes.")
        self.cluster, self.clusters = groups, int(groups.max()) + 1

    def _column(self, name: str, given: ArrayLike) -> Floats:
        numbers, steps = np.asarray(given, float), int(self.offsets[-1])
        if numbers.ndim and numbers.size != steps:
            raise BadInput(f"{name}: there are {numbers.size:,} numbers for {steps:,} steps. Give one for each.")
        column = numbers.ravel() if numbers.ndim else np.full(steps, numbers)
        self._require(name, column, np.isfinite(column), "which is not a finite number")
        return column

    def _share(self, name: str, given: ArrayLike) -> Floats:
        column = self._column(name, given)
        self._require(name, column, (column >= 0) & (column <= 1), "which is not between 0 and 1")
        return column

    def _require(self, name: str, column: Floats, is_sound: Flags, problem: str) -> None:
        if not is_sound.all():
            row = int(np.argmin(is_sound))
            raise BadInput(f"{name}[{row}] is {column[row]:g}, {problem}. Correct that row.")
