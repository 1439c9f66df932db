"""Trying fixed policies on fresh runs of a model. Every policy meets the same random numbers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from learners.intervals import mean_over_trials
from sim.engine.stream import Measures, Stream
from sim.hosting import choosers
from sim.hosting.casts import casts, controller
from sim.hosting.clock import Streams, Watchdog
from sim.hosting.learned import rows_of
from sim.hosting.stage import Action, Choice, Chooser, Stop
from sim.hosting.troupe import Troupe
from sim.scenario.settings import DEFAULT_MAX_STEPS, GreedyEvaluation

_STUCK = "in [evaluation], the model kept busy without deciding or letting time pass. See that each process yields."


class Replication(NamedTuple):
    """What one run of the model earned after its warm-up, and in how long."""

    total: float
    span: float
    terminated: bool


class _Attempt:
    def __init__(self, troupe: Troupe, policies: Mapping[str, Chooser], until: float | None, label: str) -> None:
        self._troupe, self._policies, self._until = troupe, policies, until
        self._warm_up, self._watchdog = troupe.settings.warm_up, Watchdog(_STUCK)
        self._decisions, self._most = 0, troupe.settings.max_steps or (math.inf if until else DEFAULT_MAX_STEPS)
        self._clock, self._stage = troupe.stage(self._chooser_of, label)

    def _chooser_of(self, maker: str) -> Chooser:
        actor = controller(self._troupe.settings, self._policies, maker)
        choose = self._troupe.understudy(maker) if actor is None else self._policies[actor]

        def counted(state: Any, legal: Sequence[Action], suggested: Action) -> Choice:
            if self._stage.is_over or self._decisions == self._most:
                self._stage.is_over = True
                raise Stop
            self._decisions += self._clock.now >= self._warm_up
            self._note(5)
            return choose(state, legal, suggested)

        return counted

    def _note(self, events: int) -> None:
        now = self._clock.now
        self._watchdog.note(events, now if self._until else min(now, self._warm_up), self._until or self._decisions)

    def _run_to(self, horizon: float) -> None:
        while events := self._clock.advance(self._stage, horizon):
            self._note(events)

    def run(self, streams: Streams) -> Replication:
        clock, stage, tally = self._clock, self._stage, self._stage.tally
        assert tally is not None
        self._troupe.world.start(clock, stage, streams)
        if self._warm_up:
            self._run_to(math.nextafter(self._warm_up, 0))
            tally.settle(self._warm_up)
        self._run_to(self._until or math.inf)
        terminated = stage.has_terminated or (not stage.is_over and clock.peek() == math.inf)
        end = clock.now if stage.is_over or terminated else self._until or clock.now
        stage.is_over = True
        return Replication(*tally.settle(max(end, self._warm_up))[1:], terminated)


class Trier:
    """Gives the final measures of one trial's streams."""

    def __init__(self, troupe: Troupe, streams: list[Stream], evaluation: GreedyEvaluation) -> None:
        self._troupe, self._streams, self._evaluation = troupe, streams, evaluation
        self._tried: dict[tuple[str, ...], list[Replication]] = {}

    def _chooser(self, name: str) -> Chooser | None:
        for stream in self._streams:
            for pupil in stream.pupils:
                if pupil.name == name and pupil.learner.values.per_action and name not in stream.diverged_at:
                    return choosers.greedy(rows_of(pupil.learner.values, stream.space), choosers.uniform)
        return self._troupe.rules.get(name)

    def _try(self, names: Mapping[str, str]) -> list[Replication]:
        """Run the model with each actor's decision makers following the policy of the given name."""
        if (key := tuple(names.values())) not in self._tried:
            policies = {actor: policy for actor, name in names.items() if (policy := self._chooser(name))}
            seed, until = self._streams[0].seed, self._evaluation.until
            self._tried[key] = [
                _Attempt(self._troupe, policies, until, f"{seed}/{number}").run(Streams(seed, f"evaluation/{number}"))
                for number in range(self._evaluation.episodes if len(policies) == len(names) else 0)
            ]
        return self._tried[key]

    def measures(self, stream: Stream, name: str) -> Measures:
        runs = self._try({each.actor: each.actor for each in self._streams} | {stream.actor: name})
        if not runs:
            return {}
        settings = self._troupe.settings
        is_rate = not settings.episodes and not any(run.terminated for run in runs) and all(run.span for run in runs)
        own = _scores(runs, is_rate)
        found = {"reward_rate" if is_rate else "evaluation_return": float(own.mean())}
        # With several seeds, the interval that counts is the one over seeds, which the run's results give.
        rivals = [cast for cast in casts(settings) if set(cast) <= set(settings.behaviours)]
        for cast in rivals if settings.seeds == 1 and name in settings.learners else ():
            gain = mean_over_trials(own - _scores(self._try({actor: actor for actor in cast}), is_rate))
            found[key := f"gain_over_{'+'.join(cast)}"] = gain.value
            if gain.half_width is not None:
                found |= {f"{key}_low": gain.value - gain.half_width, f"{key}_high": gain.value + gain.half_width}
        return {key: value if math.isfinite(value) else None for key, value in found.items()}


def _scores(runs: list[Replication], is_rate: bool) -> Any:
    return np.array([run.total / (run.span or math.nan) if is_rate else run.total for run in runs])
