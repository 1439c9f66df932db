"""Whether a learner's arithmetic gives the same bits on every machine."""

from learners.machine import parts_of


def is_exact(part: object) -> bool:
    """Tell whether a learner or policy, and every part inside it, uses only + − × ÷.

    A built-in part that calls exp, cos, pow or a solver says `is_exact = False`. What a plug-in calls is unknown, so
    it counts as exact only if it says `is_exact = True`.
    """
    return all(getattr(inner, "is_exact", type(inner).__module__.startswith("learners.")) for inner in parts_of(part))
