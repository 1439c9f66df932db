"""A compiled stand-in for a plain Python feature map, so that only the map itself runs as Python."""

import numpy as np

from learners.approximation.features import Features, Guarded
from learners.arrays import Floats, Integers
from learners.machine import Callback, call_back, compiled, is_compiled
from learners.step import State


@compiled
class PythonFeatures(Features):
    is_exact = False

    def __init__(self, inner: Features) -> None:
        self.size, self.active, self.is_binary = inner.size, inner.active, inner.is_binary
        indices, amounts = self.indices, self.amounts = np.zeros(self.active, np.int64), np.zeros(self.active)
        self.encoder = Callback(lambda state: inner.encode(state, indices, amounts))
        self.clipper, self.leveller, self.alpha = Callback(inner.clips), inner.level, inner.default_alpha()

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        for term in range(self.active):
            self.indices[term], self.amounts[term] = 0, 0.0
        call_back(self.encoder, (state,), None)
        for term in range(self.active):
            indices[term], amounts[term] = self.indices[term], self.amounts[term]

    def clips(self, state: State) -> bool:
        return call_back(self.clipper, (state,), False)

    def level(self) -> Floats | None:
        return self.leveller()

    def default_alpha(self) -> float:
        return self.alpha


def guarded(features: Features) -> Features:
    """Return a plug-in's features as kernels can safely use them."""
    checked = Guarded(features)
    return checked if is_compiled(features) else Guarded(PythonFeatures(features))
