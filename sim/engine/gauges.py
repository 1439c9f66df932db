"""Measuring learners as they learn: their error against the true values, and what their greedy policies earn."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from learners.values import Values
from sim.engine.stream import Measures, Stream
from sim.scenario.settings import Settings

if TYPE_CHECKING:
    from sim.engine.truth import Truth

Play = Callable[[Values | None, int, int], float | None]
"""Returns the mean return of these values' greedy policy, or with None of the behaviour, for a seed and episodes."""


class Gauges:
    def __init__(self, settings: Settings, truths: "dict[str, Truth]", play: Play) -> None:
        self._truths, self._play, self._evaluation = truths, play, settings.greedy_evaluation()
        self._error_every = int(settings.measure)
        self._play_every = (self._evaluation and self._evaluation.every) or 0

    def next_due(self, episodes: int) -> int:
        periods = filter(None, (self._error_every, self._play_every))
        return min((episodes + period - episodes % period for period in periods), default=2**62)

    def between_episodes(self, stream: Stream) -> None:
        episodes = stream.returns.count
        for pupil in stream.pupils:
            values, error, earned = pupil.learner.values, None, None
            if pupil.name in stream.diverged_at:
                continue
            if self._error_every and episodes % self._error_every == 0 and pupil.name in self._truths:
                error = self._truths[pupil.name].error(values.tabulate()[0])
            if self._play_every and episodes % self._play_every == 0 and values.per_action:
                earned = self._earned(values, stream)
            if error is not None or earned is not None:
                row = {"error": np.array([error], float), "greedy_return": np.array([earned], float)}
                stream.transcript.add(pupil.name, "measures", {"episode": np.array([episodes - 1], np.uint32)} | row, 1)

    def at_end(self, stream: Stream) -> dict[str, Measures]:
        if self._evaluation is None:
            return {}
        players = {
            p.name: p.learner.values
            for p in stream.pupils
            if p.learner.values.per_action and p.name not in stream.diverged_at
        }
        everyone = players | ({stream.actor: None} if stream.pupil is None else {})
        return {name: {"evaluation_return": self._earned(values, stream)} for name, values in everyone.items()}

    def _earned(self, values: Values | None, stream: Stream) -> float | None:
        assert self._evaluation is not None
        earned = self._play(values, stream.seed, self._evaluation.episodes)
        return earned if earned is not None and math.isfinite(earned) else None


def gauges(settings: Settings, truths: "Callable[[], dict[str, Truth]]", play: Play) -> Gauges | None:
    """Return the gauges that a scenario asks for, if any."""
    if not settings.measure and settings.evaluation is None:
        return None
    return Gauges(settings, truths() if settings.measure else {}, play)
