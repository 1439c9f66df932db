"""Problems with the same values as a given one, which are well posed or quicker to solve."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from learners.arrays import Flags, Floats, Integers
from learners.planning import graph, loops
from learners.planning.dynamics import Dynamics


class Endless(Exception):
    """At γ=1, the rewards of an episode that passes through this state for ever have no finite sum."""

    def __init__(self, state: int) -> None:
        super().__init__(state)
        self.state = state


class Reduced(NamedTuple):
    dynamics: Dynamics
    place: Integers
    """By original state, its number here; −1 if it is left out, being worth −∞."""

    def inward(self, values: Floats) -> Floats:
        inner = np.empty(self.dynamics.states)
        inner[self.place[self.place >= 0]] = values[self.place >= 0]
        return inner

    def outward(self, values: Floats) -> Floats:
        return np.append(values, -np.inf)[self.place]

    @contextmanager
    def renumbering(self) -> Iterator[None]:
        """Give an Endless raised inside the original number of its state."""
        try:
            yield
        except Endless as endless:
            raise Endless(int(np.argmax(self.place == endless.state))) from None


def well_posed(dynamics: Dynamics) -> Reduced:
    """Return undiscounted dynamics in which every state can be sure of an end, and no circuit is free.

    The Bellman equation has many solutions on a circuit that pays nothing. Each such circuit becomes one state that may
    stop for 0, which is what going round for ever is worth.
    """
    free, group = graph.circuits(dynamics, dynamics.reward == 0)
    stopping = dynamics.ending(free, dynamics.reward).regrouped(group, np.ones_like(free)) if free.any() else dynamics
    kept = graph.safe(stopping, stopping.ends)
    if kept.all():
        return Reduced(stopping, group)
    is_safe = stopping.count(kept) > 0
    if (gains := gaining_circuits(stopping, ~is_safe[stopping.owner])).any():
        raise Endless(int(np.argmax(group == stopping.owner[gains.argmax()])))
    place = np.where(is_safe, is_safe.cumsum() - 1, -1)
    return Reduced(stopping.regrouped(place, kept), place[group])


def gaining_circuits(dynamics: Dynamics, allowed: Flags) -> Flags:
    """Return the allowed choices that pay more than 0 and can be repeated for ever."""
    gains = allowed & (dynamics.reward > 0) & ~dynamics.ends
    if gains.any() and (gains & graph.endless(dynamics, allowed)).any():
        return gains & graph.circuits(dynamics, allowed)[0]
    return np.zeros_like(gains)


def trap(dynamics: Dynamics, state: int) -> int:
    """Return a state from which nothing ends, and to which episodes from this one may come."""
    from_here = graph.reachable(dynamics, np.arange(dynamics.states) == state)
    costly = dynamics.count(dynamics.reward != 0) > 0
    stuck = from_here & costly & graph.never_ending(dynamics)
    return state if stuck[state] or not stuck.any() else int(stuck.argmax())


def nearest_first(dynamics: Dynamics) -> Reduced | None:
    """Return the dynamics with the states in order of their distance from an end, or None if there is no end.

    One sweep in place then carries news of the end to every state. A state that is never left counts as an end.
    """
    absorbing = np.zeros(dynamics.states, bool)
    if dynamics.gamma < 1:
        loops.find_absorbing(dynamics.first_row[dynamics.first_choice], dynamics.next_state, absorbing)
    if absorbing.any():
        # A choice that may end the episode is left as it is: its chance of staying is not 1.
        stays = absorbing[dynamics.owner] & ~dynamics.ends
        if stays.any():
            dynamics = dynamics.ending(stays, dynamics.reward / (1 - dynamics.gamma))
    if not dynamics.ends.any():
        return None
    found = graph.leading_to(dynamics, dynamics.ends)
    place = np.empty(dynamics.states, np.int64)
    place[np.concatenate([found.order, np.flatnonzero(found.depth < 0)])] = np.arange(dynamics.states)
    return Reduced(dynamics.regrouped(place, np.ones_like(dynamics.ends)), place)
