"""What a source holds, and what is wrong with it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import frozen

from learners.arrays import Array
from learners.keys import configure
from learners.space import Space
from learners.steps import TERMINATED, Steps
from sim.sources.opening import read_source
from sim.sources.options import SourceOptions
from sim.sources.recording import Source
from sim.tables.policy_file import positions

RARE = 5
"""A state and action logged fewer times than this is rare."""
_FIRST_STATES = 8


@frozen
class Spread:
    least: float
    mean: float
    most: float


@frozen(kw_only=True)
class Coverage:
    """Of the legal pairs of state and action, in the states where something was done."""

    pairs: int
    seen: int
    rare: int


@frozen(kw_only=True)
class Inspection:
    columns: Mapping[str, str]
    """By role, the column or expression that was read."""
    unused: tuple[str, ...]
    """The other columns."""
    steps: int
    trials: int
    """Participants, or the seeds of a run."""
    episodes: int
    """Those that end."""
    terminated: int
    truncated: int
    lengths: Spread | None
    returns: Spread | None
    """Undiscounted."""
    states: int
    """How many labels there are; 0 where states are vectors."""
    first_states: tuple[str, ...]
    dimension: int
    actions: Mapping[str, int]
    """How often each was taken."""
    coverage: Coverage | None
    probabilities: str | None
    """Where they come from: logged, uniform, estimated or file."""
    least_probability: float | None
    notes: tuple[str, ...]
    problems: tuple[str, ...]
    """The first few of each kind, with their rows. While there are any, the figures are provisional."""
    problem_count: int


class _Running:
    def __init__(self) -> None:
        self.count, self._total, self._least, self._most = 0, 0.0, np.inf, -np.inf

    def add(self, values: Array) -> None:
        if len(values):
            self.count, self._total = self.count + len(values), self._total + values.sum(dtype=np.float64)
            self._least, self._most = min(self._least, values.min()), max(self._most, values.max())

    def spread(self) -> Spread | None:
        return Spread(float(self._least), float(self._total / self.count), float(self._most)) if self.count else None


def inspect(data: Any, **options: Any) -> Inspection:
    """Describe a source. A faulty row does not stop the reading, but is listed. The options are those of `[source]`."""
    source, faults = read_source(data, configure(SourceOptions, options), None, held_out=False, collect=True)
    lengths, returns, chances, terminated = _Running(), _Running(), _Running(), 0
    counts = _Counts(source)
    for recording in source.recordings:
        for block in recording.blocks():
            lengths.add(block.episodes["steps"])
            returns.add(block.episodes["return"])
            chances.add(block.steps.probability)
            terminated += int(np.count_nonzero(block.steps.end & TERMINATED))
            counts.add(recording.space, block.steps)
    least = chances.spread() if source.has_probabilities else None
    return Inspection(
        columns=source.roles,
        unused=source.unused,
        steps=chances.count,
        trials=len(source.recordings),
        episodes=lengths.count,
        terminated=terminated,
        truncated=lengths.count - terminated,
        lengths=lengths.spread(),
        returns=returns.spread(),
        states=counts.space.states,
        first_states=tuple(map(counts.space.label, range(min(counts.space.states, _FIRST_STATES)))),
        dimension=counts.space.dimension,
        actions=dict(zip(counts.space.actions, counts.cells.sum(axis=0).tolist(), strict=True)),
        coverage=counts.coverage(),
        probabilities=(source.behaviour or "logged") if source.has_probabilities else None,
        least_probability=least.least if least and np.isfinite(least.least) else None,
        notes=source.notes,
        problems=tuple(faults.messages),
        problem_count=faults.count,
    )


class _Counts:
    """Visits by state and action, over all trials. Each trial of a run may number its states in its own way."""

    def __init__(self, source: Source) -> None:
        spaces = [recording.space for recording in source.recordings]
        self.space = spaces[0]
        if any(space.labels is not self.space.labels for space in spaces):
            labels = tuple(dict.fromkeys(label for space in spaces for label in space.state_labels()))
            self.space = Space(actions=self.space.actions, states=len(labels), labels=labels, low=self.space.low)
        self.cells = np.zeros((max(self.space.states, 1), len(self.space.actions)), np.int64)

    def add(self, space: Space, steps: Steps) -> None:
        states: Array = np.zeros(1, np.intp) if space.dimension else steps.state.data.astype(np.intp)
        if space.labels is not self.space.labels and not space.dimension:
            states = positions(space.state_labels(), self.space.state_labels())[states]
        np.add.at(self.cells.ravel(), states * len(space.actions) + steps.action, 1)

    def coverage(self) -> Coverage | None:
        if self.space.dimension:
            return None
        seen = self.cells > 0
        pairs = (self.space.legal() | seen)[seen.any(axis=1)]
        return Coverage(pairs=int(pairs.sum()), seen=int(seen.sum()), rare=int((seen & (self.cells < RARE)).sum()))
