"""A source's episodes in memory, in an order that depends on what they hold and not on how a file laid them out."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl
from attrs import evolve, frozen

from learners.arrays import Array, Flags, Integers
from learners.errors import BadInput
from learners.estimators import History
from learners.estimators.decisions import offsets_of
from learners.space import Space
from learners.steps import TERMINATED
from sim.sources.hashing import mixed, text_hashes
from sim.sources.recording import Recording, Source
from sim.tables.policy_file import positions

MOST_STEPS = 30_000_000
_STEPS_PER_CELL = 50
_MOST_SPLITS = 8


@frozen(eq=False)
class Gathered:
    """Every recording's steps in one space, each episode's together. `row_key` tells a step's file and row."""

    space: Space
    columns: Mapping[str, Array]
    lengths: Integers
    participants: Array | None
    """By episode, a hash of whose it is."""

    @cached_property
    def starts(self) -> Integers:
        return offsets_of(self.lengths)[:-1]

    @cached_property
    def contents(self) -> Array:
        """A hash of each episode's states, actions and rewards, by their labels."""
        state, space = self.columns["state"], self.space
        hashes = _hashes(space.actions)[self.columns["action"]]
        parts = state.T.view(np.uint64) if space.dimension else [_hashes(space.state_labels())[state]]
        for part in (*parts, (self.columns["reward"] + 0.0).view(np.uint64), self.columns["step"]):
            hashes = mixed(hashes) ^ part
        return np.add.reduceat(mixed(hashes), self.starts)

    def take(self, is_kept: Flags) -> "Gathered":
        rows = np.repeat(is_kept, self.lengths)
        participants = None if self.participants is None else self.participants[is_kept]
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Gathered(self.space, columns, self.lengths[is_kept], participants)

    @cached_property
    def situations(self) -> tuple[Integers, Integers]:
        """A row at which each distinct state and legal set occurs, and each row's number among those."""
        state = self.columns["state"]
        if self.space.dimension:
            return np.arange(len(state)), np.arange(len(state))
        keys = state.astype(np.int64) << 32 | self.columns.get("legal", 0)
        return np.unique(keys, return_index=True, return_inverse=True)[1:]

    def legal(self) -> Flags:
        """Return what is legal, by situation and action."""
        rows, sets = self.situations[0], self.space.legal_sets
        return (
            np.ones((len(rows), len(self.space.actions)), bool) if sets is None else sets[self.columns["legal"][rows]]
        )

    def counts(self) -> Integers:
        """Return how often each action was taken, by situation."""
        (rows, situation), width = self.situations, len(self.space.actions)
        return np.bincount(situation * width + self.columns["action"], minlength=len(rows) * width).reshape(-1, width)

    def with_estimated_probabilities(self) -> "Gathered":
        counts, situation = self.counts(), self.situations[1]
        shares = counts[situation, self.columns["action"]] / counts.sum(axis=1)[situation]
        return evolve(self, columns={**self.columns, "probability": shares})

    @cached_property
    def clusters(self) -> Integers:
        """Each episode's cluster. Their numbers decide folds and resamples, so no reordering of rows changes them."""
        if self.participants is not None:
            return np.unique(self.participants, return_inverse=True)[1]
        chances = np.add.reduceat(self.columns["probability"] + self.columns["discount"], self.starts)
        return np.argsort(np.lexsort((self.terminated, chances, self.contents)))

    @property
    def terminated(self) -> Flags:
        return self.columns["end"][self.starts + self.lengths - 1] & TERMINATED != 0

    def history(self) -> History:
        columns = self.columns
        return History(
            lengths=self.lengths,
            terminated=self.terminated,
            cluster=self.clusters,
            situation=self.situations[1],
            action=columns["action"].astype(np.int64),
            reward=columns["reward"],
            discount=columns["discount"],
            probability=columns["probability"],
            cells=_cells(columns["state"], len(self.space.actions)) if self.space.dimension else None,
        )


def gather(source: Source, passes: int = 1) -> Gathered:
    """Read a source. One that is itself a replay holds each episode `passes` times, and once is all that counts."""
    recordings = source.recordings
    if (steps := sum(recording.steps for recording in recordings) // passes) > MOST_STEPS:
        raise BadInput(
            f"{steps:,} steps are more than evaluate holds in memory ({MOST_STEPS:,}). Keep some with --where."
        )
    space = _common_space([recording.space for recording in recordings])
    parts = [_columns(recording, space, max(1, recording.steps // passes)) for recording in recordings]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if "row" in columns:
        files = _hashes([source.hashes.get(name, "") for name in space.files])
        columns["row_key"] = files[columns.pop("file")] + columns.pop("row")
    starts = np.flatnonzero(columns["step"] == 0)
    labels = [recording.label for recording in recordings if recording.label is not None]
    owners = np.repeat(_hashes(labels), [len(part["step"]) for part in parts])[starts] if labels else None
    return Gathered(space, columns, np.diff(starts, append=len(columns["step"])), owners)


def _hashes(labels: Sequence[str]) -> Array:
    return text_hashes(pl.Series(labels, dtype=pl.String))


def _common_space(spaces: list[Space]) -> Space:
    """A SimPy model's trials number their states and legal sets as they meet them, so each may have its own."""
    first = evolve(spaces[0], supported=None, lanes=())
    if all(space.labels is first.labels and space.legal_sets is first.legal_sets for space in spaces):
        return first
    distinct = list(dict.fromkeys(spaces))
    labels = sorted({label for space in distinct for label in space.state_labels()})
    sets = [space.legal_sets for space in distinct if space.legal_sets is not None]
    legal_sets = np.unique(np.concatenate(sets), axis=0) if sets else None
    return evolve(first, states=len(labels), labels=tuple(labels) or None, legal_sets=legal_sets, legal_in=None)


def _columns(recording: Recording, space: Space, steps: int) -> dict[str, Array]:
    blocks, count = [], 0
    for block in recording.blocks():
        blocks.append(block.steps.columns(0, steps - count))
        if (count := count + len(block.steps)) >= steps:
            break
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    own = recording.space
    if "lane" in columns:
        order = np.lexsort((columns["episode"], columns.pop("lane")))
        columns = {name: column[order] for name, column in columns.items()}
    if own.labels is not space.labels and not own.dimension:
        numbers = positions(own.state_labels(), space.state_labels())
        columns |= {name: numbers[columns[name]] for name in ("state", "next_state")}
    if own.legal_sets is not None and space.legal_sets is not None and own.legal_sets is not space.legal_sets:
        places = {row.tobytes(): place for place, row in enumerate(space.legal_sets)}
        numbers = np.array([places[row.tobytes()] for row in own.legal_sets])
        columns |= {name: numbers[columns[name]] for name in ("legal", "next_legal")}
    return columns


def _cells(states: Array, actions: int) -> Integers:
    """Group vectors by their quantiles on each axis in turn, as finely as leaves each group enough steps."""
    splits = min(_MOST_SPLITS, int(np.log2(max(1, len(states) / (_STEPS_PER_CELL * actions)))))
    cells = np.zeros(len(states), np.int64)
    for axis, count in enumerate(np.bincount(np.arange(splits) % states.shape[1])):
        edges = np.quantile(states[:, axis], np.arange(1, 2**count) / 2**count)
        cells = cells << count | np.searchsorted(edges, states[:, axis])
    return cells
