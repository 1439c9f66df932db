"""Intervals for a mean over independent trials."""

import math

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike


@frozen
class Mean:
    value: float
    half_width: float | None
    """Of the 95% interval; None for a single trial."""
    trials: int

    def __str__(self) -> str:
        if not self.half_width:
            return f"{self.value:.6g}"
        decimals = 1 - math.floor(math.log10(self.half_width)) if math.isfinite(self.half_width) else 99
        style = f",.{max(decimals, 0)}f" if -9 < decimals < 9 else ".3g"
        return f"{self.value:{style}} ± {self.half_width:{style}}"


def t_quantile(trials: ArrayLike) -> ArrayLike:
    """Return the factor that turns a standard error over so many trials into half of a 95% interval."""
    from scipy.special import stdtrit

    return stdtrit(np.asarray(trials) - 1, 0.975)


def mean_over_trials(samples: ArrayLike) -> Mean:
    """Return the mean with Student's interval. A sample is a whole trial's figure: its episodes are not independent."""
    numbers = np.asarray(samples, float)
    with np.errstate(over="ignore", invalid="ignore"):
        if len(numbers) < 2 or not np.isfinite(numbers).all():
            return Mean(float(numbers.mean()), None, len(numbers))
        spread = 0.0 if numbers.min() == numbers.max() else numbers.std(ddof=1) / math.sqrt(len(numbers))
        return Mean(float(numbers.mean()), float(t_quantile(len(numbers)) * spread), len(numbers))  # type: ignore[arg-type, operator]
