"""Resamples, each told by how many copies of every cluster it holds, and the intervals that they give."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from learners.arrays import Floats
from learners.chance import Random
from learners.machine import bind, unsigned, whole

ROUNDING = 1e-11
"""Relative differences below this are the arithmetic's, and not the data's."""
_BLOCK_CELLS = 2**16


@frozen
class Interval:
    """An estimate and its 95% interval. With a single cluster there is nothing to resample, and no bounds."""

    value: float
    low: float | None = None
    high: float | None = None

    def widened(self, factor: float) -> "Interval":
        if self.low is None or self.high is None:
            return self
        return Interval(self.value, *(self.value + factor * (end - self.value) for end in (self.low, self.high)))


def percentile_interval(value: float, resampled: Floats) -> Interval:
    """Resamples in which the estimate is undefined are left out."""
    defined = resampled[np.isfinite(resampled)]
    if not len(defined):
        return Interval(value)
    low, high = np.percentile(defined, [2.5, 97.5]).tolist()
    is_constant = max(abs(low - value), abs(high - value)) <= ROUNDING * abs(value)
    return Interval(value, value, value) if is_constant else Interval(value, low, high)


def _draw(random: Random, block: Floats) -> None:
    clusters = block.shape[1]
    for copies in block:
        copies[:] = 0.0
        for _ in range(clusters):
            copies[unsigned(whole(random.uniform() * clusters))] += 1.0


def resamples_of(clusters: int, count: int, seed: int) -> Iterator[Floats]:
    """Yield blocks with a row for each resample. They share one buffer, small enough to stay in the cache."""
    block = np.empty((max(1, _BLOCK_CELLS // clusters), clusters))
    draw = bind(_draw, Random(seed, "bootstrap"), like=(block,))
    for first in range(0, count, len(block)):
        rows = block[: count - first]
        draw(rows)
        yield rows
