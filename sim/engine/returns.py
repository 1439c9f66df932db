"""The summary of a stream's returns, which does not depend on how they were cut into blocks."""

import math

import numpy as np

from learners.arrays import Floats
from sim.journal.records import RECENT


class Returns:
    def __init__(self) -> None:
        self.count, self.total, self.recent = 0, 0.0, np.zeros(0)

    def add(self, returns: Floats) -> None:
        if len(returns):
            self.count += len(returns)
            self.total = _in_order(np.concatenate(((self.total,), returns)))
            self.recent = np.concatenate((self.recent, returns[-RECENT:]))[-RECENT:]

    def mean(self) -> float | None:
        return _mean(self.total, self.count)

    def recent_mean(self) -> float | None:
        return _mean(_in_order(self.recent), len(self.recent)) if self.count else None


def _in_order(amounts: Floats) -> float:
    """Add from first to last. `sum` adds in pairs, which would round differently for each length of block."""
    return float(amounts.cumsum()[-1])


def _mean(total: float, count: int) -> float | None:
    return total / count if count and math.isfinite(total) else None
