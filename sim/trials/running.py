"""Running trials, each on a SimPy clock of its own so that they never cut each other's stretches short."""

import traceback
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import simpy

from learners.errors import BadInput, Failure
from learners.policies import UnlistedState
from sim.engine.checkpoints import Checkpointer, restore_trial
from sim.engine.relay import ObserverFailed
from sim.engine.rig import Process, Quit, Rig
from sim.engine.stream import Measures
from sim.engine.transcript import Departure, Prefix
from sim.journal.faults import Damaged
from sim.journal.recorder import Recorder
from sim.trials.plan import Plan

Progress = Callable[[int, float], None]
"""Told the number of a trial and the share of it that is done."""
_OWN_CODE = (*(str(Path(__file__).parents[2] / package) for package in ("sim/", "learners/")), simpy.__path__[0])


class _Unwritten(BaseException):
    """Carries a failure to write past the handler of the trial's own errors."""


def run_trials(
    plan: Plan,
    trials: Iterable[int],
    recorder: Recorder,
    prefix_of: Callable[[int], Prefix | None],
    progress: Progress | None = None,
) -> None:
    # Overflow is noticed by each learner's ledger, and needs no warning from NumPy too.
    with np.errstate(over="ignore", invalid="ignore"):
        try:
            for number in trials:
                _Trial(plan, number, recorder, prefix_of(number), progress).run()
        except (ObserverFailed, _Unwritten) as carrier:
            raise carrier.__cause__ from carrier.__cause__.__cause__  # type: ignore[misc, union-attr]
    recorder.flush()


class _Trial:
    def __init__(
        self, plan: Plan, number: int, recorder: Recorder, prefix: Prefix | None, progress: Progress | None
    ) -> None:
        point, actor, nth = plan.slot(number)
        self.rig: Rig = plan.rig(point, actor)
        self.number, self.recorder, self.progress, self.observers = number, recorder, progress, plan.observers
        for stream in self.rig.streams:
            stream.open(recorder, (number, point, self.rig.seed_of(nth)), plan.observers, prefix)
        self.rig.prepare(nth)
        if prefix is not None and prefix.arrays is not None:
            restore_trial(self.rig, prefix.arrays)
        self.checkpointer = Checkpointer(self.rig)
        self.escaped: BaseException | None = None

    def run(self) -> None:
        failure, streams = "", self.rig.streams
        measures: list[dict[str, Measures]] = [{} for _ in streams]
        try:
            self._simulate()
            measures = [stream.finish() for stream in streams]
        except UnlistedState as error:
            state = streams[0].space.label(int(error.args[0]))
            raise BadInput(f'a policy file lacks the state "{state}", which was reached. Add rows for it.') from None
        except (BadInput, Departure, Damaged):
            raise
        except Exception as error:
            failure = describe(error)
            self.rig.salvage()
        for stream, measured in zip(streams, measures, strict=True):
            self.recorder.state(stream.close(failure, measured))
        if self.recorder.is_due():
            self.recorder.flush()
        if self.progress is not None:
            self.progress(self.number, 1.0)

    def _simulate(self) -> None:
        clock = simpy.Environment()
        for observer in self.observers:
            if hasattr(observer, "process"):
                learners = {pupil.name: pupil.learner for stream in self.rig.streams for pupil in stream.pupils}
                clock.process(observer.process(clock, learners))
        clock.run(clock.process(self._guarded(clock)))
        if isinstance(self.escaped, Quit):
            self.rig.salvage()
        elif self.escaped is not None:
            raise self.escaped

    def _guarded(self, clock: simpy.Environment) -> Process:
        """Keep the exception itself: SimPy would build another from its arguments."""
        try:
            yield from self.rig.process(clock, self._settle)
        except GeneratorExit:
            raise
        except BaseException as error:
            self.escaped = error

    def _settle(self) -> None:
        if self.progress is not None:
            self.progress(self.number, self.rig.progress())
        if not self.recorder.is_due() or any(stream.transcript.owed for stream in self.rig.streams):
            return
        try:
            for stream in self.rig.streams:
                self.recorder.state(stream.state())
            if self.recorder.to_files:
                self.checkpointer.save_if_due()
            self.recorder.flush()
        except Exception as error:
            raise _Unwritten from error


def describe(error: BaseException) -> str:
    """Return an exception with the frames of the user's own code."""
    while error.__cause__ is not None and type(error.__cause__) is type(error):
        error = error.__cause__  # SimPy's copy, with the original behind it.
    if isinstance(error, Failure):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(_OWN_CODE)]
    opening = ["Traceback (most recent call last):\n", *traceback.format_list(theirs)] if theirs else []
    return "".join([*opening, *traceback.format_exception_only(error)]).strip()
