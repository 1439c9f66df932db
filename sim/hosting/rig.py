"""Trials in a user's SimPy model.

The model looks ahead as any environment does: it runs for a stretch, up to the next event of the trial that could see
it. Its `env` starts at 0 with each episode, and the trial's time is the sum of them all.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import simpy

from learners.errors import BadKey
from sim.engine.rig import Process, Rig, arrival
from sim.engine.stepped import NEVER
from sim.engine.stream import Measures, Stream
from sim.hosting.casts import controller
from sim.hosting.clock import EVENTS, Clock, Streams, Watchdog
from sim.hosting.player import Player
from sim.hosting.role import Role
from sim.hosting.stage import Adviser, Maker, Stage, Stop
from sim.hosting.troupe import Troupe
from sim.hosting.trying import Trier
from sim.scenario.scenario import Scenario
from sim.scenario.settings import DEFAULT_MAX_STEPS

_STUCK = (
    "the model kept busy and got no nearer to the end of its budget. See that it calls agent.decide() after any "
    "warm-up, that `controls` names its decision makers, and that time passes if the budget is `until`."
)
_EVENTS_A_START, _EVENTS_A_STEP = 250, 5
"""What each counts as, towards giving up on a model that is stuck."""


class HostedRig(Rig):
    def __init__(self, scenario: Scenario, cast: list[str], keeps_steps: bool, observers: Sequence[object]) -> None:
        super().__init__(scenario, keeps_steps, observers)
        settings = self.settings
        self._evaluation = settings.greedy_evaluation()
        self._check_keys()
        self._troupe = Troupe(scenario)
        self._rules = self._troupe.rules
        self.streams = [self.stream(actor, self._troupe.lexicon(actor).room, self.gamma_of(actor)) for actor in cast]
        for stream in self.streams:
            stream.gauge = self
        # Only a budget of episodes depends on episodes ending.
        self._max_steps = settings.max_steps or (NEVER if settings.steps or settings.until else DEFAULT_MAX_STEPS)

    def _check_keys(self) -> None:
        settings, evaluation = self.settings, self._evaluation
        if settings.measure:
            raise BadKey("measure", "a SimPy model has no table, so there are no true values. Remove it.")
        if evaluation is not None and evaluation.every:
            raise BadKey("evaluation.every", "a SimPy model is evaluated once, after the trial. Remove it.")
        for key, until in (("until", settings.until), ("evaluation.until", evaluation and evaluation.until)):
            if until and until <= settings.warm_up:
                raise BadKey(key, f"it counts the warm-up, which lasts {settings.warm_up:g}. Raise it.")

    def prepare(self, index: int) -> None:
        self._roles = {stream.actor: self._role(stream) for stream in self.streams}
        self._trier = self._evaluation and Trier(self._troupe, self.streams, self._evaluation)
        self._watchdog, self._began, self._is_spent = Watchdog(_STUCK), 0.0, False
        self._escaped: BaseException | None = None
        self._controllers: dict[str, str | None] = {}

    def _role(self, stream: Stream) -> Role:
        lexicon, settings = self._troupe.lexicon(stream.actor), self.settings
        choices = f"policy/{self.streams.index(stream)}"
        role = Role(stream, lexicon, self._rules.get(stream.actor), self._max_steps, settings.warm_up, choices)
        role.attend, role.warm = self._attend, lambda: self._note(_EVENTS_A_STEP)
        role.due, role.last_episode = min(self.stretch, settings.steps or NEVER), settings.episodes or NEVER
        stream.space = lexicon.so_far(is_final=True)
        return role

    def _maker(self, run: int, stage: Stage, name: str) -> Maker:
        if name not in self._controllers:
            self._controllers[name] = controller(self.settings, self._roles, name)
        actor, actions = self._controllers[name], self._troupe.world.actions
        if actor is None:
            return Adviser(stage, name, self._troupe.understudy(name), actions, f"{self.streams[0].seed}/model/{run}")
        return Player(stage, name, self._roles[actor], actions, self._began)

    def process(self, clock: simpy.Environment, settle: Callable[[], None]) -> Process:
        self._settle, self._unpublished, run = settle, 0, 0
        try:
            while not self._is_spent and self._began < (self.settings.until or math.inf):
                self._clock = Clock()
                self._stage = Stage(self._clock, partial(self._maker, run))
                yield from self._episode(clock, Streams(self.streams[0].seed, f"model/{run}"))
                self._began, run = self._began + self._clock.now, run + 1
            self.salvage()
        finally:
            self._stage.is_over = True
            for role in self._roles.values():
                role.stream.space = role.lexicon.so_far(is_final=True)
        self._require_everyone_acted()
        yield arrival(clock, max(stream.time for stream in self.streams))

    def _episode(self, trial: simpy.Environment, streams: Streams) -> Process:
        clock, stage, until = self._clock, self._stage, (self.settings.until or math.inf) - self._began
        self._note(_EVENTS_A_START)
        self._troupe.world.start(clock, stage, streams)
        while True:
            pause = trial.peek() - self._began
            events = clock.advance(stage, min(math.nextafter(pause, -math.inf), until))
            self._note(events)
            self._unpublished += events + 1
            if self._escaped is None and (stage.has_terminated or (not stage.is_over and clock.peek() == math.inf)):
                self._terminate()
            if self._escaped is not None:
                raise self._escaped
            is_paused = not stage.is_over and pause <= min(clock.peek(), until)
            if is_paused or self._unpublished >= EVENTS:
                self._publish()
                yield arrival(trial, trial.peek() if is_paused else self._began + clock.now)
            if not stage.is_over and not is_paused and clock.peek() > until:
                self._is_spent = True
            if stage.is_over or self._is_spent:
                return

    def _terminate(self) -> None:
        self._stage.is_over = True
        try:
            for maker in self._stage.makers.values():
                if isinstance(maker, Player):
                    maker.terminate()
        except Stop:
            return

    def _note(self, events: int) -> None:
        settings, now = self.settings, self._clock.now
        steps = sum(role.steps for role in self._roles.values()) if settings.steps or settings.episodes else 0
        self._watchdog.note(events, steps, self._began + now if settings.until else min(now, settings.warm_up))

    def _publish(self) -> None:
        self._unpublished, budget = 0, self.settings.steps or NEVER
        for role in self._roles.values():
            self._note(_EVENTS_A_STEP * (role.steps - role.stream.steps))
            role.publish()
            role.make_room(self.stretch)
            role.due = min(role.steps + self.stretch, budget)
            self._is_spent |= role.steps >= budget or role.ended >= role.last_episode or role.stream.has_diverged
        # Settling may write down the exact spaces, and large ones take too long to build for every block.
        if self.streams[0].recorder.is_due() or all(len(role.lexicon) < EVENTS for role in self._roles.values()):
            for role in self._roles.values():
                role.stream.space = role.lexicon.so_far()
            self._settle()

    def _attend(self) -> None:
        """Publish from inside a decision. What goes wrong here is kept from the model, which might catch it."""
        try:
            self._publish()
        except BaseException as error:
            self._escaped = error
        if self._is_spent or self._escaped is not None:
            self._stage.is_over = True
            raise Stop

    def _require_everyone_acted(self) -> None:
        for actor in self._roles:
            group = "learners" if actor in self.settings.learners else "behaviours"
            if actor not in self._controllers.values():
                names = ", ".join(list(self._controllers)[:30])
                raise BadKey(f"{group}.{actor}.controls", f"the model has no such maker. Choose from {names}.")

    def salvage(self) -> None:
        for role in self._roles.values():
            role.publish()

    def next_due(self, episodes: int) -> int:
        return NEVER

    def between_episodes(self, stream: Stream) -> None:
        """A model is measured only at the end."""

    def at_end(self, stream: Stream) -> dict[str, Measures]:
        role, names = self._roles[stream.actor], dict.fromkeys((stream.actor, *(each.name for each in stream.pupils)))
        found = {name: self._trier.measures(stream, name) if self._trier else {} for name in names}
        if (
            not role.ended
            and role.since < role.until
            and math.isfinite(rate := role.earned / (role.until - role.since))
        ):
            found[stream.actor] = {"training_reward_rate": rate, **found[stream.actor]}
        return found
