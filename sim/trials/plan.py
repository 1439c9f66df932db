"""The trials that a scenario asks for, numbered by point of the sweep, then by actor, then by seed."""

from collections.abc import Sequence
from typing import NamedTuple

from learners.errors import BadKey
from sim.engine.replayed import ReplayedRig
from sim.engine.rig import Rig
from sim.engine.stepped import SteppedRig
from sim.hosting.casts import casts, is_model
from sim.scenario.scenario import Scenario
from sim.sources.recording import Source


class Slot(NamedTuple):
    point: int
    actor: str
    nth: int
    """Which seed, or which of a source's recordings."""


class Plan:
    def __init__(
        self, scenario: Scenario, source: Source | None, keeps_steps: bool, observers: Sequence[object] = ()
    ) -> None:
        self.scenario, self.source, self.keeps_steps, self.observers = scenario, source, keeps_steps, observers
        self._casts = casts(scenario.at(0).settings)
        self.actors = [cast[0] for cast in self._casts]
        """Where several act together in one SimPy model, the first stands for them all."""
        self.repeats = scenario.settings.seeds if source is None else len(source.recordings)
        self.trials = scenario.points * len(self.actors) * self.repeats
        self._rigs: dict[tuple[int, str], Rig] = {}

    @property
    def names(self) -> list[str]:
        """Of all who act or learn."""
        return [*self.scenario.at(0).settings.actors, *self.scenario.at(0).settings.learners]

    def slot(self, trial: int) -> Slot:
        rest, nth = divmod(trial, self.repeats)
        point, actor = divmod(rest, len(self.actors))
        return Slot(point, self.actors[actor], nth)

    def rig(self, point: int, actor: str) -> Rig:
        """Return the rig for these trials. Only the latest is kept, since each holds tables and buffers."""
        if (point, actor) not in self._rigs:
            self._rigs.clear()
            self._rigs[point, actor] = self._build(self.scenario.at(point), actor)
        return self._rigs[point, actor]

    def _build(self, scenario: Scenario, actor: str) -> Rig:
        if casts(scenario.settings) != self._casts:
            raise BadKey("sweep", "it changes who acts and who watches. Give each arrangement a learner of its own.")
        scenario.settings.require_runnable()
        if self.source is not None:
            return ReplayedRig(scenario, self.source, self.keeps_steps, self.observers)
        if is_model(scenario.settings):
            from sim.hosting.rig import HostedRig

            cast = next(cast for cast in self._casts if actor in cast)
            return HostedRig(scenario, cast, self.keeps_steps, self.observers)
        return SteppedRig(scenario, actor, self.keeps_steps, self.observers)

    def check(self) -> None:
        """Build every rig, so that a bad key is found before anything is written. The first is left ready."""
        self.scenario.at(0).settings.require_runnable()
        for point in reversed(range(self.scenario.points)):
            for actor in reversed(self.actors):
                self.rig(point, actor)
