"""Tile coding, and state aggregation, which is a single tiling."""

import math

import numpy as np

from learners.approximation.box import Bound, Bounded, per_axis
from learners.arrays import Floats, Integers
from learners.errors import BadKey
from learners.keys import Count
from learners.machine import Fixed, compiled, unsigned, whole
from learners.space import Space, read_only
from learners.step import State

MAX_TILINGS = 1024
MAX_TILES = 50_000_000


@compiled
class Tiles(Bounded):
    """Overlapping grids, each `tiles` across and shifted by odd multiples of a fraction of a tile (Albus, 1975)."""

    is_binary = True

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
        self.extents, self.slivers = read_only(extents), read_only(across * tilings)
        self.shifts = read_only(np.outer(2 * np.arange(len(across)) + 1, np.arange(tilings)) % tilings)

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        for tiling in range(self.active):
            indices[tiling], amounts[tiling] = tiling, 1.0
        for axis in range(self.box.dimension):
            slivers, extent = self.slivers[axis], self.extents[axis]
            sliver = min(whole(self.box.share(state, axis) * slivers), slivers - 1)
            for tiling in range(self.active):
                tile = unsigned(sliver + self.shifts[axis, tiling]) // unsigned(self.active)
                indices[tiling] = indices[tiling] * extent + whole(tile)

    def level(self) -> Floats:
        return np.full(self.size, 1.0 / self.active)

    def default_alpha(self) -> float:
        return 0.1 / self.active


def aggregation(space: Space, groups: Count | list[Count] = 10, low: Bound = None, high: Bound = None) -> Tiles:
    """Neighbouring states share one value, in `groups` equal groups along each axis."""
    per_axis("groups", groups, space.dimension or 1)
    return Tiles(space, 1, groups, low, high)
