"""What the states and actions of a problem are, and what their users call them."""

from collections.abc import Iterable, Sequence

import numpy as np
from attrs import field, frozen

from learners.arrays import Array, Flags, Floats, Integers
from learners.machine import compiled
from learners.step import Legal, Situation


def _as_labels(names: Iterable[object]) -> tuple[str, ...]:
    return tuple(map(str, names))


@frozen(kw_only=True, eq=False)
class Space:
    """Learners see states and actions as numbers from 0, or a state as a vector. Labels are always text."""

    actions: tuple[str, ...] = field(converter=_as_labels)
    states: int = 0
    """How many discrete states there are; 0 where states are vectors."""
    labels: Sequence[str] | None = None
    """The states' labels; None where each goes by its number."""
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    """The bounds of a vector state, which may be infinite."""
    legal_sets: Flags | None = None
    """The distinct sets of legal actions, one a row; None where every action is always legal."""
    open_sets: "LegalSets | None" = None
    """Where sets are numbered as they are met, the one growing table of them that all parts share."""
    legal_in: Integers | None = None
    """Each discrete state's row of `legal_sets`; where that varies from visit to visit, the latest."""
    supported: Flags | None = None
    """By state and action, what a log has tried, if maxima and recommendations are to keep to that."""
    picture: tuple[str, ...] = ()
    """For a grid, its rows of characters; state = row × width + column."""
    timed_rewards: bool = False
    """Whether rewards fall inside a step, so that a step's reward depends on γ."""
    lanes: tuple[str, ...] = ()
    """The decision makers whose trajectories share one stream, where there are several."""
    files: tuple[str, ...] = ()
    """For a replay, the names of the data files, where each step says which `file` and `row` it came from."""

    @property
    def dimension(self) -> int:
        return len(self.low)

    def label(self, state: int) -> str:
        return str(state) if self.labels is None else self.labels[state]

    def state_labels(self) -> Sequence[str]:
        return numbered(self.states) if self.labels is None else self.labels

    def legal(self) -> Flags:
        """Return, by discrete state and action, what is legal."""
        if self.legal_sets is None or self.legal_in is None:
            return np.ones((self.states, len(self.actions)), np.bool_)
        return self.legal_sets[self.legal_in]


def numbered(count: int) -> tuple[str, ...]:
    """Return the labels of things that go by their numbers."""
    return tuple(map(str, range(count)))


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def penalties(allowed: Flags) -> Floats:
    """Return 0 where allowed and −∞ elsewhere: adding that is several times faster than branching on a flag."""
    return read_only(np.where(allowed, 0.0, -np.inf))


@compiled
class AllLegal:
    """The legal sets of a space in which every action is always legal."""

    varies = False

    def get(self, number: int) -> Legal:
        return None


@compiled
class LegalSets(AllLegal):
    varies = True

    def __init__(self, sets: Flags) -> None:
        self.penalties = penalties(sets)

    def get(self, number: int) -> Legal:
        return self.penalties[number]


def legal_sets(space: Space) -> AllLegal:
    return AllLegal() if space.legal_sets is None else space.open_sets or LegalSets(space.legal_sets)


@compiled
class FullSupport:
    """A maximum ranges over the legal actions."""

    def among(self, situation: Situation) -> Legal:
        return situation.legal


@compiled
class LoggedSupport(FullSupport):
    """A maximum ranges over the actions that a log has tried in the state, or over all if it has tried none."""

    def __init__(self, supported: Flags) -> None:
        self.penalties = penalties(supported | ~supported.any(axis=1, keepdims=True))

    def among(self, situation: Situation) -> Legal:
        return self.penalties[situation.state]


def support(space: Space) -> FullSupport:
    return FullSupport() if space.supported is None else LoggedSupport(space.supported)
