"""The replay that an audit is: a log's own steps, emitted to learners that are built anew from its settings."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import evolve

from learners.episodes import episodes_in
from learners.exactness import is_exact
from learners.machine import arrays_of, bind
from learners.policies import Policy
from learners.space import Space
from learners.steps import Steps
from sim.auditing.joins import PROBLEMS, Demands, Joins
from sim.auditing.origins import is_foreign, is_unstated
from sim.auditing.referee import RefereedPupil, WrongProbability, first_improbable
from sim.auditing.verdict import TOLERANCE, diverged
from sim.engine.pupil import BLOCK, Pupil, behaviour_policy, no_values
from sim.engine.replayed import ReplayedRig
from sim.engine.stream import Stream
from sim.hosting.casts import is_model
from sim.journal.log import Log
from sim.journal.records import StreamState
from sim.journal.steps import logged_steps
from sim.scenario.scenario import Scenario
from sim.sources.recording import Block, Recording, Source


def rebuilt(scenario: Scenario, stream: StreamState, space: Space, name: str, kind: type[Pupil] = Pupil) -> Pupil:
    """Return one of a stream's learners as new."""
    settings = scenario.settings
    gamma, acts = settings.gamma_of(name), settings.source is None and name == stream.actor
    gamma = stream.gamma if gamma is None else gamma
    return kind(name, settings.learners[name], space, gamma, scenario.library, acts=acts, keeps_updates=True)


class AuditRig(ReplayedRig):
    """Serves trials that share a point, an actor and a space. `substitutes` are learners judged by another's rule."""

    def __init__(self, scenario: Scenario, log: Log, logged: list[StreamState], substitutes: frozenset[str]) -> None:
        self._scenario, self._log, self._first, self._substitutes = scenario, log, logged[0], substitutes
        settings, space, actor = scenario.settings, log.space(logged[0]), logged[0].actor
        self._slack = TOLERANCE if is_foreign(log.header) else 0.0
        self._behaviour: Policy | None = None
        if actor in settings.behaviours and not is_unstated(settings, actor):
            self._behaviour = behaviour_policy(actor, settings.behaviours[actor], space, scenario.library)
        recordings = tuple(
            Recording(
                seed=each.seed, label=each.label, space=space, steps=each.steps, blocks=partial(self._blocks, each)
            )
            for each in logged
        )
        super().__init__(
            scenario, Source(recordings=recordings, gamma=logged[0].gamma, has_probabilities=True), True, ()
        )
        self.settings = evolve(settings, passes=1)  # The log holds every pass already.
        self.stretch = BLOCK

    def stream(self, actor: str, space: Space, gamma: float) -> Stream:
        """The acting learner has no environment here, so it watches like the rest."""
        first, pupils, size = self._first, [], 0
        acting = [first.actor] if self.settings.source is None and first.actor in self.settings.learners else []
        for name in (*acting, *self.settings.watchers_of(first.actor)):
            kind = RefereedPupil if name in acting and name not in self._substitutes else Pupil
            pupils.append(pupil := rebuilt(self._scenario, first, space, name, kind))
            size += sum(array.nbytes for array in arrays_of(pupil.learner).values())
            self._log.require_room(size, "its learners")
            if isinstance(pupil, RefereedPupil):
                pupil.tolerance = self._probability_tolerance(pupil.policy, pupil.learner)
        return Stream(first.actor, space, gamma, None, pupils)

    def _probability_tolerance(self, policy: Policy | None, *parts: object) -> float:
        # A plug-in's `choose` need not give the very bits of its `weigh`, nor a model's clock those of a sum of steps.
        if not type(policy).__module__.startswith("learners.") or is_model(self._scenario.settings):
            return TOLERANCE
        return 0.0 if all(map(is_exact, (policy, *parts))) else self._slack

    def tolerances(self) -> dict[str, float]:
        """Return the learners that need not agree bit for bit."""
        stream, found = self.streams[0], dict.fromkeys(self._substitutes, TOLERANCE)
        for pupil in stream.pupils if self._slack else ():
            # A learner with a γ of its own raises it to the power of each duration.
            if not is_exact(pupil.learner) or (pupil.gamma != stream.gamma and self._first.time != self._first.steps):
                found[pupil.name] = self._slack
        return found

    def _blocks(self, logged: StreamState) -> Iterator[Block]:
        """Yield the steps up to the first that is wrong in itself, so that an earlier wrong update is found first."""
        space, settings = self._log.space(logged), self.settings
        is_stepped = settings.source is None and not is_model(settings)
        demands = Demands(
            gamma=logged.gamma,
            tolerance=self._slack,
            is_live=settings.source is None,
            is_stepped=is_stepped,
            max_steps=settings.max_steps if is_stepped else None,
        )
        joins, totals = Joins(space, demands), np.zeros(max(1, len(space.lanes)))
        for steps in logged_steps(self._log, logged):
            row, error = self._first_fault(logged, joins, steps)
            if row:
                sound = steps if error is None else Steps(space, steps.columns(0, row))
                yield Block(sound, episodes_in(sound, totals))
            if error is not None:
                raise error

    def _first_fault(self, logged: StreamState, joins: Joins, steps: Steps) -> tuple[int, Exception | None]:
        row, field = joins.first_fault(steps) or (len(steps), "")
        if self._behaviour is not None:
            check = bind(first_improbable, self._behaviour, no_values(self.streams[0].space), steps, like=(0.0,))
            wrong, chance = check(self._probability_tolerance(self._behaviour))
            if 0 <= wrong < row:
                numbers = (steps.episode[wrong], steps.step[wrong], steps.probability[wrong])
                return wrong, WrongProbability(*(number.item() for number in numbers), float(chance))
        if not field:
            return row, None
        place = {"episode": int(steps.episode[row]), "step": int(steps.step[row])}
        return row, diverged(logged, logged.actor, PROBLEMS[field], table="steps", field=field, **place)
