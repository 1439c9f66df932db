"""A label for any hashable state, which is the same in every process."""

from enum import Enum
from numbers import Real
from typing import Any

from sim.labels import ANY_STATE


def labels_of(state: object) -> tuple[str, str]:
    """Return a state's label, and the longer one that it takes if a different state has the first already."""
    plain = _written(state, exact=False)
    longer = f"{plain} <{_written(state, exact=True)}>".lstrip()
    return (plain if plain == plain.strip() and plain not in ("", ANY_STATE) else longer), longer


def _written(part: Any, exact: bool, is_inner: bool = False) -> str:
    if type(part).__module__ == "numpy":
        part = hashable(part)
    if isinstance(part, Enum):
        return f"{type(part).__name__}.{part.name}" if exact else part.name
    if isinstance(part, str):
        return repr(part) if exact else part
    if isinstance(part, tuple):
        inside = ",".join(_written(item, exact, True) for item in part)
        return f"({inside})" if exact or is_inner else inside
    if isinstance(part, frozenset):
        return "{" + ",".join(sorted(_written(item, exact, True) for item in part)) + "}"
    if part != part:
        raise ValueError("a state holds NaN, which never equals itself, so nothing could be learned about it")
    if isinstance(part, Real) and not isinstance(part, bool) and part % 1 == 0:
        return str(int(part))  # type: ignore[call-overload]
    if " at 0x" in (written := repr(part)):
        raise TypeError(f"a state holds a {type(part).__name__}, which has no name that lasts. Give its name or number")
    return written


def hashable(state: Any) -> Any:
    """Return lists and arrays as tuples, and sets as frozen ones."""
    if type(state).__module__ == "numpy":
        state = state.tolist()
    if isinstance(state, dict):
        raise TypeError("a state cannot be a dict. Give a tuple of its values")
    if isinstance(state, set):
        return frozenset(state)
    return tuple(map(hashable, state)) if isinstance(state, list | tuple) else state
