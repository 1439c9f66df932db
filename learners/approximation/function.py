"""A user's function from a state to its vector of features."""

from collections.abc import Callable, Sequence

import numpy as np

from learners.approximation.features import Features
from learners.arrays import Floats, Integers
from learners.errors import BadKey
from learners.machine import compiled, is_compiled
from learners.space import Space
from learners.step import State


def from_function(function: Callable[[State], Sequence[float]], space: Space) -> Features:
    """Return features that call the function, from machine code if it is marked @compiled."""
    some_state = tuple(np.clip(0.0, space.low, space.high).tolist()) if space.dimension else 0
    shape = np.shape(function(some_state))
    if len(shape) != 1 or not shape[0]:
        raise BadKey("kind", "a feature function takes a state and returns a list, tuple or array of numbers.")

    class Function(Features):
        is_exact = False

        def __init__(self) -> None:
            self.size = self.active = shape[0]

        def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
            vector = function(state)
            if len(vector) != self.size:
                raise ValueError("the feature function must return as many numbers for every state")
            for term in range(self.size):
                indices[term], amounts[term] = term, vector[term]

    return (compiled(Function) if is_compiled(function) else Function)()
