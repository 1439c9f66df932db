"""What runs in a worker. It touches no run's folder: the one process that writes there fetches each parcel."""

import queue
import tempfile
import threading
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import field, frozen

from sim.engine.transcript import Prefix
from sim.journal.recorder import Parcel, Recorder
from sim.journal.records import LogMode
from sim.scenario.library import Library
from sim.scenario.neighbours import place_for
from sim.scenario.scenario import Scenario
from sim.sources.scenario_source import source_of
from sim.trials.plan import Plan
from sim.trials.running import run_trials

_ABANDONED_SECONDS = 600


class Lost(Exception):
    """The worker has died, or been replaced by one that knows nothing of the job."""


class _Abandoned(BaseException):
    pass


@frozen(kw_only=True)
class Job:
    """All that a worker needs to build the same plan."""

    keys: dict[str, Any]
    objects: dict[str, Any]
    base: Path
    files: dict[str, bytes] | None
    """For a worker that shares no disk: the scenario's files, by name."""
    log: LogMode
    to_files: bool
    token: str = field(factory=lambda: uuid.uuid4().hex)


def job_for(plan: Plan, log: LogMode, to_files: bool, ships_files: bool) -> Job:
    library = plan.scenario.library
    ships_files |= library.copies is not None
    files = {name: path.read_bytes() for name, path in library.used.items()}
    return Job(
        keys=plan.scenario.keys,
        objects=library.objects,
        base=library.base.resolve(),
        files=files if ships_files else None,
        log=log,
        to_files=to_files,
    )


class Shift:
    """One worker's part in one job. Trials run in a thread, which waits whenever its parcels have not been fetched."""

    def __init__(self, job: Job) -> None:
        library = Library(job.base, None if job.files is None else self._unpacked(job.files), objects=job.objects)
        scenario = Scenario(job.keys, library=library)
        self._plan = Plan(scenario, source_of(scenario), job.log != "summary")
        self._outbox: queue.Queue[Parcel | BaseException | None] = queue.Queue(2)
        self._recorder = Recorder(job.log, self._post, job.to_files, self._plan.names)

    def _unpacked(self, files: Mapping[str, bytes]) -> dict[str, Path]:
        self._folder = tempfile.TemporaryDirectory(prefix="tdlab-")
        paths = {name: place_for(name, Path(self._folder.name)) for name in files}
        for name, path in paths.items():
            path.write_bytes(files[name])
        return paths

    def start(self, trials: list[int], prefixes: Mapping[int, Prefix]) -> None:
        threading.Thread(target=self._work, args=(trials, prefixes), daemon=True).start()

    def _work(self, trials: list[int], prefixes: Mapping[int, Prefix]) -> None:
        try:
            run_trials(self._plan, trials, self._recorder, prefixes.get)
            self._post(None)
        except _Abandoned:
            pass
        except BaseException as error:
            self._outbox.put(error)

    def _post(self, parcel: Parcel | None) -> None:
        try:
            self._outbox.put(parcel, timeout=_ABANDONED_SECONDS)
        except queue.Full:
            raise _Abandoned from None

    def fetch(self) -> Parcel | None:
        """Return the next parcel, or None once the trials are done."""
        if isinstance(posted := self._outbox.get(), BaseException):
            raise posted
        return posted


_shifts: dict[str, Shift] = {}


def begin(job: Job) -> None:
    _shifts[job.token] = Shift(job)


def ask(token: str, method: str, *arguments: object) -> Any:
    if token not in _shifts:
        raise Lost
    return getattr(_shifts[token], method)(*arguments)


def end(token: str) -> None:
    _shifts.pop(token, None)
