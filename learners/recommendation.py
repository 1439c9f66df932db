"""The policy that a table of action values recommends."""

import numpy as np

from learners.arrays import Flags, Floats
from learners.space import Space


def candidates(space: Space) -> Flags:
    """Return the actions that may be recommended in each state: the legal ones that the data supports."""
    return space.legal() if space.supported is None else space.supported


def greedy_table(values: Floats, space: Space) -> Floats:
    """Return chances by state and action, shared among ties. A state with nothing to recommend gets a row of 0."""
    allowed = candidates(space) & ~np.isnan(values)
    best = allowed & (values == np.where(allowed, values, -np.inf).max(axis=1, keepdims=True))
    return best / np.maximum(1, best.sum(axis=1, keepdims=True))
