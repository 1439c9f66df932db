"""The contract of an environment that the engine steps."""

import math
from typing import NamedTuple

from learners.chance import Random
from learners.machine import compiled
from learners.model import Model
from learners.space import Space
from learners.step import State


class Outcome(NamedTuple):
    """What an action led to."""

    next_state: State
    reward: float
    terminated: bool
    truncated: bool = False
    duration: float = 1.0


@compiled
class Environment:
    """Subclasses set `space`, write `reset` and `step`, and take their own keys as parameters of `__init__`.

    All chance comes from the `random` handed in, so that a seed reproduces the run.
    """

    space: Space
    model: Model | None = None
    max_steps: int | None = None
    """The environment's own time limit, which a scenario's `max_steps` overrides."""

    def reset(self, random: Random) -> State:
        """Return an episode's first state."""
        raise NotImplementedError

    def step(self, state: State, action: int, random: Random) -> Outcome:
        raise NotImplementedError

    def legal(self, state: State) -> int:
        """Return the state's row of `space.legal_sets`."""
        return 0

    def space_so_far(self) -> Space:
        """Return the space as a log is to hold it, which differs where `space` has `open_sets`."""
        return self.space


@compiled
class Guarded(Environment):
    """A plug-in whose answers are checked before a kernel indexes with them."""

    def __init__(self, inner: Environment) -> None:
        self.inner, self.space, self.model, self.max_steps = inner, inner.space, inner.model, inner.max_steps
        self.states, self.dimension = inner.space.states, inner.space.dimension
        self.sets = 1 if inner.space.legal_sets is None else len(inner.space.legal_sets)

    def checked(self, state: State) -> State:
        if not 0 <= state < self.states or state != int(state):
            raise ValueError("the environment returned a state that is not a whole number below space.states")
        return int(state)

    def reset(self, random: Random) -> State:
        return self.checked(self.inner.reset(random))

    def step(self, state: State, action: int, random: Random) -> Outcome:
        outcome = self.inner.step(state, action, random)
        reward, duration = float(outcome.reward), float(outcome.duration)
        if not math.isfinite(reward) or not 0.0 <= duration < math.inf:
            raise ValueError("the environment returned a reward that is not finite, or a duration below 0")
        next_state = self.checked(outcome.next_state)
        return Outcome(next_state, reward, bool(outcome.terminated), bool(outcome.truncated), duration)

    def legal(self, state: State) -> int:
        number = self.inner.legal(state)
        if not 0 <= number < self.sets:
            raise ValueError("the environment's `legal` returned a number that is no row of space.legal_sets")
        return number


@compiled
class GuardedVectors(Guarded):
    def checked(self, state: State) -> State:
        if len(state) != self.dimension:
            raise ValueError("the environment returned a state with another length than space.low")
        for component in state:
            if not math.isfinite(component):
                raise ValueError("the environment returned a state that is not finite")
        return state


def guarded(environment: Environment) -> Environment:
    return GuardedVectors(environment) if environment.space.dimension else Guarded(environment)
