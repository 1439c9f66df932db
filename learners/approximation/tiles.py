"""Tile coding, and state aggregation, which is a single tiling."""

import math

import numpy as np

from learners.approximation.box import Bound, Bounded, per_axis
from learners.arrays import Floats, Integers
from learners.errors import BadKey
from learners.keys import Count
from learners.machine import Fixed, compiled, unsigned, whole, window
from learners.space import Space, read_only
from learners.step import State

MAX_TILINGS = 256
MAX_TILES = 50_000_000


@compiled
class Tiles(Bounded):
    """Overlapping grids, each `tiles` across and shifted by odd multiples of a fraction of a tile (Albus, 1975)."""

    is_binary = is_all_ones = True

    def __init__(
        self, space: Space, tilings: Count = 8, tiles: Count | list[Count] = 8, low: Bound = None, high: Bound = None
    ) -> None:
        super().__init__(space, low, high)
        if tilings > MAX_TILINGS:
            raise BadKey("tilings", f"{tilings:,} is past the limit of {MAX_TILINGS:,}. Lower it.")
        across = per_axis("tiles", tiles, self.box.dimension).astype(np.int64)
        # A shifted grid needs one more tile to reach the far edge.
        extents = across + (tilings > 1)
        self.size, self.active = tilings * math.prod(extents.tolist()), Fixed(tilings)
        if self.size > MAX_TILES:
            raise BadKey("", f"these grids have more than the limit of {MAX_TILES:,} tiles. Use fewer along each axis.")
        strides = np.cumprod([1, *extents])
        self.slivers, self.strides = read_only(across * tilings), read_only(strides)
        self.firsts = read_only(np.arange(tilings) * strides[-1])
        # A tile is `tilings` slivers wide. By axis, sliver and tiling: what the shift adds to the tile's number.
        shifts = np.outer(2 * np.arange(len(across)) + 1, np.arange(tilings)) % tilings
        crosses = np.arange(tilings)[:, None] + shifts[:, None, :] >= tilings
        self.carries = read_only((crosses * strides[:-1, None, None]).ravel())

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        tilings = self.active
        for axis in range(self.box.dimension):
            sliver = unsigned(min(whole(self.box.share(state, axis) * self.slivers[axis]), self.slivers[axis] - 1))
            tile = whole(sliver // unsigned(tilings)) * self.strides[axis]
            carries = window(self.carries, (axis * tilings + whole(sliver % unsigned(tilings))) * tilings, tilings)
            for tiling in range(tilings):
                indices[tiling] = (indices[tiling] if axis else self.firsts[tiling]) + tile + carries[tiling]
        for tiling in range(tilings):
            amounts[tiling] = 1.0

    def level(self) -> Floats:
        return np.full(self.size, 1.0 / self.active)

    def default_alpha(self) -> float:
        return 0.1 / self.active


def aggregation(space: Space, groups: Count | list[Count] = 10, low: Bound = None, high: Bound = None) -> Tiles:
    """Neighbouring states share one value, in `groups` equal groups along each axis."""
    per_axis("groups", groups, space.dimension or 1)
    return Tiles(space, 1, groups, low, high)
