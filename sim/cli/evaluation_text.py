"""What `evaluate` prints."""

from collections.abc import Iterator

from learners.estimators import Interval
from sim.cli.output import number, table
from sim.evaluation.result import TITLES, Evaluation

_SEPARATION = {
    "held-out": "Only episodes that the policy was not learned from are used.",
    "cross-fitted": "The run learned from these episodes, so its learner was cross-fitted: each episode judges a "
    "policy learned without it.\nThe intervals are widened for that.",
}
_PROBABILITIES = {
    "logged": "The behaviour's probabilities are the logged ones.",
    "uniform": "The behaviour is taken to be uniform.",
    "file": "The behaviour's probabilities are those of its file.",
    "estimated": "The behaviour's probabilities are estimated from counts, anew in each resample. "
    "No hidden cause is assumed.",
}


def describe(found: Evaluation) -> str:
    people = "" if found.participants is None else f" of {found.participants:,} participants"
    size = f"{found.episodes:,} episodes{people}, {found.steps:,} steps, {found.truncated:.0%} of episodes truncated"
    parts = (
        f"{found.policy} on {found.source}\n{size}; gamma = {number(found.gamma)}",
        f"Verdict: {found.verdict}\n{found.why}",
        _estimates(found),
        "\n".join(_grounds(found)),
    )
    return "\n\n".join(parts)


def _estimates(found: Evaluation) -> str:
    intervals = {"the behaviour's own": found.behaviour}
    shown: dict[str, Interval | None] = {f"{TITLES[name]} ({name})": found.estimates[name] for name in TITLES}
    shown = {**intervals, **shown, "difference (wdr − behaviour)": found.difference}
    rows = [(title, *((None,) * 3 if at is None else (at.value, at.low, at.high))) for title, at in shown.items()]
    lines = [table(["", "return", "95% from", "to"], rows)]
    if not found.reliable:
        lines.append("The intervals are unreliable: the truth may lie far outside them.")
    for reason in dict.fromkeys(found.reasons.values()):
        lines.append(
            f"Undefined ({', '.join(name for name, why in found.reasons.items() if why == reason)}): {reason}."
        )
    return "\n".join(lines)


def _grounds(found: Evaluation) -> Iterator[str]:
    yield f"Effective sample size  {found.ess:,.1f} of {found.episodes:,} episodes"
    leaving = f"{found.unsupported_episodes:.1%} of the policy's episodes"
    yield f"Unsupported mass       {found.unsupported:.1%} a step, in {leaving}"
    if found.unsupported_episodes:
        yield "The intervals of wdr and the difference allow for those episodes ending as the best or the worst logged."
    resampled = "participants" if found.participants else "episodes"
    yield f"Returns run up to the log's own ends. Intervals resample {resampled}."
    yield _PROBABILITIES[found.probabilities]
    if found.separation in _SEPARATION:
        yield _SEPARATION[found.separation]
