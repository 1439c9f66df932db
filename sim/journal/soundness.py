"""What a log must keep to before its numbers are used as counts and indices, which kernels do not check."""

from functools import lru_cache

import numpy as np

from learners.space import Space
from learners.steps import BLIND, TRUNCATED, column_names
from sim.journal.columns import TYPES
from sim.journal.faults import Damaged
from sim.journal.log import Columns, Log
from sim.journal.recorder import MAX_SEGMENT_ROWS
from sim.journal.records import JOURNAL, OWNER, Segment, StreamState, Table

MAX_TRIALS = 2_000_000


def require_consistent(log: Log) -> None:
    """Hold the journal's records to each other."""
    if not 0 < log.header.trials <= MAX_TRIALS:
        raise Damaged(f"{JOURNAL}: its count of trials is out of range")
    homes: dict[tuple[int, str], StreamState] = {}
    for stream in log.streams.values():
        names = {(stream.trial, name) for name in (stream.actor, *stream.learners)}
        if any(name in homes for name in names) or not _is_sound(log, stream):
            raise Damaged(f'{JOURNAL}: what it says of "{stream.actor}", seed {stream.seed}, does not fit its segments')
        homes |= dict.fromkeys(names, stream)
    for segment in log.segments:
        if not _is_placed(log, segment, homes):
            raise Damaged(f"{segment.file.path}: the journal gives it rows that it cannot hold")


def _is_sound(log: Log, stream: StreamState) -> bool:
    trial, keeps_steps, has_stopped = stream.trial, log.header.log != "summary", log.has_stopped(stream)
    for name, learner in stream.learners.items():
        withdrawn = 0 if has_stopped else learner.closing
        if log.count(trial, name, "updates") != (learner.updates or 0) - withdrawn:
            return False
        if log.count(trial, name, "values") and not has_stopped:
            return False
    return (
        trial < log.header.trials
        and stream.space in log.spaces
        and 0 <= stream.gamma <= 1
        and log.count(trial, stream.actor, "steps") == stream.steps * keeps_steps
        and log.count(trial, stream.actor, "episodes") == stream.episodes
    )


def _is_placed(log: Log, segment: Segment, homes: dict[tuple[int, str], StreamState]) -> bool:
    for trial, name, *_ in segment.pieces:
        stream = homes.get((trial, name))
        if stream is None or name not in ((stream.actor,) if OWNER[segment.table] == "actor" else stream.learners):
            return False
    path, suffix = segment.file.path, ".jsonl" if log.header.log == "jsonl" else ".parquet"
    rows = sum(piece.rows for piece in segment.pieces)
    return path.startswith(f"{segment.table}/") and path.endswith(suffix) and 0 < rows <= MAX_SEGMENT_ROWS


@lru_cache(maxsize=1)
def _order_of_values(first: int, rows: int, width: int) -> tuple[bytes, ...]:
    return tuple(column.tobytes() for column in divmod(np.arange(first, first + rows, dtype=np.uint32), width))


def misfit(table: Table, columns: Columns, first: int, space: Space, width: int) -> str | None:
    """Name what does not fit the space in some rows, the first of which has this number. `width` is a learner's."""
    if columns.keys() != (set(column_names(space)) if table == "steps" else TYPES[table].keys()):
        return "the set of columns"
    if table == "values":
        order = _order_of_values(first, len(columns["value"]), width)
        is_ordered = (columns["state"].tobytes(), columns["action"].tobytes()) == order
        return None if is_ordered else "the order of the values"
    shape = (space.dimension,) if space.dimension else ()
    if any(columns[name].shape[1:] != shape for name in columns.keys() & {"state", "next_state"}):
        return "the shape of a state"
    limits = dict.fromkeys(("action", "next_action"), len(space.actions))
    limits |= {"lane": len(space.lanes), "file": len(space.files)}
    limits |= {} if space.dimension else dict.fromkeys(("state", "next_state"), space.states)
    limits |= {} if space.legal_sets is None else dict.fromkeys(("legal", "next_legal"), len(space.legal_sets))
    # Learners make room for an episode's steps by their numbers.
    limits |= {"step": first + len(columns["step"])} if table == "steps" else {}
    for name, limit in limits.items():
        if name in columns and columns[name].max() >= limit:
            return f"a value of {name}"
    return _misfit_step(columns) if table == "steps" else None


def _misfit_step(columns: Columns) -> str | None:
    for name in ("time", "duration", "state", "next_state"):
        if columns[name].dtype.kind == "f" and not np.isfinite(columns[name]).all():
            return f"a value of {name}"
    if columns["duration"].min() < 0 or columns["next_action"].min() < -1:
        return "a value of duration or next_action"
    end = columns["end"]
    return "a value of blind" if (end & (BLIND | TRUNCATED) == BLIND).any() else None
