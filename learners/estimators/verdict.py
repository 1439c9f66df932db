"""Better, worse, or this data cannot tell. benchmarks/intervals.py holds the simulations behind the thresholds."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from learners.estimators.bootstrap import ROUNDING
from learners.estimators.estimate import Estimates

Verdict = Literal["better", "worse", "this data cannot tell"]
CANNOT_TELL: Verdict = "this data cannot tell"
LEAST_ESS = 30
LEAST_CLUSTERS = 15
LEAST_UNUSUAL = 20
MOST_UNSUPPORTED = 0.05


def doubts(found: Estimates, unsupported_episodes: float, is_clustered: bool) -> Iterator[str]:
    """Yield each reason why the intervals cannot be relied on."""
    if not found.ess:
        yield "No logged episode is one that the policy could have produced."
        return
    if found.ess < LEAST_ESS:
        yield f"The effective sample size is {found.ess:.3g}, and a verdict needs {LEAST_ESS}."
    elif is_clustered and found.effective_clusters < LEAST_CLUSTERS:
        yield f"The weight rests on {found.effective_clusters:.3g} participants, and a verdict needs {LEAST_CLUSTERS}."
    elif (unusual := len(found.returns) - np.unique(found.returns, return_counts=True)[1].max()) < LEAST_UNUSUAL:
        yield f"Only {unusual} of the returns differ from the commonest, and a verdict needs {LEAST_UNUSUAL}."
    if unsupported_episodes > MOST_UNSUPPORTED:
        yield (
            f"In {unsupported_episodes:.1%} of its episodes the policy would take an action never logged in that "
            f"state, and a verdict allows {MOST_UNSUPPORTED:.0%}."
        )


def compare(found: Estimates) -> tuple[Verdict, str]:
    """Return the verdict of the paired difference, taken at its word, and why."""
    gain, noise = found.difference, ROUNDING * abs(found.behaviour.value)
    if gain is None or gain.low is None or gain.high is None:
        return CANNOT_TELL, "The difference from the behaviour has no interval."
    span = f"(95% interval {gain.low:.4g} to {gain.high:.4g})"
    if gain.low > noise:
        return "better", f"The policy would return {gain.value:.4g} more an episode than the behaviour did {span}."
    if gain.high < -noise:
        span = f"(95% interval {-gain.high:.4g} to {-gain.low:.4g} less)"
        return "worse", f"The policy would return {-gain.value:.4g} less an episode than the behaviour did {span}."
    return CANNOT_TELL, f"The difference from the behaviour, {gain.value:.4g} an episode, could be 0 {span}."
