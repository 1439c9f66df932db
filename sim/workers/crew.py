"""Handing out a run's trials, and taking their parcels into its log."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from learners.errors import Failure
from sim.engine.transcript import Prefix
from sim.journal.log import Log
from sim.journal.recorder import Parcel
from sim.trials.resuming import Prefixes, unfinished
from sim.workers.shift import Job, Lost, ask, begin

_BATCH_SECONDS = 2.0
"""A worker is idle while the last parcel of each batch is written."""
_LOSSES = 3


class Station(Protocol):
    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Run a function in one particular worker. Raises Lost if that has gone."""


class Crew:
    """A thread serves each worker. Trials that a lost worker had begun go on elsewhere, as a resumed run's do."""

    def __init__(self, log: Log) -> None:
        self._log, self._backlog = log, deque(unfinished(log))
        self._prefixes = Prefixes(log)
        self._changed, self._writing = threading.Condition(), threading.Lock()
        self._losses: Counter[int] = Counter()
        self._error: BaseException | None = None
        self._is_dismissed = False
        self.hands, self.busy = 0, 0
        """How many workers there are, and how many hold trials."""
        self.done = log.header.trials - len(self._backlog)

    @property
    def waiting(self) -> int:
        return len(self._backlog)

    def accept(self, parcel: Parcel) -> None:
        with self._writing:
            if self._is_dismissed:
                raise Lost
            self._log.accept(parcel)

    def prefix(self, trial: int) -> Prefix | None:
        if trial not in self._prefixes:
            return None
        with self._writing:
            return self._prefixes(trial)

    def own_trials(self) -> Iterator[int]:
        """Yield trials for this process to run itself."""
        while trials := self._take(1):
            yield trials[0]
            self.check()
            self._finish(trials, [])

    def check(self) -> None:
        if self._error is not None:
            raise self._error

    def wait(self, seconds: float) -> bool:
        """Wait for news, and tell whether any trial is still to be finished."""
        with self._changed:
            if self.busy or self._backlog:
                self._changed.wait(seconds)
            self.check()
            return bool(self.busy or self._backlog)

    def dismiss(self) -> None:
        with self._writing, self._changed:
            self._is_dismissed = True
            self._backlog.clear()

    def hire(self, station: Station, job: Job, is_promised_work: bool) -> None:
        """Add a worker. Unless it is promised work it gets none until it is ready, so no one waits for it to start."""
        with self._changed:
            self.hands += 1
        first = self._take(1) if is_promised_work else []
        threading.Thread(target=self._serve, args=(station, job, first), daemon=True).start()

    def _take(self, most: int) -> list[int]:
        with self._changed:
            count = min(most, -(-len(self._backlog) // (2 * self.hands + 2)))
            self.busy += count > 0
            return [self._backlog.popleft() for _ in range(count)]

    def _finish(self, trials: list[int], left: list[int]) -> None:
        with self._changed:
            self.busy, self.done = self.busy - 1, self.done + len(trials) - len(left)
            self._backlog.extendleft(reversed(left))
            if self.hands:
                self._changed.notify_all()

    def _serve(self, station: Station, job: Job, trials: list[int]) -> None:
        try:
            station.call(begin, job)
            size = 1
            while trials := trials or self._take(size):
                started = time.monotonic()
                self._run(station, job, trials)
                size = max(1, int(len(trials) * min(16, _BATCH_SECONDS / (time.monotonic() - started + 1e-6))))
                self._finish(trials, [])
                trials = []
        except Lost:
            self._hand_back(trials)
        except BaseException as error:
            self._error = error
        with self._changed:
            self.hands -= 1
            self._changed.notify_all()

    def _run(self, station: Station, job: Job, trials: list[int]) -> None:
        # A checkpoint stays here: the worker simulates again, and checks that against the digests of the rows logged.
        prefixes = {trial: Prefix(prefix.written) for trial in trials if (prefix := self.prefix(trial))}
        station.call(ask, job.token, "start", trials, prefixes)
        while (parcel := station.call(ask, job.token, "fetch")) is not None:
            self.accept(parcel)

    def _hand_back(self, trials: list[int]) -> None:
        with self._writing, self._changed:
            if not trials or self._is_dismissed:
                return
            left = sorted(set(trials).intersection(unfinished(self._log)))
            self._prefixes = Prefixes(self._log)
            self._losses.update(left)
            if left and self._losses[left[0]] >= _LOSSES:
                self._error = Failure(
                    f"{_LOSSES} workers died in trial {left[0]}. Give them more memory, then --resume."
                )
            self._finish(trials, left)
