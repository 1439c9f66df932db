"""The Fourier basis."""

import itertools
import math

import numpy as np

from learners.approximation.box import Bound, Bounded
from learners.arrays import Floats, Integers
from learners.errors import BadKey
from learners.keys import Count
from learners.machine import compiled
from learners.space import Space, read_only
from learners.step import State

MAX_WAVES = 100_000


@compiled
class Fourier(Bounded):
    """cos(π·c·s) for every vector c of whole numbers up to `order` (Konidaris, Osentoski and Thomas, 2011)."""

    is_exact = False

    def __init__(self, space: Space, order: Count = 3, low: Bound = None, high: Bound = None) -> None:
        super().__init__(space, low, high)
        self.size = self.active = (order + 1) ** self.box.dimension
        if self.size > MAX_WAVES:
            raise BadKey("order", f"this makes more than the limit of {MAX_WAVES:,} features. Lower it.")
        self.waves = read_only(math.pi * np.array([*itertools.product(range(order + 1), repeat=self.box.dimension)]))

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        for wave in range(self.active):
            phase = 0.0
            for axis in range(self.box.dimension):
                phase += self.waves[wave, axis] * self.box.share(state, axis)
            indices[wave], amounts[wave] = wave, math.cos(phase)

    def level(self) -> Floats:
        return np.eye(1, self.size)[0]

    def default_alpha(self) -> float:
        return 0.1 / self.active
