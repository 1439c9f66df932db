"""Sets of legal actions, numbered as they are met, for worlds that cannot list them beforehand."""

from collections.abc import Iterable

import numpy as np

from learners.arrays import Flags
from learners.errors import Failure
from learners.space import LegalSets, read_only

_MOST_CELLS = 2**24


class LegalRegister:
    """Set 0 allows every action. Kernels share `sets`, whose room takes no memory until it is written."""

    def __init__(self, actions: int) -> None:
        shape = (min(2 ** min(actions, 24), _MOST_CELLS // actions), actions)
        self.flags, self._penalties = np.zeros(shape, np.bool_), np.zeros(shape)
        self.sets = LegalSets(self.flags[:0])
        self.sets.penalties = read_only(self._penalties.view())
        self._numbers: dict[frozenset[int], int] = {}
        self.number(range(actions))

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, actions: Iterable[int]) -> int:
        allowed = frozenset(actions)
        if allowed not in self._numbers:
            if (row := len(self)) == len(self.flags):
                raise Failure(f"there are more than {row:,} different sets of legal actions. Use fewer actions.")
            self.flags[row, list(allowed)] = True
            self._penalties[row, ~self.flags[row]] = -np.inf
            self._numbers[allowed] = row
        return self._numbers[allowed]

    def so_far(self) -> Flags:
        return self.flags[: len(self)]
