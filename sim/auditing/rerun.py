"""Simulating a log's trials again from their seeds, which also checks what the environment did."""

from collections.abc import Callable
from os import PathLike, fspath
from typing import Any

from learners.errors import BadInput
from sim.auditing.comparer import Comparer, require_same
from sim.auditing.origins import is_foreign, is_human
from sim.auditing.verdict import TOLERANCE, Diverged, Fault, diverged
from sim.journal.log import Log
from sim.journal.records import OWNER, StreamState
from sim.journal.spaces import encode_space
from sim.runs.run import Run
from sim.scenario.scenario import Scenario
from sim.sources.scenario_source import source_of
from sim.trials.plan import Plan
from sim.trials.running import run_trials

_SUMMARY = ("seed", "point", "label", "gamma", "status", "steps", "episodes", "time", "mean_return", "recent_return")


class _Judge(Comparer):
    def __init__(self, log: Log, tolerance: float) -> None:
        super().__init__(log, tuple(OWNER))
        self._tolerance = tolerance

    def is_due(self) -> bool:
        return False

    def space(self, space: Any) -> str:
        return encode_space(space).digest

    def state(self, stream: StreamState) -> None:
        logged, tolerance = self.log.streams.get((stream.trial, stream.actor)), self._tolerance
        if logged is None:
            raise diverged(stream, stream.actor, "the log holds nothing of it")
        self.end(logged, self.tables)
        require_same(logged, logged.actor, logged, stream, *_SUMMARY, "starts", "measures", tolerance=tolerance)
        for name, learner in logged.learners.items():
            require_same(logged, name, learner, stream.learners[name], "status", "measures", tolerance=tolerance)
        if stream.space != encode_space(self.log.space(logged)).digest:
            raise diverged(logged, logged.actor, "its states and actions are not labelled as the environment has them")


def rerun(log: Log, scenario: Scenario, source: Any, progress: Callable[[float], None] | None) -> int:
    """Run each trial that had stopped, and return how many updates agreed."""
    if any(is_human(scenario.settings, actor) for actor in scenario.settings.actors):
        raise BadInput("--rerun: a person chose this run's actions, and no seed repeats those. Audit it without.")
    if source is not None:
        scenario = scenario.changed({"source.path": scenario.library.keep(_data(source))})
    plan = Plan(scenario, source_of(scenario), log.header.log != "summary")
    if plan.trials != log.header.trials:
        raise Diverged(Fault(message=f"the log has {log.header.trials:,} trials, and should have {plan.trials:,}"))
    judge = _Judge(log, tolerance := TOLERANCE if is_foreign(log.header) else 0.0)
    trials: dict[int, list[StreamState]] = {}
    for stream in filter(log.has_stopped, log.ordered()):
        trials.setdefault(stream.trial, []).append(stream)
        judge.tolerances |= dict.fromkeys((stream.actor, *stream.learners), tolerance)
    told = None if progress is None else lambda trial, share: progress((trial + share) / plan.trials)
    run_trials(plan, trials, judge, lambda trial: judge.begin(trials[trial]), told)
    return judge.updates


def _data(source: Any) -> Any:
    if isinstance(source, Run):
        return source.log
    if isinstance(source, list | tuple):
        return _data(source[0]) if len(source) == 1 else [_data(each) for each in source]
    return fspath(source) if isinstance(source, PathLike) else source
