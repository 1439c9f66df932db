"""Saying what an audit checked and what it did not."""

from collections.abc import Iterator

from sim.auditing.origins import is_unstated
from sim.auditing.verdict import TOLERANCE
from sim.journal.log import Log
from sim.scenario.settings import Settings

UNKEYED = (
    "that the whole log was not rewritten: an unkeyed chain cannot expose that. Pin the digest with --expect, "
    "or simulate again with --rerun"
)


def of_recomputing(log: Log, settings: Settings, updates: int, inexact: set[str], against: str | None) -> Iterator[str]:
    steps, is_live = sum(stream.steps for stream in log.streams.values()), settings.source is None
    yield f"{steps:,} steps: episodes {'join up' if is_live else 'are in order'}, and each discount is γ^duration"
    if is_live and against is None and not all(is_unstated(settings, actor) for actor in settings.actors):
        yield "each action's probability is the stated policy's"
    rule = "" if against is None else f" against {against}"
    how = f"within a tolerance of {TOLERANCE:g} for {', '.join(sorted(inexact))}" if inexact else "bit for bit"
    cause = "" if against or not inexact else f" (the log was made on {log.header.platform})"
    yield f"{updates:,} updates, recomputed{rule} {how}{cause}"
    yield "the episodes, the reported returns and each finished trial's final values follow from the steps"


def left_by_recomputing(log: Log, settings: Settings, against: str | None) -> Iterator[str]:
    """What only simulating again could show."""
    streams = log.streams.values()
    if settings.source is not None:
        yield "that the steps and their probabilities are the source's: add --rerun --source FILE"
    else:
        yield "that the environment and the seeds gave these actions, rewards and next states: add --rerun"
    for actor in settings.actors:
        if is_unstated(settings, actor):
            yield f"the probabilities of {actor}, which is a person or a rule in a model's own terms"
    if against is not None and settings.source is None:
        yield "the probabilities of the learners whose rule was replaced"
    if settings.source is None and any(s.actor in s.learners and len(log.space(s).lanes) > 1 for s in streams):
        yield "the probability of each episode's first action, where decision makers share a learner"
    if settings.measure or settings.evaluation is not None:
        yield "errors against true values and evaluation returns, which need the environment: add --rerun"
