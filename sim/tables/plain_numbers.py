"""Telling whether a text file's whole numbers can be parsed as such, which is far quicker than keeping them as text."""

import numpy as np

from learners.arrays import Array
from learners.machine import kernel


def are_all_plain(text: bytes, separator: str) -> bool:
    """Return whether no cell starts like `007`, `+7` or ` 7`, whose spelling parsing would lose."""
    return not _padded(np.frombuffer(text, np.uint8), ord(separator))


@kernel
def _padded(text: Array, separator: int) -> bool:
    found, mark = False, np.uint8(separator)
    for at in range(len(text) - 2):
        before, first, second = text[at], text[at + 1], text[at + 2]
        opens = (before == mark) | (before == 10) | (before == 34)
        found |= opens & ((first == 43) | (first == 32) | ((first == 48) & (second >= 48) & (second <= 57)))
    return found
