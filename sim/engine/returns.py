"""The summary of a stream's returns, which does not depend on how they were cut into blocks."""

import math

import numpy as np

from learners.arrays import Floats
from learners.machine import kernel
from sim.journal.records import RECENT

_NONE = np.zeros(0)


class Returns:
    def __init__(self) -> None:
        self.count, self.total, self.recent = 0, 0.0, _NONE

    def add(self, returns: Floats) -> None:
        if len(returns):
            self.count += len(returns)
            self.total = _added_in_order(self.total, returns)
            latest = returns[-RECENT:].copy()
            self.recent = np.concatenate((self.recent, latest))[-RECENT:] if self.count > len(returns) else latest

    def mean(self) -> float | None:
        return _mean(self.total, self.count)

    def recent_mean(self) -> float | None:
        return self.mean() if self.count <= RECENT else _mean(_added_in_order(0.0, self.recent), RECENT)


@kernel
def _added_in_order(total: float, amounts: Floats) -> float:
    """NumPy adds in pairs, which would round differently for each length of block."""
    for amount in amounts:
        total += amount
    return total


def _mean(total: float, count: int) -> float | None:
    return total / count if count and math.isfinite(total) else None
