"""A log's steps, as learners take them."""

from collections.abc import Iterator

from learners.steps import Steps
from sim.journal.log import Log
from sim.journal.records import StreamState


def logged_steps(log: Log, stream: StreamState, start: int = 0) -> Iterator[Steps]:
    space = log.space(stream)
    for columns in log.blocks(stream.trial, stream.actor, "steps", start):
        yield Steps(space, columns)
