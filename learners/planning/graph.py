"""What can reach what. At γ=1 this decides which values exist at all."""

from typing import NamedTuple

import numpy as np

from learners.arrays import Flags, Floats, Integers
from learners.planning import loops
from learners.planning.dynamics import Dynamics


class Found(NamedTuple):
    depth: Integers
    """By state, the steps from where the search began; −1 where it never came."""
    order: Integers
    """The states found, nearest first."""
    unused: Flags
    """The links that the search was allowed, and never followed."""


def _search(links: tuple[Integers, Integers, Integers], allowed: Flags, needed: Integers, sources: Flags) -> Found:
    depth, queue, unused = np.where(sources, 0, -1), np.full(len(sources), -1), allowed.copy()
    queue[: sources.sum()] = np.flatnonzero(sources)
    loops.search(links, unused, needed, depth, queue)
    return Found(depth, queue[queue >= 0], unused)


def reachable(dynamics: Dynamics, sources: Flags) -> Flags:
    """Return the states in which an episode from one of the sources can find itself."""
    rows = np.arange(len(dynamics.chance), dtype=np.uint32)
    links = dynamics.first_row[dynamics.first_choice], rows, dynamics.next_state.copy()
    return _search(links, np.ones(len(rows), bool), np.ones(dynamics.states, np.int64), sources).depth >= 0


def leading_to(dynamics: Dynamics, targets: Flags, allowed: Flags | None = None, unavoidably: bool = False) -> Found:
    """Search back for the states from which some allowed choice, or else each one, may lead to a target choice."""
    allowed = np.ones_like(targets) if allowed is None else allowed
    needed = dynamics.count(allowed) if unavoidably else np.ones(dynamics.states, np.int64)
    needed -= dynamics.count(targets & allowed)
    return _search((*dynamics.entrances, dynamics.owner), allowed & ~targets, needed, needed <= 0)


def endless(dynamics: Dynamics, allowed: Flags) -> Flags:
    """Return those of the allowed choices with which an episode can be sure to go on for ever."""
    allowed = allowed & ~dynamics.ends
    return leading_to(dynamics, dynamics.ends, allowed, unavoidably=True).unused if allowed.any() else allowed


def circuits(dynamics: Dynamics, allowed: Flags) -> tuple[Flags, Integers]:
    """Return the allowed choices that can be repeated for ever, and a number that states on one circuit share.

    These are the maximal end components (de Alfaro, 1997): within one, any state can be reached from any other.
    """
    group = np.arange(dynamics.states)
    while (allowed := endless(dynamics, allowed)).any():
        from scipy import sparse

        rows, origin = allowed[dynamics.row_choice], dynamics.owner[dynamics.row_choice]
        edges = sparse.coo_array((dynamics.chance[rows], (origin[rows], dynamics.next_state[rows])), (len(group),) * 2)
        group = sparse.csgraph.connected_components(edges, connection="strong")[1]
        leaves = dynamics.chance_of(rows & (group[origin] != group[dynamics.next_state])) > 0
        if not leaves.any():
            return allowed, group
        allowed &= ~leaves
    return allowed, np.arange(dynamics.states)


def safe(dynamics: Dynamics, targets: Flags) -> Flags:
    """Return the choices after which some policy is sure to come to a target choice, or to the end."""
    allowed = np.ones_like(targets)
    while (lost := allowed & (leading_to(dynamics, targets, allowed).depth < 0)[dynamics.owner]).any():
        allowed = leading_to(dynamics, lost, allowed, unavoidably=True).unused
    return allowed


def made_to_end(dynamics: Dynamics, chosen: Integers) -> Integers:
    """Return a policy that is sure to end: the chosen one, changed in the states from which that never does."""
    stuck = never_ending(dynamics.keeping(chosen))
    if not stuck.any():
        return chosen
    # Any choice with some headway would do in theory, but a poor one can take longer than floating point can count.
    headway = _headway(dynamics)
    best = np.flatnonzero(headway == dynamics.best(headway))
    return np.where(stuck, best[np.searchsorted(best, dynamics.first_choice[:-1])], chosen)


def _headway(dynamics: Dynamics) -> Floats:
    """Return each choice's chance of ending the episode or of coming a step nearer to an end."""
    depth = leading_to(dynamics, dynamics.ends).depth
    is_nearer = depth[dynamics.next_state] < depth[dynamics.owner][dynamics.row_choice]
    stops = np.maximum(1 - dynamics.chance_of(np.ones_like(is_nearer)), loops.EPSILON)
    return dynamics.chance_of(is_nearer) + dynamics.ends * stops


def never_ending(dynamics: Dynamics) -> Flags:
    """Return the states from which no episode ends."""
    return leading_to(dynamics, dynamics.ends).depth < 0
