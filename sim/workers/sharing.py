"""Deciding who runs a run's trials. The log's digest is the same whoever does."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING

from learners.errors import BadInput, Failure
from learners.model import Model
from sim.journal.log import Log
from sim.journal.reader import FolderLog
from sim.journal.recorder import Recorder
from sim.trials.plan import Plan
from sim.trials.running import run_trials
from sim.workers.crew import Crew
from sim.workers.porter import Porter
from sim.workers.shift import end, job_for

if TYPE_CHECKING:
    from sim.workers.cluster import Cluster

Progress = Callable[[float], None]
"""Told the share of the run that is done."""

_SAMPLE_SECONDS = 0.05
_WORTH_SHARING_SECONDS = 1.5
"""About twice what a worker takes to start."""
_POLL_SECONDS = 0.2
_DESERTED_SECONDS = 120


def connect(plan: Plan, address: str, jobs: int | None) -> "Cluster":
    if jobs is not None:
        raise BadInput("--jobs counts this machine's processes, and --cluster uses the cluster's. Give one of them.")
    if plan.source is not None or plan.observers:
        raise BadInput("--cluster: a replay's data, and observers, stay in this process. Remove the option.")
    from sim.workers.cluster import Cluster

    return Cluster(address)


def run_on_cluster(plan: Plan, log: Log, cluster: "Cluster", progress: Progress | None) -> None:
    from sim.workers.cluster import ClusterStation

    crew, job = Crew(log), job_for(plan, log.header.log, isinstance(log, FolderLog), ships_files=True)
    stations: dict[str, ClusterStation] = {}
    last_staffed = time.monotonic()
    try:
        while crew.wait(_POLL_SECONDS if stations else 0.02):
            addresses = cluster.addresses()
            # A worker with nothing left to take leaves the crew, and is wanted again if another hands trials back.
            for address in addresses if crew.waiting and not crew.hands else set(addresses) - stations.keys():
                stations[address] = ClusterStation(cluster, address)
                crew.hire(stations[address], job, is_promised_work=True)
            if addresses:
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > _DESERTED_SECONDS:
                raise Failure("the cluster has no workers. Start some with `dask worker ADDRESS`, then --resume.")
            if progress is not None:
                progress(crew.done / plan.trials)
    finally:
        crew.dismiss()
        with suppress(OSError):
            cluster.client.run(end, job.token, on_error="ignore")


def run_here(plan: Plan, log: Log, jobs: int | None, progress: Progress | None) -> None:
    """Run trials in this process, and in `jobs` − 1 others; by default on every core, once that would pay."""
    crew = Crew(log)
    porter, to_files = Porter(crew.accept), isinstance(log, FolderLog)
    recorder = Recorder(log.header.log, porter.carry if to_files else crew.accept, to_files, plan.names)
    with closing(porter), ExitStack() as stack:
        pace = _Pace(plan.trials)
        may_hire = jobs is None and _is_portable(plan)

        def hire(count: int) -> None:
            from sim.workers.local import LocalStation

            job = job_for(plan, log.header.log, recorder.to_files, ships_files=False)
            for _ in range(count):
                stack.callback((station := LocalStation()).close)
                crew.hire(station, job, is_promised_work=jobs is not None)
            stack.callback(crew.dismiss)

        def tick(trial: int, share: float) -> None:
            nonlocal may_hire
            if progress is not None:
                progress((crew.done + share) / plan.trials)
            if may_hire and crew.waiting and pace.is_slow(crew.done + share):
                from loky import cpu_count

                may_hire = False
                hire(min(cpu_count() - 1, crew.waiting))

        if jobs is not None and jobs > 1 and not plan.observers:
            hire(min(jobs, crew.waiting) - 1)
        while True:
            run_trials(plan, crew.own_trials(), recorder, crew.prefix, tick)
            porter.wait()
            if not crew.wait(_POLL_SECONDS):
                return
            tick(0, 0.0)


def _is_portable(plan: Plan) -> bool:
    """Objects given in Python may count on being the only copy, so they leave this process only when asked to."""
    return not plan.observers and all(isinstance(thing, Model) for thing in plan.scenario.library.objects.values())


class _Pace:
    def __init__(self, trials: int) -> None:
        self._trials = trials
        self._first: tuple[float, float] | None = None

    def is_slow(self, done: float) -> bool:
        """Tell whether what is left would take long. Timing starts at the first news, after any compiling."""
        self._first = self._first or (time.monotonic(), done)
        seconds, gained = time.monotonic() - self._first[0], done - self._first[1]
        return seconds > _SAMPLE_SECONDS and seconds * (self._trials - done) > _WORTH_SHARING_SECONDS * gained
