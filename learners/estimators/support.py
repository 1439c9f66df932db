"""How much of a policy lies where a log has no data."""

import numpy as np

from learners.arrays import Floats
from learners.estimators.decisions import Decisions
from learners.estimators.estimate import estimate
from learners.estimators.history import History


def unlogged_mass(log: History, chances: Floats) -> Floats:
    """Return, by situation, the chance of an action that was never logged there; for vectors, never logged at all."""
    is_logged = np.zeros(chances.shape, bool)
    if log.cells is None:
        is_logged[log.situation, log.action] = True
    else:
        is_logged[:, np.unique(log.action)] = True
    return np.minimum(1.0, np.where(is_logged, 0.0, chances).sum(axis=1))


def missing_ratio(ratio: Floats) -> float:
    """Return the unsupported mass that ratios betray, less three standard errors: with none, their mean is 1."""
    return max(0.0, float(1 - ratio.mean() - 3 * ratio.std() / np.sqrt(len(ratio))))


def share_that_leaves(log: History, chosen: Floats, mass: Floats) -> float:
    """Return the share of the target's episodes that would hold an unsupported action.

    That is the return of a reward of `mass` at each step, discounted by the chance of having stayed within the data.
    """
    if not mass.any():
        return 0.0
    within = np.clip(chosen / np.maximum(1 - mass, 1e-300), 0.0, 1.0)
    # Given as V̂, the mass is weighed by the steps before its own, as it must be.
    leaving = Decisions(log.lengths, reward=0.0, behaviour=log.probability, target=within, discount=1 - mass, v=mass)
    found = estimate(leaving, ["wdr"], resamples=0).values["wdr"]
    return 1.0 if found is None else min(1.0, found.value)
