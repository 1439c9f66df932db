"""Telling which of a log's episodes a run's learner has already seen."""

from contextlib import suppress

import numpy as np
from attrs import evolve

from learners.arrays import Array, Flags
from learners.errors import BadInput
from sim.evaluation.gathering import Gathered, gather
from sim.evaluation.learned import Learned
from sim.evaluation.reading import Reading
from sim.sources.inputs import items_in
from sim.sources.recording import Source
from sim.sources.run_folder import source_in
from sim.sources.scenario_source import source_of

_FEWEST_DISTINCTIVE = 20
_SHARED_BY_CHANCE = 0.6
"""An episode that occurs once in one log occurs exactly once in an independent one with a chance of at most 1/e."""


def seen_by(learned: Learned, reading: Reading) -> Flags | None:
    """Return which episodes the learner saw, or None if there is no telling.

    Where it saw some and they cannot be told apart, all count as seen.
    """
    header, stream, source, log = learned.run.log.header, learned.stream, reading.source, reading.log
    is_own_input = bool(source.fingerprint) and source.fingerprint == header.source_fingerprint
    is_own_run = source.fingerprint == f"{learned.run.digest or ''}/{stream.actor}"
    shares_files = (
        bool((set(source.hashes.values()) - {""}) & set(header.sources.values())) and "run" not in source.hashes
    )
    kept = learned.run.scenario.library.objects.values()
    shares_files |= any(item is own for item in items_in(reading.data) for own in kept)
    taught = _logged(learned) if header.log != "summary" else _reopened(learned)
    if taught is None and is_own_input and (again := reading.as_read_with(learned.reading)) is not None:
        taught = _matching(learned, again)
    if taught is None:
        is_own = is_own_input or is_own_run or shares_files
        return np.full(len(log.lengths), is_own) if is_own or not learned.reading else None
    if is_own_input or is_own_run or _overlap(log.contents, taught.contents):
        seen = _among(*_keys(log, taught))
        # If the learner's episodes are not all found in its own input, the rows have been cut into other episodes.
        return seen | (is_own_input and seen.sum() < len(taught.lengths))
    if shares_files and "row_key" in taught.columns:
        return np.logical_or.reduceat(np.isin(log.columns["row_key"], taught.columns["row_key"]), log.starts)
    return np.full(len(log.lengths), shares_files)


def _logged(learned: Learned) -> Gathered:
    log, stream = learned.run.log, learned.stream
    source = source_in(log, stream.actor, None)
    own = tuple(recording for recording in source.recordings if recording.seed == stream.seed)
    return gather(evolve(source, recordings=own, hashes=log.header.sources), learned.run.scenario.settings.passes)


def _reopened(learned: Learned) -> Gathered | None:
    """A run made in this process still holds its source. One opened from a folder reads nothing outside that."""
    with suppress(BadInput):
        source = source_of(learned.run.scenario)
        return None if source is None else _matching(learned, source)
    return None


def _matching(learned: Learned, source: Source) -> Gathered | None:
    """Return the source's episodes if their lengths and returns are those that the run's summary lists."""
    stream, passes = learned.stream, learned.run.scenario.settings.passes
    own = tuple(recording for recording in source.recordings if recording.seed == stream.seed)
    if not own:
        return None
    listed = learned.run.log.whole(stream.trial, stream.actor, "episodes")
    blocks = [block.episodes for block in own[0].blocks()]
    for name in ("steps", "return"):
        found = np.concatenate([block[name] for block in blocks])
        if not np.array_equal(np.sort(np.tile(found, passes)), np.sort(listed[name])):
            return None
    return gather(evolve(source, recordings=own))


def _keys(log: Gathered, taught: Gathered) -> tuple[Array, Array]:
    if log.participants is None or taught.participants is None:
        return log.contents, taught.contents
    return log.contents + log.participants, taught.contents + taught.participants


def _among(keys: Array, known: Array) -> Flags:
    """Return which keys are known. One that is known three times accounts for three that are equal to it."""
    order, known = np.argsort(keys, kind="stable"), np.sort(known)
    ordered = keys[order]
    earlier = np.arange(len(keys)) - np.searchsorted(ordered, ordered)
    found = np.empty(len(keys), bool)
    found[order] = earlier < np.searchsorted(known, ordered, "right") - np.searchsorted(known, ordered)
    return found


def _overlap(one: Array, other: Array) -> bool:
    """Return whether two logs share more episodes than chance explains, as when one is the other with rows added."""
    if np.array_equal(np.sort(one), np.sort(other)):
        return True
    if _pairs_straddle(one, other):
        return True
    fewer, more = sorted(
        (keys[counts == 1] for keys, counts in (np.unique(x, return_counts=True) for x in (one, other))), key=len
    )
    return len(fewer) >= _FEWEST_DISTINCTIVE and bool(np.isin(fewer, more).mean() > _SHARED_BY_CHANCE)


def _pairs_straddle(one: Array, other: Array) -> bool:
    """Of the episodes that occur twice in all, chance puts a known share once in each log. Return if far more are."""
    keys, counts = np.unique(np.concatenate([one, other]), return_counts=True)
    twice = keys[counts == 2]
    straddling = np.count_nonzero(np.isin(twice, one) & np.isin(twice, other))
    share = 2 * len(one) * len(other) / (len(one) + len(other)) ** 2
    expected = share * len(twice)
    return bool(straddling > max(_FEWEST_DISTINCTIVE, expected + 4 * np.sqrt(expected * (1 - share))))
