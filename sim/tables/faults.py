"""Faulty rows: an error at the first, or a list of them all for someone who is inspecting a file."""

from collections.abc import Callable

import numpy as np

from learners.arrays import Flags
from learners.errors import BadInput

LISTED = 200
LISTED_OF_A_KIND = 8


class Faults:
    def __init__(self, *, collect: bool = False) -> None:
        self._collects = collect
        self.messages: list[str] = []
        self.count = 0

    def add(self, message: str) -> None:
        self.report(np.ones(1, np.bool_), lambda _: message)

    def report(self, wrong: Flags, describe: Callable[[int], str]) -> None:
        """Raise, or else list, what `describe` says of the indices that are wrong."""
        if not wrong.any():
            return
        indices = np.flatnonzero(wrong)
        if not self._collects:
            raise BadInput(describe(int(indices[0])))
        self.count += len(indices)
        self.messages += map(describe, indices[: min(LISTED_OF_A_KIND, LISTED - len(self.messages))].tolist())
