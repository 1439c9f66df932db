"""Lump rewards and reward rates, discounted exactly by the time since a decision."""

import math


class Account:
    __slots__ = ("_accrued_at", "_decay", "_discounted", "_gamma", "_plain", "_rate", "_since", "rates")

    def __init__(self, gamma: float = 1.0) -> None:
        self._gamma, self._decay = gamma, -math.log(gamma) if gamma else math.inf
        self._since = self._accrued_at = self._discounted = self._plain = self._rate = 0.0
        self.rates: dict[str, float] = {}
        """By who set each."""

    def add(self, amount: float, now: float) -> None:
        self._plain += amount
        self._discounted += amount * self._gamma ** (now - self._since)

    def set_rate(self, setter: str, rate: float, now: float) -> None:
        if self._rate:
            self._accrue(now)
        self.rates[setter] = rate
        self._rate, self._accrued_at = sum(self.rates.values()), now

    def _accrue(self, now: float) -> None:
        """A rate ρ held from t for a span τ is worth ρ·γ^t·(1 − e^(−βτ))/β, where γ = e^(−β)."""
        if span := now - self._accrued_at:
            decay = self._decay
            weight = -math.expm1(-decay * span) / decay if decay else span
            self._plain += self._rate * span
            self._discounted += self._rate * weight * self._gamma ** (self._accrued_at - self._since)

    def settle(self, now: float) -> tuple[float, float, float]:
        """Return the discounted reward, the undiscounted reward and the time since last settled, and start again."""
        if self._rate:
            self._accrue(now)
        settled = self._discounted, self._plain, now - self._since
        self._since = self._accrued_at = now
        self._discounted = self._plain = 0.0
        return settled
