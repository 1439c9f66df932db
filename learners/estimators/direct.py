"""What fitted values are used for: an estimate of their own, and the doubly robust estimators' Q̂."""

import numpy as np

from learners.arrays import Floats, Integers
from learners.estimators.bootstrap import Interval, percentile_interval, resamples_of
from learners.estimators.fitted import FittedValues, predict, start_total
from learners.estimators.history import History, Target
from learners.machine import bind


def cross_fitted(values: FittedValues, log: History, target: Target, folds: Integers) -> tuple[Floats, Floats]:
    """Return each step's Q̂ and V̂ from a fit that never saw its fold, so that their errors cannot bias an estimate."""
    q, v = np.zeros(len(log.action)), np.zeros(len(log.action))
    latest_first = np.argsort(-log.number, kind="stable")
    fold_of_row = folds[log.cluster[log.episode[latest_first]]]
    for fold in np.unique(folds):
        rows, chances = latest_first[fold_of_row == fold], target.table(fold)
        arguments = ((folds != fold).astype(float), _by_cell(chances, log), chances, rows, log.number[rows])
        q[rows], v[rows] = bind(predict, values, like=arguments)(*arguments)
    return q, v


def _by_cell(chances: Floats, log: History) -> Floats:
    if log.cells is None:
        return chances
    sums = np.stack([np.bincount(log.cells, column) for column in chances.T], axis=1)
    return sums / np.maximum(1, np.bincount(log.cells))[:, None]


def fitted_q_evaluation(
    values: FittedValues, log: History, target: Target, folds: Integers, resamples: int, seed: int
) -> Interval:
    """Return the mean fitted value of the first states. Each resample is fitted anew.

    A policy that was learned for one fold is fitted on that fold alone: the others would flatter it.
    """
    sizes = np.bincount(log.cluster).astype(float)
    total = bind(start_total, values, like=(sizes, target.tables[0]))
    parts = [(folds % len(target.tables) == fold, table) for fold, table in enumerate(target.tables)]

    def value(copies: Floats) -> float:
        return float(sum(total(copies * is_member, table) for is_member, table in parts) / (copies @ sizes))

    blocks = resamples_of(log.clusters, resamples if log.clusters > 1 else 0, seed)
    return percentile_interval(value(np.ones(log.clusters)), np.array([value(row) for rows in blocks for row in rows]))
