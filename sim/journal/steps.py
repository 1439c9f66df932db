"""A log's steps, checked so that a kernel can index with them."""

from collections.abc import Iterator

from learners.space import Space
from learners.steps import Steps, column_names
from sim.journal.faults import Damaged
from sim.journal.log import Columns, Log
from sim.journal.records import StreamState


def logged_steps(log: Log, stream: StreamState, start: int = 0) -> Iterator[Steps]:
    space = log.space(stream)
    for columns in log.blocks(stream.trial, stream.actor, "steps", start):
        if problem := _problem(columns, space) or (columns["step"].max() >= stream.steps and "a step's number"):
            raise Damaged(f'the steps of "{stream.actor}", seed {stream.seed}: {problem} does not fit the run')
        yield Steps(space, columns)


def _problem(columns: Columns, space: Space) -> str | None:
    if set(columns) != set(column_names(space)):
        return "the set of columns"
    shape = (space.dimension,) if space.dimension else ()
    if columns["state"].shape[1:] != shape or columns["next_state"].shape[1:] != shape:
        return "the shape of a state"
    limits = dict.fromkeys(("action", "next_action"), len(space.actions)) | {
        "lane": len(space.lanes),
        "file": len(space.files),
    }
    limits |= {} if space.dimension else dict.fromkeys(("state", "next_state"), space.states)
    limits |= {} if space.legal_sets is None else dict.fromkeys(("legal", "next_legal"), len(space.legal_sets))
    for name, limit in limits.items():
        if name in columns and columns[name].max() >= limit:
            return f"a value of {name}"
    return "a value of next_action" if columns["next_action"].min() < -1 else None
