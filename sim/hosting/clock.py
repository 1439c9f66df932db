"""The `env` and the `rng` that a model is handed. Each run of a model has its own, and starts at time 0."""

import math
from heapq import heappush
from typing import TYPE_CHECKING, Any, NoReturn, cast

import simpy
from simpy.core import BoundClass, SimTime
from simpy.events import NORMAL, EventPriority

from learners.errors import Failure
from sim.hosting.stage import Stage, Stop

if TYPE_CHECKING:
    import numpy as np

EVENTS = 4096
"""How many events a model handles before the engine looks in on it."""
_PATIENCE = 5_000_000


class Streams:
    """Sources of chance that no policy can disturb, each derived from the seed and its name."""

    def __init__(self, seed: int = 0, family: str = "model/0") -> None:
        self._seed, self._family = seed, family
        self._streams: dict[str, np.random.Generator] = {}

    def stream(self, name: object) -> "np.random.Generator":
        """Return the NumPy generator of this name: the same one each time."""
        if (key := str(name)) not in self._streams:
            from learners.chance import generator

            self._streams[key] = generator(self._seed, f"{self._family}/{key}")
        return self._streams[key]


class Clock(simpy.Environment):
    # SimPy binds these early, for speed, only in the class that declares them.
    if not TYPE_CHECKING:
        timeout, process, event = map(BoundClass, (simpy.Timeout, simpy.Process, simpy.Event))

    def schedule(self, event: simpy.Event, priority: EventPriority = NORMAL, delay: SimTime = 0) -> None:
        if delay != delay:
            raise ValueError("a delay is NaN, which would put events out of order")
        heappush(self._queue, (self._now + delay, priority, next(self._eid), event))

    def run(self, until: Any = None) -> NoReturn:
        raise RuntimeError("tdlab runs the model. Remove env.run(), and set `until` in the scenario")

    def advance(self, stage: Stage, horizon: float) -> int:
        """Handle some of the events due up to and at the horizon, and return how many."""
        queue, step, horizon = self._queue, self.step, min(horizon, math.nextafter(math.inf, 0))
        for count in range(EVENTS):
            if stage.is_over or not queue or (due := queue[0])[0] > horizon:
                return count
            try:
                step()
            except Stop:
                pass
            except BaseException:
                # SimPy raises a copy built from the arguments, which some classes of exception do not allow.
                if due[3].ok or due[3].defused:
                    raise
                break
        else:
            return EVENTS
        raise cast(BaseException, due[3].value)


class Watchdog:
    """Stops a model that keeps busy and gets no nearer to the end of its budget."""

    def __init__(self, problem: str) -> None:
        self._problem, self._idle = problem, 0
        self._furthest: tuple[float, ...] = ()

    def note(self, events: int, *reached: float) -> None:
        furthest = tuple(map(max, reached, self._furthest or reached))
        self._idle, self._furthest = self._idle + events if furthest == self._furthest else 0, furthest
        if self._idle > _PATIENCE:
            raise Failure(self._problem)
