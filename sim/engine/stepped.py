"""Trials in an environment that the engine steps, a stretch at a time."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import simpy

from learners.arrays import Array
from learners.chance import Random
from learners.episodes import Episodes
from learners.errors import BadKey, Failure, under
from learners.learner import Learner
from learners.machine import arrays_of, bind, is_compiled
from learners.policies import Policy, greedy
from learners.space import Space
from learners.values import Values
from sim.engine.agent import Agent, NoTape, Tape, run_stretch
from sim.engine.gauges import gauges
from sim.engine.pupil import BLOCK, Idle, behaviour_policy, no_values
from sim.engine.returns import Returns
from sim.engine.rig import Process, Rig, arrival
from sim.engine.stand_ins import for_environment, for_learner, for_policy
from sim.environments.environment import Environment
from sim.environments.kinds import build_environment
from sim.scenario.scenario import Scenario
from sim.scenario.settings import DEFAULT_MAX_STEPS

if TYPE_CHECKING:
    from sim.engine.truth import Truth

NEVER = 2**62
_LAST_EPISODE = 2**32 - 1
_UNTAPED_STRETCH = 2**18
_STALLED_STEPS = 10_000_000


class Loop:
    """An agent and its own copy of the environment, bound into one kernel."""

    def __init__(self, agent: Agent, environment: Environment, random: Random, checked: bool = False) -> None:
        self.agent, self.environment, self.random = agent, environment, random
        stepped = for_environment(environment, random)
        self.run = bind(run_stretch, agent, stepped, random, like=(0, 0, 0.0), checked=checked)


class SteppedRig(Rig):
    def __init__(self, scenario: Scenario, actor: str, keeps_steps: bool, observers: Sequence[object]) -> None:
        super().__init__(scenario, keeps_steps, observers)
        self._keys = scenario.environment
        self.environment = self._new_environment()
        self._initial = [(array, array.copy()) for array in arrays_of(self.environment).values()]
        space = self.environment.space
        self.max_steps = self.settings.max_steps or self.environment.max_steps or DEFAULT_MAX_STEPS
        self.streams = [stream := self.stream(actor, space, self.gamma_of(actor))]
        self._behaviour = None if stream.pupil else self._new_behaviour()
        self._tape = Tape(space, BLOCK) if keeps_steps or observers or stream.watchers else NoTape()
        if not isinstance(self._tape, Tape) and not self.settings.stretch:
            self.stretch = _UNTAPED_STRETCH
        self._episodes = Episodes(self.stretch)
        self._choices, self._chances = Random(0, "policy"), Random(0, "environment")
        self._is_used, self._checked = False, False
        self._loop: Loop | None = None
        self._version = 0
        if self.settings.measure and self.environment.model is None:
            raise BadKey("measure", "this environment has no model, so there are no true values. Remove it.")
        if self.settings.warm_up:
            raise BadKey("warm_up", "only a SimPy model has a warm-up. Remove it.")
        if "until" in (self.settings.evaluation or {}):
            raise BadKey("evaluation.until", "only a SimPy model is evaluated for a span of time. Remove it.")
        stream.gauge = gauges(self.settings, self.truths, self._play)

    def truths(self) -> "dict[str, Truth]":
        """Return the true values of each learner that has them."""
        from sim.engine.truth import truth_for

        stream, model = self.streams[0], self.environment.model
        acting = self._behaviour if stream.pupil is None else stream.pupil.policy
        found = {pupil.name: truth_for(pupil, acting, model) for pupil in stream.pupils if model is not None}
        return {name: truth for name, truth in found.items() if truth is not None}

    def _new_environment(self) -> Environment:
        with under("environment"):
            return build_environment(self._keys, self.library)

    def _new_behaviour(self) -> Policy:
        actor = self.streams[0].actor
        return behaviour_policy(actor, self.settings.behaviours[actor], self.environment.space, self.library)

    def _agent(
        self, space: Space, learner: Learner, policy: Policy, random: Random, tape: NoTape, episodes: Episodes
    ) -> Agent:
        learner, policy = for_learner(learner, space), for_policy(policy, learner.values, space)
        return Agent(space, learner, policy, random, tape, episodes, self.streams[0].gamma, self.max_steps)

    def prepare(self, index: int) -> None:
        stream = self.streams[0]
        for array, initial in self._initial:
            array[...] = initial
        # What plain Python remembers cannot be put back, and must not leak from one trial into the next.
        if self._is_used and not self._is_environment_compiled:
            self.environment, self._loop = self._new_environment(), None
            if isinstance(self._tape, Tape):
                self._tape = Tape(self.environment.space, BLOCK)
        stream.space = self.environment.space_so_far()
        for pupil in stream.pupils:
            pupil.reset(stream.seed, self.environment.space)
        if (
            self._is_used
            and self._behaviour is not None
            and not type(self._behaviour).__module__.startswith("learners.")
        ):
            self._behaviour, self._loop = self._new_behaviour(), None
        self._is_used = True
        self._choices.reseed(stream.seed)
        self._chances.reseed(stream.seed)
        self._bound().agent.rewind()

    @cached_property
    def _is_environment_compiled(self) -> bool:
        return is_compiled(self.environment)

    def _bound(self) -> Loop:
        """Return the loop, bound anew if the learner has other arrays than it had."""
        stream, earlier = self.streams[0], self._loop
        pupil = stream.pupil
        if earlier is not None and (pupil is None or pupil.version == self._version):
            return earlier
        learner = Idle(no_values(stream.space)) if pupil is None else pupil.learner
        policy = self._behaviour if pupil is None else pupil.policy
        assert policy is not None
        agent = self._agent(self.environment.space, learner, policy, self._choices, self._tape, self._episodes)
        if earlier is not None:
            agent.save(earlier.agent.load())
        self._loop, self._version = (
            Loop(agent, self.environment, self._chances, self._checked),
            pupil.version if pupil else 0,
        )
        return self._loop

    def process(self, clock: simpy.Environment, settle: Callable[[], None]) -> Process:
        stream, settings = self.streams[0], self.settings
        steps, episodes, until = settings.steps or NEVER, settings.episodes or _LAST_EPISODE, settings.until or math.inf
        number, stalled = self._bound().agent.step_number(), 0
        while stream.steps < steps and stream.returns.count < episodes and stream.time < until:
            most, horizon = min(self.reach(stream.steps), steps - stream.steps), min(clock.peek(), until)
            for pupil in stream.pupils:
                pupil.reserve(min(self.max_steps, max(number, 0) + most))
            pause = episodes if stream.gauge is None else min(episodes, stream.gauge.next_due(stream.returns.count))
            taken, number, time = self._bound().run(most, pause, horizon)
            stalled = stalled + taken if time == stream.time else 0
            stream.space = self.environment.space_so_far()
            stream.publish(self._tape.take()[0], 0, taken, self._episodes.take(), time)
            if stream.has_diverged:
                return
            if stalled > _STALLED_STEPS and not (settings.steps or settings.episodes):
                raise Failure(f"{stalled:,} steps took no time, so `until` cannot be reached. Set `steps` too.")
            if stream.gauge is not None and stream.returns.count == pause:
                stream.gauge.between_episodes(stream)
            settle()
            yield arrival(clock, time)

    def salvage(self) -> None:
        stream, (steps, count) = self.streams[0], self._tape.take()
        stream.space, episodes = self.environment.space_so_far(), self._episodes.take()
        if steps is None:
            stream.publish(None, 0, 0, {name: column[:0] for name, column in episodes.items()}, stream.time)
        else:
            time = float(steps.time[count - 1] + steps.duration[count - 1]) if count else stream.time
            stream.publish(steps, 0, count, episodes, time)

    def arrays(self) -> dict[str, Array] | None:
        loop = self._bound()
        if not (self._is_environment_compiled and (self._behaviour is None or is_compiled(self._behaviour))):
            return None
        parts = {"environment": self.environment, "choices": self._choices, "chances": self._chances}
        parts |= {} if self._behaviour is None else {"behaviour": self._behaviour}
        found = {f"{name}.{path}": array for name, part in parts.items() for path, array in arrays_of(part).items()}
        return found | {"counts": loop.agent.counts, "amounts": loop.agent.amounts, "state": loop.agent.state.data}

    def restored(self) -> None:
        loop, self._checked = self._bound(), True
        self._loop = Loop(loop.agent, loop.environment, loop.random, checked=True)

    def _play(self, values: Values | None, seed: int, episodes: int) -> float | None:
        """Return the mean return of a greedy policy, or of the behaviour, on chance that training never sees."""
        is_stateless = self._is_environment_compiled and not self._initial
        environment = self.environment if is_stateless else self._new_environment()
        space = environment.space
        policy = self._new_behaviour() if values is None else greedy(space)
        learner, choices = Idle(values or no_values(space)), Random(seed, "evaluation/policy")
        agent = self._agent(space, learner, policy, choices, NoTape(), Episodes(BLOCK))
        loop = Loop(agent, environment, Random(seed, "evaluation/environment"))
        returns = Returns()
        while returns.count < episodes:
            loop.run(BLOCK, episodes, math.inf)
            returns.add(agent.episodes.take()["return"])
        return returns.mean()
