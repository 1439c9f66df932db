"""States as points between bounds, for the features that divide up space."""

import numpy as np

from learners.approximation.features import Features
from learners.arrays import Floats
from learners.errors import BadKey
from learners.machine import Fixed, compiled
from learners.space import Space, read_only
from learners.step import State

Bound = float | list[float] | None


@compiled
class Box:
    def __init__(self, low: Floats, high: Floats) -> None:
        self.low, self.high, self.scale = read_only(low), read_only(high), read_only(1.0 / (high - low))
        self.dimension = Fixed(len(low))

    def coordinate(self, state: State, axis: int) -> float:
        return state[axis]

    def share(self, state: State, axis: int) -> float:
        """Return how far along an axis the state lies, clipped to run from 0 to 1."""
        share = (self.coordinate(state, axis) - self.low[axis]) * self.scale[axis]
        return min(share, 1.0) if share > 0.0 else 0.0

    def clips(self, state: State) -> bool:
        outside = False
        for axis in range(self.dimension):
            outside |= not self.low[axis] <= self.coordinate(state, axis) <= self.high[axis]
        return outside


@compiled
class Line(Box):
    """Discrete states in the order of their numbers."""

    def coordinate(self, state: State, axis: int) -> float:
        return float(state)


@compiled
class Bounded(Features):
    """Features of a state's place in a box, which is the space's own unless `low` and `high` say otherwise."""

    def __init__(self, space: Space, low: Bound, high: Bound) -> None:
        # Half a state of margin gives each discrete state an equal stretch of the line.
        own_low, own_high = (space.low, space.high) if space.dimension else ((-0.5,), (space.states - 0.5,))
        lows, highs = _bound("low", low, own_low), _bound("high", high, own_high)
        if (lows >= highs).any():
            raise BadKey("high", f"{highs.tolist()} must be above the low bounds, {lows.tolist()}. Raise it.")
        self.box = (Box if space.dimension else Line)(lows, highs)

    def clips(self, state: State) -> bool:
        return self.box.clips(state)


def per_axis(key: str, setting: float | list[float] | list[int], dimension: int) -> Floats:
    if isinstance(setting, list) and len(setting) != dimension:
        raise BadKey(key, f"it lists {len(setting)} numbers, and a state has {dimension}. Give one for each.")
    return np.full(dimension, setting, np.float64)


def _bound(key: str, setting: Bound, own: tuple[float, ...]) -> Floats:
    bounds = per_axis(key, list(own) if setting is None else setting, len(own))
    # Some environments write "no bound" as the largest 32-bit float.
    if not (abs(bounds) < np.finfo(np.float32).max).all():
        raise BadKey(key, f"the states' bounds, {bounds.tolist()}, are not all finite. Set it to a list of numbers.")
    return bounds
