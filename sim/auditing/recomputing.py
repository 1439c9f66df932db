"""Replaying each trial of a log, and holding all that the log says of it to what comes out."""

from collections.abc import Callable
from itertools import groupby

import numpy as np
import simpy
from attrs import evolve

from learners.errors import BadInput
from learners.policies import UnlistedState
from sim.auditing.comparer import Comparer, require_same
from sim.auditing.referee import WrongProbability
from sim.auditing.rig import AuditRig
from sim.auditing.seal import require_digest
from sim.auditing.verdict import Diverged, diverged, mismatch
from sim.hosting.casts import is_model
from sim.journal.faults import Damaged
from sim.journal.log import Log
from sim.journal.records import StreamState
from sim.scenario.scenario import Scenario
from sim.trials.running import describe

Settled = Callable[[Scenario], tuple[Scenario, frozenset[str]]]
"""Given the scenario at a point, returns the one to judge by, and the learners whose rule that replaces."""


class Recomputation:
    def __init__(self, log: Log) -> None:
        self.log, self.comparer = log, Comparer(log, ("episodes", "updates", "values"))
        self.steps = 0
        self.inexact: set[str] = set()
        self.unsettled: list[StreamState] = []
        """Failed trials whose last updates or values came from a step that was never completed."""

    def run(self, scenario: Scenario, settled: Settled, progress: Callable[[float], None] | None) -> None:
        total = max(1, sum(stream.steps for stream in self.log.streams.values()))
        for (point, *_), group in groupby(self.log.ordered(), lambda s: (s.point, s.actor, s.space, s.gamma)):
            here, substitutes = settled(scenario.at(point))
            rig = AuditRig(here, self.log, streams := list(group), substitutes)
            self.comparer.tolerances = rig.tolerances()
            self.inexact |= self.comparer.tolerances.keys()

            def settle(rig: AuditRig = rig) -> None:
                if progress is not None:
                    progress((self.steps + rig.streams[0].steps) / total)

            for nth, logged in enumerate(streams):
                self.comparer.begin([logged])
                rig.streams[0].open(self.comparer, (logged.trial, logged.point, logged.seed), (), None)
                rig.prepare(nth)
                with np.errstate(over="ignore", invalid="ignore"):
                    found = self._trial(rig, logged, settle)
                if found is None:
                    self.unsettled.append(logged)
                else:
                    _require_summary(logged, found, here, substitutes)
                # Rows that agree only within a tolerance have another digest than the logged ones.
                require_digest(self.log, logged, found.digest if found and not self.comparer.tolerances else None)
                self.steps += logged.steps

    def _trial(self, rig: AuditRig, logged: StreamState, settle: Callable[[], None]) -> StreamState | None:
        """Return the state that the trial comes to, or None if it failed where that cannot be repeated."""
        stream, comparer, has_failed = rig.streams[0], self.comparer, logged.status == "failed"
        has_stopped = self.log.has_stopped(logged)
        try:
            clock = simpy.Environment()
            clock.run(clock.process(rig.process(clock, settle)))
            if has_stopped and not has_failed:
                stream.finish()
        except (BadInput, Damaged, Diverged, OSError):
            raise
        except Exception as error:
            if not has_failed or isinstance(error, WrongProbability):
                raise _blamed(logged, error) from None
            return None
        if has_failed and comparer.surplus(logged, "updates"):
            return None
        comparer.end(logged, ("updates", "episodes"))
        if not has_stopped:
            return stream.state()
        try:
            found = stream.close(logged.message if has_failed else "", {})
        except Diverged:
            if not has_failed:
                raise
            return None
        comparer.end(logged, ("values",))
        return found


def _blamed(logged: StreamState, error: Exception) -> Diverged:
    if isinstance(error, WrongProbability):
        episode, step, claim, chance = error.args
        return mismatch(logged, logged.actor, "probability", claim, chance, table="steps", episode=episode, step=step)
    cause = "a policy file lacks a state that they reach" if isinstance(error, UnlistedState) else describe(error)
    return diverged(logged, logged.actor, f"its steps cannot be learned from: {cause}")


def _require_summary(logged: StreamState, found: StreamState, scenario: Scenario, substitutes: frozenset[str]) -> None:
    settings, actor = scenario.settings, logged.actor
    require_same(logged, actor, logged, found, "steps", "episodes", "mean_return", "recent_return")
    if settings.source is None and not is_model(settings):
        require_same(logged, actor, logged, found, "time")
    if found.status == "running" or logged.status == "failed":
        return
    if settings.source is not None:
        once = [(state, count // settings.passes) for state, count in found.starts]
        require_same(logged, actor, logged, evolve(found, starts=once), "starts")
    for name, learner in logged.learners.items():
        own = () if name in substitutes else ("on_policy", "defaults")
        require_same(logged, name, learner, found.learners[name], "per_action", "status", "closing", *own)
    status = logged.learners[actor].status if settings.source is None and actor in logged.learners else "done"
    require_same(logged, actor, logged, evolve(found, status=status), "status")
