"""The importance-sampling and doubly robust estimators, with bootstrap intervals."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from attrs import frozen

from learners.arrays import Floats
from learners.errors import BadInput, suggestion
from learners.estimators.bootstrap import Interval, percentile_interval, resamples_of
from learners.estimators.decisions import Decisions
from learners.estimators.frequencies import Frequencies
from learners.estimators.importance import TERMS, WEIGHT, Weights, effective_size
from learners.machine import bind

ESTIMATORS = ("is", "wis", "pdis", "wpdis", "dr", "wdr")
_NO_WEIGHT = "the policy would have left every logged episode, so all weights are 0"
_OVERFLOW = "the weights are too large for a floating-point number"


@frozen(kw_only=True, eq=False)
class Estimates:
    values: dict[str, Interval | None]
    reasons: dict[str, str]
    """Why an estimate is None."""
    behaviour: Interval
    """The logged episodes' own mean return."""
    difference: Interval | None
    """`wdr` less the behaviour's return, resample by resample."""
    ess: float
    """The effective number of episodes."""
    effective_clusters: float
    returns: Floats
    """Each logged episode's, discounted."""


def estimate(
    log: Decisions,
    estimators: Sequence[str] = ESTIMATORS,
    *,
    resamples: int = 1000,
    seed: int = 0,
    frequencies: Frequencies | None = None,
) -> Estimates:
    """Estimate the target's return up to the episodes' ends. Weights are normalised anew in each resample."""
    for name in set(estimators) - set(ESTIMATORS):
        raise BadInput(f'there is no estimator "{name}". {suggestion(name, ESTIMATORS)}')
    sums = _Sums(log, by_step="wpdis" in estimators or "wdr" in estimators)
    points = _estimates(sums.of(np.ones((1, log.clusters))))
    ess, effective_clusters = effective_size(sums.weights.final), effective_size(sums.weights.terms[:, WEIGHT])
    blocks = resamples_of(log.clusters, resamples if log.clusters > 1 else 0, seed)
    found = map(sums.of, blocks) if frequencies is None else map(sums.refitting(frequencies), blocks)
    resampled = _estimates(np.concatenate([np.empty((0, _Sums.WIDTH)), *found]))

    def interval(name: str) -> Interval:
        return percentile_interval(float(points[name][0]), resampled[name])

    values = {name: interval(name) if ess and math.isfinite(points[name][0]) else None for name in estimators}
    return Estimates(
        values=values,
        reasons={name: _OVERFLOW if ess else _NO_WEIGHT for name in estimators if values[name] is None},
        behaviour=interval("behaviour"),
        difference=interval("difference") if values.get("wdr") else None,
        ess=ess,
        effective_clusters=effective_clusters,
        returns=sums.weights.returns,
    )


def _estimates(sums: Floats) -> dict[str, Floats]:
    count, returns, ordinary, per_decision, robust, weight, weighted_return, _, wpdis, wdr = sums.T
    with np.errstate(all="ignore"):
        return {
            "behaviour": returns / count,
            "is": ordinary / count,
            "wis": weighted_return / weight,
            "pdis": per_decision / count,
            "wpdis": wpdis,
            "dr": robust / count,
            "wdr": wdr,
            "difference": wdr - returns / count,
        }


def _weigh(weights: Weights, ratio: Floats) -> None:
    weights.weigh(ratio)


def _normalise(weights: Weights, block: Floats, found: Floats) -> None:
    for row in range(len(block)):
        found[row, -2], found[row, -1] = weights.normalised(block[row])


def _reweigh(weights: Weights, frequencies: Frequencies, copies: Floats) -> None:
    frequencies.refit(copies)
    weights.weigh(frequencies.ratio)


class _Sums:
    """For each resample in a block: the sums of `Weights.terms`, and then the two estimates normalised by step."""

    WIDTH = TERMS + 2

    def __init__(self, log: Decisions, by_step: bool) -> None:
        self.weights, block = Weights(log), np.empty((1, 1))
        bind(_weigh, self.weights, like=(log.ratio,))(log.ratio)
        self._normalise = bind(_normalise, self.weights, like=(block, block)) if by_step else None

    def of(self, block: Floats) -> Floats:
        found = np.full((len(block), self.WIDTH), np.nan)
        with np.errstate(all="ignore"):
            found[:, :-2] = block @ self.weights.terms
        if self._normalise is not None:
            self._normalise(block, found)
        return found

    def refitting(self, frequencies: Frequencies) -> Callable[[Floats], Floats]:
        reweigh = bind(_reweigh, self.weights, frequencies, like=(frequencies.ratio,))

        def one(copies: Floats) -> Floats:
            reweigh(copies)
            return self.of(copies[None])

        return lambda block: np.concatenate([one(copies) for copies in block])
