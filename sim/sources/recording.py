"""What any source becomes: recorded streams of validated steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from attrs import field, frozen

from learners.arrays import Array, Integers
from learners.space import Space
from learners.steps import Steps


@frozen(eq=False)
class Block:
    """Consecutive steps of a stream, and the episodes that end among them (see `learners.episodes`)."""

    steps: Steps
    episodes: Mapping[str, Array]

    @cached_property
    def longest(self) -> int:
        """The most steps that any episode has had by the end of this block."""
        return int(self.steps.step.max()) + 1

    @cached_property
    def starts(self) -> Integers:
        """How many episodes start in each discrete state, up to the highest in which any does."""
        states = self.steps.state.data
        return np.bincount(states[self.steps.step == 0] if states.ndim == 1 else np.zeros(0, int))


@frozen(kw_only=True, eq=False)
class Recording:
    """One trial's steps. Episodes are numbered from 0 and their steps from 0; time runs on from 0 across episodes."""

    seed: int
    space: Space
    steps: int
    blocks: Callable[[], Iterator[Block]]
    """Starts the stream afresh at each call. No block is empty."""
    label: str | None = None
    """The participant, where the source was split by one."""
    episode_ids: Callable[[], Sequence[str]] | None = None
    """Returns what the file calls each episode, by its number here; None where episodes go by their numbers."""


@frozen(kw_only=True, eq=False)
class Source:
    """Files, a data frame or a run, read and checked."""

    recordings: tuple[Recording, ...]
    gamma: float
    """The γ with which the steps' discounts were computed."""
    has_probabilities: bool
    hashes: Mapping[str, str] = field(factory=dict)
    """The SHA-256 of each file read, by its name as given."""
    notes: tuple[str, ...] = ()
    """What the user should know: rows left out and why, states with no logged action, and the like."""
    behaviour: Literal["logged", "uniform", "estimated", "file"] | None = None
    """Where the probabilities came from."""
    fingerprint: str = ""
    """A hash of the rows' states, actions and rewards, held out or not, whatever their order and format."""
    roles: Mapping[str, str] = field(factory=dict)
    """How each role was read."""
    unused: tuple[str, ...] = ()
    """The columns that nothing was read from."""
