"""Feature maps: a state as a few numbers among many."""

import math

import numpy as np

from learners.arrays import Floats, Integers
from learners.errors import BadKey
from learners.machine import Fixed, compiled
from learners.space import Space, read_only
from learners.step import State


@compiled
class Features:
    """Subclasses set `size` and `active`, write `encode`, and take the space and their own keys in `__init__`."""

    size: int
    """How many features there are."""
    active: int
    """The most that are not 0 in any one state."""
    is_binary = False
    """Whether every feature is 0 or 1, as replacing traces need."""
    is_all_ones = False
    """Whether every amount is 1, with no padding, so that sums need not multiply."""

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        """Fill in which `active` features the state has, and how much of each. Pad with amounts of 0."""
        raise NotImplementedError

    def clips(self, state: State) -> bool:
        """Tell whether the state lies outside what the features cover."""
        return False

    def level(self) -> Floats | None:
        """Return weights under which every state is worth 1, if there are any."""
        return None

    def default_alpha(self) -> float:
        return 0.1


@compiled
class OneHot(Features):
    """One feature for each discrete state: the table again."""

    is_binary = is_all_ones = True

    def __init__(self, space: Space) -> None:
        require_discrete(space, "one-hot")
        self.size, self.active = space.states, Fixed(1)

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        indices[0], amounts[0] = state, 1.0

    def level(self) -> Floats:
        return np.ones(self.size)


@compiled
class Raw(Features):
    """The state's own vector, followed by a constant 1 if `bias` is set."""

    def __init__(self, space: Space, bias: bool = False) -> None:
        if not space.dimension:
            raise BadKey("kind", '"raw" needs states that are vectors, and these are discrete. Try "one-hot".')
        self.size = self.active = space.dimension + bias
        self.bias = bias

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        for axis in range(self.active):
            indices[axis], amounts[axis] = axis, state[axis] if axis < len(state) else 1.0

    def level(self) -> Floats | None:
        return np.eye(1, self.size, self.size - 1)[0] if self.bias else None


@compiled
class Matrix(Features):
    """A row of numbers for each discrete state, kept without its zeros."""

    def __init__(self, matrix: Floats) -> None:
        self.size, self.active = matrix.shape[1], max(1, int(np.count_nonzero(matrix, axis=1).max()))
        self.is_binary = bool(np.isin(matrix, (0, 1)).all())
        self.indices = read_only(np.argsort(matrix == 0, axis=1, kind="stable")[:, : self.active].copy())
        self.amounts = read_only(np.take_along_axis(matrix, self.indices, axis=1).astype(np.float64, order="C"))

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        for term in range(self.active):
            indices[term], amounts[term] = self.indices[state, term], self.amounts[state, term]


@compiled
class Guarded(Features):
    """A plug-in whose answers are checked before a kernel indexes with them."""

    def __init__(self, inner: Features) -> None:
        counts = getattr(inner, "size", None), getattr(inner, "active", None)
        if not all(isinstance(count, int | np.integer) and count > 0 for count in counts):
            raise BadKey("kind", "a feature map sets self.size and self.active to whole numbers above 0.")
        self.inner, self.size, self.active, self.is_binary = inner, int(inner.size), int(inner.active), inner.is_binary

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        for term in range(self.active):
            indices[term], amounts[term] = 0, 0.0
        self.inner.encode(state, indices, amounts)
        for term in range(self.active):
            if not 0 <= indices[term] < self.size or not math.isfinite(amounts[term]):
                raise ValueError("the feature map gave an index outside its `size`, or an amount that is not finite")

    def clips(self, state: State) -> bool:
        return self.inner.clips(state)

    def level(self) -> Floats | None:
        return self.inner.level()

    def default_alpha(self) -> float:
        return self.inner.default_alpha()


def require_discrete(space: Space, kind: str) -> None:
    if space.dimension:
        raise BadKey("kind", f'"{kind}" needs discrete states, and these are vectors. Try "tiles".')
