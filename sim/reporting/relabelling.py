"""Arrays moved between spaces by label. A model numbers its states as it meets them, so trials seldom agree."""

from collections.abc import Sequence

import numpy as np

from learners.arrays import Array
from learners.space import Space


def are_alike(one: Space, other: Space) -> bool:
    return one is other or (one.states, one.actions, one.labels) == (other.states, other.actions, other.labels)


class Relabelling:
    """Takes arrays by state, or by state and action, from a space to the given labels in their order."""

    def __init__(self, space: Space, states: Sequence[str], actions: Sequence[str]) -> None:
        self._rows, self._columns = _places(states, space.state_labels()), _places(actions, space.actions)

    def __call__(self, array: Array, blank: float) -> Array:
        """Labels that the space lacks get `blank`."""
        padded = np.pad(array, (0, 1), constant_values=blank)[self._rows]
        if array.ndim == 1:
            return padded
        return padded[:, :1] if array.shape[1] == 1 else padded[:, self._columns]


def _places(wanted: Sequence[str], held: Sequence[str]) -> Array:
    numbers = {label: number for number, label in enumerate(held)}
    return np.array([numbers.get(label, -1) for label in wanted], np.intp)
