"""What runs the trials of one actor at one point of a sweep."""

import math
from collections.abc import Callable, Generator, Sequence
from time import perf_counter

import simpy

from learners.arrays import Array
from learners.space import Space
from sim.engine.pupil import BLOCK, Pupil
from sim.engine.stream import Stream
from sim.scenario.scenario import Scenario

Process = Generator[simpy.Event, None, None]
_FIRST_REACH, _STRETCH_SECONDS = 1024, 0.1
_AFTER_ALL_ELSE = simpy.events.EventPriority(simpy.events.NORMAL + 1)


class Quit(Exception):
    """Raised by a policy or an environment to end the trial early and keep it, as when a player stops."""


class Rig:
    """Built once and reused for each seed, so that tiny trials share compiled code and buffers."""

    streams: list[Stream]

    def __init__(self, scenario: Scenario, keeps_steps: bool, observers: Sequence[object]) -> None:
        self.settings, self.library = scenario.settings, scenario.library
        self.keeps_updates = keeps_steps or any(hasattr(observer, "on_update") for observer in observers)
        self.stretch = min(self.settings.stretch or BLOCK, BLOCK)
        self._reach, self._mark = _FIRST_REACH, (0, 0.0)

    def reach(self, steps: int) -> int:
        """Return how far the next stretch may go after so many steps. Nothing interrupts one, so it is kept brief."""
        (earlier, then), self._mark = self._mark, (steps, now := perf_counter())
        if 2 * (steps - earlier) >= min(self._reach, self.stretch):
            self._reach = 1 << int((steps - earlier) * _STRETCH_SECONDS / (now - then + 1e-9)).bit_length()
        # Blocks that end at multiples of a power of two are hashed twice as fast.
        reach = min(self._reach, self.stretch)
        return reach - steps % reach

    def stream(self, actor: str, space: Space, gamma: float) -> Stream:
        """Return an actor's stream, with its own learner and those that watch it."""

        def pupil(name: str, acts: bool) -> Pupil:
            own_gamma, keys = self.settings.gamma_of(name), self.settings.learners[name]
            own_gamma = gamma if own_gamma is None else own_gamma
            return Pupil(name, keys, space, own_gamma, self.library, acts=acts, keeps_updates=self.keeps_updates)

        acts = self.settings.source is None and actor in self.settings.learners
        watchers = [pupil(name, False) for name in self.settings.watchers_of(actor)]
        return Stream(actor, space, gamma, pupil(actor, True) if acts else None, watchers)

    def gamma_of(self, actor: str) -> float:
        gamma = self.settings.gamma_of(actor)
        return 1.0 if gamma is None else gamma

    def seed_of(self, index: int) -> int:
        return self.settings.seed + index

    def prepare(self, index: int) -> None:
        """Make everything as new for the trial of this index, whose streams have been opened."""
        raise NotImplementedError

    def process(self, clock: simpy.Environment, settle: Callable[[], None]) -> Process:
        """Publish the trial's steps. Call `settle` whenever all that has happened has been published."""
        raise NotImplementedError

    def salvage(self) -> None:
        """After an exception, publish the steps that were completed before it."""

    def arrays(self) -> dict[str, Array] | None:
        """Return what a checkpoint needs beside the learners, or None if there is state that only Python holds."""
        return None

    def restored(self) -> None:
        """Follows the restoring of a checkpoint, whose numbers came from a file: from here on, test every index."""

    def progress(self) -> float:
        """Return the share of the trial that is done."""
        stream, settings = self.streams[0], self.settings
        spent = (
            (stream.steps, settings.steps),
            (stream.returns.count, settings.episodes),
            (stream.time, settings.until),
        )
        return min(1.0, max(done / budget for done, budget in spent if budget))


def arrival(clock: simpy.Environment, time: float) -> simpy.Event:
    """Return a timeout that ends at `time`, after any other event that is due then.

    Both make the order of events the same for every length of stretch: `now + (time − now)` can exceed `time`, and
    a stretch is scheduled earlier than a single step would be.
    """
    delay = max(time - clock.now, 0.0)
    if delay and clock.now + delay > time:
        delay = math.nextafter(delay, 0.0)
    event = clock.event()
    event._ok, event._value = True, None
    clock.schedule(event, _AFTER_ALL_ELSE, delay)
    return event
