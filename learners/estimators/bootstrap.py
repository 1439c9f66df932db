"""Resamples, each told by how many copies of every cluster it holds, and the intervals that they give."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from learners.arrays import Floats
from learners.chance import Random
from learners.machine import bind, unsigned, whole

ROUNDING = 1e-11
"""Relative differences below this are the arithmetic's, and not the data's."""
_BLOCK_CELLS = 160_000


@frozen
class Interval:
    """An estimate and its 95% interval. With a single cluster there is nothing to resample, and no bounds."""

    value: float
    low: float | None = None
    high: float | None = None

    def widened(self, factor: float, margin: float = 0.0) -> "Interval":
        if self.low is None or self.high is None:
            return self
        low, high = (end + (factor - 1) * (end - self.value) for end in (self.low, self.high))
        return Interval(self.value, low - margin, high + margin)


def percentile_interval(value: float, resampled: Floats) -> Interval:
    """Resamples in which the estimate is undefined are left out."""
    defined = resampled[np.isfinite(resampled)]
    if not len(defined):
        return Interval(value)
    low, high = np.percentile(defined, [2.5, 97.5]).tolist()
    is_constant = max(abs(low - value), abs(high - value)) <= ROUNDING * abs(value)
    return Interval(value, value, value) if is_constant else Interval(value, low, high)


def _draw(random: Random, block: Floats) -> None:
    clusters, size = block.shape[1], float(block.shape[1])
    for row in range(len(block)):
        copies = block[row]
        for cluster in range(clusters):
            copies[unsigned(cluster)] = 0.0
        # One draw serves twice: where it falls within its cluster's share is as uniform as the draw itself.
        for _ in range(clusters // 2):
            place = random.uniform() * size
            copies[unsigned(whole(place))] += 1.0
            copies[unsigned(whole((place - whole(place)) * size))] += 1.0
        if clusters % 2:
            copies[whole(random.uniform() * size)] += 1.0


def resamples_of(clusters: int, count: int, seed: int) -> Iterator[Floats]:
    """Yield blocks with a row for each resample. They share one buffer, small enough to stay in the cache."""
    block = np.empty((max(1, min(count, _BLOCK_CELLS // clusters)), clusters))
    draw = bind(_draw, Random(seed, "bootstrap"), like=(block,))
    for first in range(0, count, len(block)):
        rows = block[: count - first]
        draw(rows)
        yield rows
