"""Finding single steps in a long log."""

from bisect import bisect_left
from collections.abc import Collection

import numpy as np
from attrs import frozen

from learners.events import Label, StateLabel
from learners.space import Space
from learners.steps import BLIND, TERMINATED, TRUNCATED
from sim.auditing.rows import row_of
from sim.journal.log import Columns, Log
from sim.journal.records import StreamState
from sim.labels import labelled

Moment = tuple[int, int]
"""An episode, and a step's number in it."""


@frozen(kw_only=True)
class Transition:
    state: StateLabel
    action: Label
    reward: float
    discount: float
    next_state: StateLabel | None
    next_action: Label | None
    terminated: bool
    truncated: bool
    file: str | None
    row: int | None
    """Where a replay read it."""


def transitions_at(
    log: Log, stream: StreamState, moments: Collection[Moment], near: int | None = None
) -> dict[Moment, Transition]:
    """Return those of the steps that the log holds. Without lanes they are in order, and few segments are read.

    `near` is the row to look from, if that is known.
    """
    space, found = log.space(stream), {}
    starts, is_mixed = log.starts(stream.trial, stream.actor, "steps"), len(space.lanes) > 1

    def first_of(start: int) -> Moment:
        row = row_of(next(log.blocks(stream.trial, stream.actor, "steps", start, start + 1)), 0)
        return row["episode"], row["step"] - 1

    for moment in sorted(moments):
        start = 0 if is_mixed or not starts else near
        start = starts[max(0, bisect_left(starts, moment, key=first_of) - 1)] if start is None else start
        for columns in log.blocks(stream.trial, stream.actor, "steps", start):
            if len(rows := np.flatnonzero((columns["episode"] == moment[0]) & (columns["step"] == moment[1]))):
                found[moment] = _transition(columns, int(rows[0]), space)
            if len(rows) or not is_mixed:
                break
    return found


def _transition(columns: Columns, at: int, space: Space) -> Transition:
    row = labelled(row_of(columns, at), space)
    return Transition(
        **{key: row[key] for key in ("state", "action", "reward", "discount", "next_action")},
        next_state=None if row["end"] & BLIND else row["next_state"],
        terminated=bool(row["end"] & TERMINATED),
        truncated=bool(row["end"] & TRUNCATED),
        file=space.files[row["file"]] if space.files else None,
        row=row.get("row"),
    )
