"""Labels as users wrote them: numbers stay numbers, and anything else is text."""

import re
from collections.abc import Sequence
from functools import lru_cache

from learners.space import Space

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


def natural(labels: Sequence[str]) -> Sequence[int] | Sequence[str]:
    """Return the labels as integers if that loses nothing, as it would for "007"."""
    return [int(label) for label in labels] if all(map(_WHOLE.fullmatch, labels)) else labels


@lru_cache(maxsize=8)
def state_labels(space: Space) -> Sequence[int] | Sequence[str]:
    return range(space.states) if space.labels is None else natural(space.labels)
