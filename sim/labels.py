"""Labels as users wrote them: numbers stay numbers, and anything else is text."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # Numba comes with it, and a deployed policy starts without that.
    from learners.space import Space

ANY_STATE = "*"
"""In a policy, it stands for every state that is not listed."""
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


def natural(labels: Sequence[str]) -> Sequence[int] | Sequence[str]:
    """Return the labels as integers if that loses nothing, as it would for "007"."""
    return [int(label) for label in labels] if all(map(_WHOLE.fullmatch, labels)) else labels


@lru_cache(maxsize=8)
def state_labels(space: "Space") -> Sequence[int] | Sequence[str]:
    return range(space.states) if space.labels is None else natural(space.labels)


def labelled(row: Mapping[str, Any], space: "Space", table: str = "steps") -> dict[str, Any]:
    """Return one row of a table with its states and actions under their labels."""
    named, actions = dict(row), natural(space.actions)
    for key in row.keys() & {"action", "next_action"}:
        named[key] = None if row[key] < 0 else actions[row[key]]
    for key in row.keys() & {"state", "next_state"}:
        if not space.dimension:
            named[key] = state_labels(space)[row[key]]
        else:
            named[key] = f"weight {row[key]}" if table == "values" else tuple(row[key])
    return named
