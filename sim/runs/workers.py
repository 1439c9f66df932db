"""Sharing a run's trials among processes."""

from collections.abc import Callable

from sim.engine.plan import Plan
from sim.engine.trials import run_trials
from sim.journal.log import Log
from sim.journal.reader import FolderLog
from sim.journal.recorder import Recorder
from sim.runs.resuming import Prefixes, unfinished

Progress = Callable[[float], None]
"""Told the share of the run that is done."""


def run_unfinished(plan: Plan, log: Log, jobs: int | None, cluster: str | None, progress: Progress | None) -> None:
    """Run each trial that the log does not yet hold to its end."""
    recorder = Recorder(log.header.log, log.accept, isinstance(log, FolderLog))
    run_trials(
        plan,
        unfinished(log),
        recorder,
        Prefixes(log),
        progress and (lambda trial, share: progress((trial + share) / plan.trials)),
    )
