"""Every estimator, the checks on the data, and the verdict, for one log and one policy."""

import math
from collections.abc import Callable

import numpy as np
from attrs import evolve, frozen

from learners.arrays import Floats, Integers
from learners.estimators.decisions import Decisions
from learners.estimators.direct import cross_fitted, fitted_q_evaluation
from learners.estimators.estimate import Estimates, estimate
from learners.estimators.fitted import FittedValues
from learners.estimators.frequencies import Frequencies
from learners.estimators.history import History, Target
from learners.estimators.support import missing_ratio, share_that_leaves, unlogged_mass
from learners.estimators.verdict import CANNOT_TELL, Verdict, compare, doubts

CROSS_FIT_WIDENING = math.sqrt(2)
"""Each fold both teaches the others' policies and judges its own. Where chance alone picks the policy, that doubles
the variance, and resampling with the policies held fixed cannot see it."""
_MOST_WORK = 3 * 10**9
_FEWEST_FITS = 100


@frozen(kw_only=True)
class Assessment:
    verdict: Verdict
    why: str
    reliable: bool
    found: Estimates
    unsupported: float
    """The target's mean chance, over the logged steps, of an action never logged in that situation."""
    unsupported_episodes: float


def assess(
    log: History, target: Target, *, is_estimated: bool = False, resamples: int = 1000, seed: int = 0
) -> Assessment:
    """Judge a target. `is_estimated` says that the log's probabilities are its own frequencies."""
    folds = log.folds(seed)
    chosen = _by_step(log, target, folds, lambda table, rows: table[log.situation[rows], log.action[rows]])
    mass = _by_step(log, target, folds, lambda table, rows: unlogged_mass(log, table)[log.situation[rows]])
    if log.cells is not None:
        mass = np.maximum(mass, missing_ratio(chosen / log.probability))
    values = FittedValues(log, target.tables[0].shape[1])
    q, v = cross_fitted(values, log, target, folds) if values.work() <= _MOST_WORK else (0.0, 0.0)
    steps = {"reward": log.reward, "behaviour": log.probability, "discount": log.discount}
    decisions = Decisions(log.lengths, **steps, target=chosen, q=q, v=v, cluster=log.cluster)
    frequencies = Frequencies(decisions, log.situation, log.action) if is_estimated else None
    found = estimate(decisions, resamples=resamples, seed=seed, frequencies=frequencies)
    if obstacle := _obstacle_to_fitting(values, log, mass):
        found = evolve(found, values=found.values | {"fqe": None}, reasons=found.reasons | {"fqe": obstacle})
    else:
        fits = min(resamples, _MOST_WORK // (values.work() * len(target.tables)))
        fitted = fitted_q_evaluation(values, log, target, folds, fits if fits >= _FEWEST_FITS else 0, seed)
        found = evolve(found, values=found.values | {"fqe": fitted})
    leaving = share_that_leaves(log, chosen, mass)
    found = _widened(found, CROSS_FIT_WIDENING if len(target.tables) > 1 else 1.0, leaving)
    doubted = " ".join(doubts(found, leaving, log.clusters < len(log.lengths)))
    verdict, why = (CANNOT_TELL, doubted) if doubted else compare(found)
    return Assessment(
        verdict=verdict,
        why=why,
        reliable=not doubted,
        found=found,
        unsupported=float(mass.mean()),
        unsupported_episodes=leaving,
    )


def _by_step(log: History, target: Target, folds: Integers, look_up: Callable[[Floats, Integers], Floats]) -> Floats:
    """Return something of each step's own table."""
    found, owner = np.empty(len(log.action)), folds[log.cluster[log.episode]] % len(target.tables)
    for fold, table in enumerate(target.tables):
        rows = np.flatnonzero(owner == fold)
        found[rows] = look_up(table, rows)
    return found


def _obstacle_to_fitting(values: FittedValues, log: History, mass: Floats) -> str:
    if log.cells is not None:
        return "the states are vectors, and a fit over features has an error that no interval would show"
    if values.work() > _MOST_WORK:
        return "episodes this long over this many states are too much to fit, so the doubly robust estimates use Q̂ = 0"
    if math.isclose(mass[log.offsets[:-1]].min(), 1):
        return "none of the policy's first actions was ever logged"
    return ""


def _widened(found: Estimates, factor: float, leaving: float) -> Estimates:
    """An episode that leaves the data might end as well as the best one logged, or as badly as the worst."""
    margin = leaving * float(np.ptp(found.returns))
    values = {
        name: interval and interval.widened(factor, margin if name == "wdr" else 0.0)
        for name, interval in found.values.items()
    }
    return evolve(found, values=values, difference=found.difference and found.difference.widened(factor, margin))
