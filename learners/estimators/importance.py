"""Importance weights, and the sums that the estimators make of them."""

import math

import numpy as np

from learners.arrays import Floats
from learners.estimators.decisions import Decisions
from learners.machine import compiled, unsigned

COUNT, RETURN, ORDINARY, PER_DECISION, ROBUST, WEIGHT, WEIGHTED_RETURN = range(7)
"""The columns of `Weights.terms`. The last two are scaled alike, and mean something only as a ratio."""
TERMS = 8
"""One more than there are: products with eight columns are the faster."""
_SMALL, _LARGE = 2.0**-200, 2.0**200
_NO_POWER = -(2**30)


@compiled
def scaled(weight: float, power: int) -> float:
    return weight if power == 0 else math.ldexp(weight, power)


@compiled
class Weights:
    """wₜ = ρ₀·ρ₁·…·ρₜ, kept as weight × 2^power so that no episode is long enough to overflow it.

    An episode that has ended keeps its last weight and earns nothing more, which is what makes episodes of uneven
    length comparable at each step (Thomas and Brunskill, 2016).
    """

    def __init__(self, log: Decisions) -> None:
        self.log = log
        self.weight, self.power = np.empty(len(log.ratio)), np.empty(len(log.ratio), np.int32)
        self.top = np.empty(log.longest + 1, np.int64)
        """By step number, the power by which weights are divided before they are compared."""
        self.returns, self.final = np.empty(log.episodes), np.empty(log.episodes)
        self.terms = np.empty((log.clusters, TERMS))
        """Summed over each cluster's episodes: any resample's sums are then one product away."""
        self.by_step = np.empty((log.longest, 5))

    def weigh(self, ratio: Floats) -> None:
        log, top = self.log, self.top
        self.terms[:], top[:] = 0.0, _NO_POWER
        for episode in range(log.episodes):
            self.follow(episode, ratio)
        self.raise_top_to_ended()
        for episode in range(log.episodes):
            last, terms = log.offsets[episode + 1] - 1, self.terms[log.cluster[episode]]
            self.final[episode] = scaled(self.weight[last], self.power[last] - top[log.longest])
            terms[WEIGHT] += self.final[episode]
            terms[WEIGHTED_RETURN] += self.final[episode] * self.returns[episode]

    def follow(self, episode: int, ratio: Floats) -> None:
        """Add one episode's G, w·G, Σ γᵗ·wₜ·rₜ and Σ γᵗ·[wₜ·(rₜ − Q̂ₜ) + wₜ₋₁·V̂ₜ] (Jiang and Li, 2016)."""
        log, first = self.log, self.log.offsets[episode]
        weight, power, now, discount = 1.0, 0, 1.0, 1.0
        total, per_decision, robust = 0.0, 0.0, 0.0
        for number in range(log.offsets[episode + 1] - first):
            row, at, before = unsigned(first + number), unsigned(number), now
            weight *= ratio[row]
            if weight > 0.0:
                if not _SMALL < weight < _LARGE:
                    weight, shift = math.frexp(weight)
                    power += shift
                self.top[at] = max(self.top[at], power)
            self.weight[row], self.power[row], now = weight, power, scaled(weight, power)
            total += discount * log.reward[row]
            per_decision += discount * now * log.reward[row]
            robust += discount * (now * (log.reward[row] - log.q[row]) + before * log.v[row])
            discount *= log.discount[row]
        self.returns[episode] = total
        terms = self.terms[log.cluster[episode]]
        terms[COUNT] += 1.0
        terms[RETURN] += total
        terms[ORDINARY] += now * total
        terms[PER_DECISION] += per_decision
        terms[ROBUST] += robust

    def raise_top_to_ended(self) -> None:
        log, ended = self.log, np.full(len(self.top), _NO_POWER)
        for episode in range(log.episodes):
            last, length = log.offsets[episode + 1] - 1, log.offsets[episode + 1] - log.offsets[episode]
            if self.weight[last] > 0.0:
                ended[length] = max(ended[length], self.power[last])
        highest = _NO_POWER
        for number in range(len(self.top)):
            highest = max(highest, ended[number])
            self.top[number] = max(self.top[number], highest)

    def normalised(self, copies: Floats) -> tuple[float, float]:
        """Return the per-decision and doubly robust estimates with each step's weights made to sum to 1."""
        self.by_step[:] = 0.0
        count = 0.0
        for episode in range(self.log.episodes):
            times = copies[self.log.cluster[episode]]
            if times:
                self.add_by_step(episode, times)
                count += times
        per_decision, robust, ended, before = 0.0, 0.0, 0.0, count
        for number in range(self.log.longest):
            running, ending, paid, surprise, expected = self.by_step[number]
            now = running + ended
            per_decision += paid / now
            robust += surprise / now + expected / before
            ended, before = scaled(ended + ending, self.top[number] - self.top[number + 1]), now
        return per_decision, robust

    def add_by_step(self, episode: int, times: float) -> None:
        log, first = self.log, self.log.offsets[episode]
        now, discount, length = times, 1.0, log.offsets[episode + 1] - first
        for number in range(length):
            row, at, before = unsigned(first + number), unsigned(number), now
            now = times * scaled(self.weight[row], self.power[row] - self.top[at])
            self.by_step[at, 0] += now
            self.by_step[at, 2] += discount * now * log.reward[row]
            self.by_step[at, 3] += discount * now * (log.reward[row] - log.q[row])
            self.by_step[at, 4] += discount * before * log.v[row]
            discount *= log.discount[row]
        self.by_step[length - 1, 1] += now


def effective_size(weights: Floats) -> float:
    """Return (Σw)² / Σw²: how many equally weighted samples these are worth (Kish, 1965)."""
    if not weights.max() > 0:
        return 0.0
    shares = weights / weights.max()
    return float(shares.sum() ** 2 / (shares**2).sum())
