"""Compiled stand-ins for plain Python learners, policies and environments.

The loop stays machine code, and calls Python only for the hooks that a plug-in wrote.
"""

from collections.abc import Callable
from typing import Any

from learners.chance import Random
from learners.learner import Learner
from learners.machine import Callback, Fixed, bind, call_back, compiled, is_compiled
from learners.memory import Masks, NoMasks
from learners.policies import Policy
from learners.space import Space
from learners.step import Legal, Situation, State, Step, allows
from learners.steps import state_array, state_column
from learners.values import Values
from sim.environments.environment import Environment, Outcome

_record: Callable[..., Any] = tuple.__new__


def _masks(space: Space, rows: int) -> tuple[NoMasks, Callable[[], tuple[Legal, ...]]]:
    """Return a place for machine code to put legal sets, and a function that gives Python copies of its own."""
    if space.legal_sets is None:
        nothing = (None,) * rows
        return NoMasks(), lambda: nothing
    masks = Masks(rows, len(space.actions))
    return masks, lambda: tuple(masks.penalties.copy())


@compiled
class PythonLearner(Learner):
    def __init__(self, learner: Learner, space: Space) -> None:
        self.values, self.looks_ahead, self.bootstraps = learner.values, learner.looks_ahead, learner.bootstraps
        self.masks, masks = _masks(space, 2)
        on_step = learner.on_step
        self.stepped = Callback(lambda fields: on_step(_record(Step, fields + masks())))
        self.started, self.ended = Callback(learner.on_episode_start), Callback(learner.on_episode_end)

    def on_episode_start(self) -> None:
        call_back(self.started, (), None)

    def on_step(self, step: Step) -> None:
        self.masks.put(0, step.legal)
        self.masks.put(1, step.next_legal)
        call_back(self.stepped, (step[:13],), None)

    def on_episode_end(self) -> None:
        call_back(self.ended, (), None)


@compiled
class PythonPolicy(Policy):
    def __init__(self, policy: Policy, values: Values, space: Space) -> None:
        self.masks, masks = _masks(space, 1)

        def choose(state: State, episode: int, time: float, draw: float) -> tuple[int, float]:
            action, probability = policy.choose(values, _record(Situation, (state, *masks(), episode, time)), draw)
            return action, probability

        self.chooser = Callback(choose)

    def choose(self, values: Values, situation: Situation, draw: float) -> tuple[int, float]:
        self.masks.put(0, situation.legal)
        arguments = (situation.state, situation.episode, situation.time, draw)
        action, probability = call_back(self.chooser, arguments, (0, 0.0))
        if not 0 <= action < values.actions or not allows(situation.legal, action):
            raise ValueError("the policy chose an action that is not legal")
        return action, probability


@compiled
class PythonEnvironment(Environment):
    """The environment must have been guarded, or check its own states."""

    def __init__(self, environment: Environment, random: Random) -> None:
        space, step = environment.space, environment.step
        self.example, self.has_limits = state_column(state_array(space, 1)), Fixed(space.legal_sets is not None)
        random.uniform = bind(Random.uniform, random)  # type: ignore[method-assign]

        def step_vector(state: State, action: int) -> tuple[Any, ...]:
            next_state, *rest = step(state, action, random)
            return tuple(next_state), *rest

        as_state = tuple if space.dimension else int
        self.resetter = Callback(lambda: as_state(environment.reset(random)))
        self.stepper = Callback(step_vector if space.dimension else lambda state, action: step(state, action, random))
        self.limiter = Callback(environment.legal)

    def reset(self, random: Random) -> State:
        return call_back(self.resetter, (), self.example.get(0))

    def step(self, state: State, action: int, random: Random) -> Outcome:
        return Outcome(*call_back(self.stepper, (state, action), (self.example.get(0), 0.0, False, False, 0.0)))

    def legal(self, state: State) -> int:
        return call_back(self.limiter, (state,), 0) if self.has_limits else 0


def for_learner(learner: Learner, space: Space) -> Learner:
    return learner if is_compiled(learner) else PythonLearner(learner, space)


def for_policy(policy: Policy, values: Values, space: Space) -> Policy:
    # A person is slower than any loop, so theirs is left to Python, with no wait for the compiler.
    needs_none = is_compiled(policy) or getattr(policy, "is_person", False)
    return policy if needs_none else PythonPolicy(policy, values, space)


def for_environment(environment: Environment, random: Random) -> Environment:
    return environment if is_compiled(environment) else PythonEnvironment(environment, random)
