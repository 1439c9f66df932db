"""Whether a learner's arithmetic gives the same bits on every machine."""

from learners.machine.parts import is_part


def is_exact(part: object) -> bool:
    """Tell whether a learner or policy, and every part inside it, uses only + − × ÷.

    A built-in part that calls exp, cos, pow or a solver says `is_exact = False`. What a plug-in calls is unknown, so
    it counts as exact only if it says `is_exact = True`.
    """
    return _is_exact(part, set())


def _is_exact(part: object, seen: set[int]) -> bool:
    seen.add(id(part))
    inner = (value for value in vars(part).values() if is_part(value) and id(value) not in seen)
    is_built_in = type(part).__module__.startswith("learners.")
    return bool(getattr(part, "is_exact", is_built_in)) and all(_is_exact(value, seen) for value in inner)
