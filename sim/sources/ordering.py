"""Rows in the order of replay, in batches of whole episodes.

A file that is in that order already is never held whole. Any other is found out, read again and sorted in memory.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from learners.arrays import Array, Flags
from learners.errors import BadInput
from sim.sources.findings import Rows, select
from sim.sources.hashing import mixed
from sim.sources.options import SourceOptions
from sim.sources.roles import FLAGS
from sim.sources.vocabulary import BLANK

BATCH_ROWS = 1 << 16


class OutOfOrder(Exception):
    """The rows need sorting."""


def trial_role(rows: Rows) -> str | None:
    """Return the column that tells trials apart."""
    return next((role for role in ("seed", "by") if role in rows), None)


def changes(column: Array) -> Flags:
    """Return where a column differs from the row before; the first row does."""
    return np.append(True, column[1:] != column[:-1])


def differs(one: Array, other: Array) -> Flags:
    return (one != other).any(axis=1) if one.ndim == 2 else one != other


def is_unknown(states: Array) -> Flags:
    return np.asarray(np.isnan(states).any(axis=1)) if states.ndim == 2 else states == BLANK


def identities(rows: Rows) -> Array:
    """Return a number for each row that only those of its episode share. Each trial has its own ids."""
    role = trial_role(rows)
    return rows["key"] if role is None else rows["key"] + mixed(rows[role].astype(np.uint64))


def repeats(keys: Array) -> bool:
    return not (keys[1:] > keys[:-1]).all() and not changes(np.sort(keys)).all()


def joined(parts: list[Rows]) -> Rows:
    """Return the parts end to end, emptying them as it goes so that nothing is held twice."""
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def in_sorted_order(parts: Iterable[Rows]) -> Iterator[Rows]:
    """Yield the rows by trial, then by each episode's first appearance, then by step."""
    rows = joined(list(parts))
    keys = {} if (role := trial_role(rows)) is None else {"trial": rows[role]}
    if "key" in rows and "lane" not in rows:
        episodes = pl.DataFrame({"episode": identities(rows)}).with_row_index()
        keys["episode"] = episodes.select(pl.col("index").min().over("episode")).to_series().to_numpy()
        if (step := rows.get("order", rows.get("time"))) is not None:
            keys["step"] = step
    order = pl.DataFrame(keys).select(pl.arg_sort_by(list(keys), maintain_order=True)).to_series().to_numpy()
    for start in range(0, len(order), BATCH_ROWS):
        yield select(rows, order[start : start + BATCH_ROWS])


def whole_episodes(parts: Iterable[Rows], options: SourceOptions, has_lists: bool) -> Iterator[tuple[Rows, Flags]]:
    """Yield batches of rows, and which of them start an episode."""
    held: list[Rows] = []
    count, enough = 0, BATCH_ROWS
    for part in parts:
        held.append(part)
        count += len(part["row"])
        if count < enough:
            continue
        rows = joined(held)
        starts = _starts(rows, options, has_lists)
        cut = count - 1 - int(np.argmax(starts[::-1]))
        if cut:
            yield select(rows, slice(cut)), starts[:cut]
        held, count = [select(rows, slice(cut, None))], count - cut
        # Doubling keeps the work on a very long episode in proportion to its length.
        enough = max(BATCH_ROWS, 2 * count)
    rows = joined(held)
    yield rows, _starts(rows, options, has_lists)


def _starts(rows: Rows, options: SourceOptions, has_lists: bool) -> Flags:
    if options.ends == "every-row" or "lane" in rows:
        return np.ones(len(rows["row"]), np.bool_)
    if "key" in rows:
        starts = changes(rows["key"])
    elif has_lists or (options.steps_per_row or 1) > 1:
        starts = changes(rows["row"]) | changes(rows["file"])
    else:
        starts = _implied_starts(rows, options)
    if (role := trial_role(rows)) is not None:
        starts |= changes(rows[role])
    step = rows.get("order", rows.get("time")) if "key" in rows else None
    if step is not None and ((step[1:] < step[:-1]) & ~starts[1:]).any():
        raise OutOfOrder
    if options.chain:
        starts[1:] |= differs(rows["next_state"][:-1], rows["state"][1:])
    if "key" not in rows and "final" not in rows and options.max_steps is not None:
        places = np.arange(len(starts))
        starts |= (places - np.maximum.accumulate(places * starts)) % options.max_steps == 0
    return starts


def _implied_starts(rows: Rows, options: SourceOptions) -> Flags:
    """With no ids, an episode ends with its file, at a flag, or where the steps start again."""
    flags = [rows[role] for role in (*FLAGS, "final") if role in rows]
    if not (flags or "order" in rows or options.chain or options.max_steps or options.ends):
        raise BadInput(
            "nothing says which rows make an episode. Add --column episode=NAME; --ends every-row if each row is one; "
            "--chain if one ends where the states stop following on; or --ends truncated if each file is one."
        )
    starts = changes(rows["file"])
    for flag in flags:
        starts[1:] |= flag[:-1]
    if "final" in rows:
        # The flag may be on the last step as well as on the final row that follows it.
        starts[1:] &= ~rows["final"][1:] | rows["final"][:-1] | changes(rows["file"])[1:]
    if "order" in rows:
        starts[1:] |= rows["order"][1:] <= rows["order"][:-1]
    return starts
