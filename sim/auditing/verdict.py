"""What an audit finds."""

from typing import Any, Literal

from attrs import frozen

from sim.engine.transcript import Departure
from sim.journal.records import StreamState

Verdict = Literal["verified", "incomplete", "damaged", "diverged"]
TOLERANCE = 1e-9
"""Where bits may differ, numbers agree if they are this close, as a share of the larger of 1 and their size."""


@frozen(kw_only=True)
class Fault:
    """The first thing found wrong. Only `message` is always there."""

    message: str
    table: str | None = None
    learner: str | None = None
    """Whoever owns the row: for steps and episodes, the actor."""
    seed: int | None = None
    point: int | None = None
    update: int | None = None
    episode: int | None = None
    step: int | None = None
    field: str | None = None
    logged: Any = None
    expected: Any = None


@frozen(kw_only=True)
class Audit:
    verdict: Verdict
    digest: str | None
    """The seal's, if there is one."""
    steps: int
    updates: int
    """How many were recomputed and found to agree."""
    first_fault: Fault | None
    checked: tuple[str, ...]
    not_checked: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.verdict == "verified"


class Diverged(Departure):
    """The log is as it was written, but a number in it does not follow from the rest."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault

    def __str__(self) -> str:
        return self.fault.message


def trial_name(stream: StreamState) -> str:
    return (stream.label or f"seed {stream.seed}") + (f", point {stream.point}" if stream.point else "")


def diverged(stream: StreamState, name: str, problem: str, **details: Any) -> Diverged:
    """Return the exception for a problem, opening its message with whichever of its place is known."""
    place = "".join(f", {key} {details[key]:,}" for key in ("update", "episode", "step") if key in details)
    message = f"{name}, {trial_name(stream)}{place}: {problem}"
    return Diverged(Fault(message=message, learner=name, seed=stream.seed, point=stream.point, **details))


def mismatch(stream: StreamState, name: str, field: str, logged: Any, expected: Any, **place: Any) -> Diverged:
    problem = f"{field} is logged as {logged!r:.200}, and should be {expected!r:.200}"
    return diverged(stream, name, problem, field=field, logged=logged, expected=expected, **place)
