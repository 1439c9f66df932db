"""Our environments, for code that expects Gymnasium's."""

from os import PathLike
from typing import Any

import gymnasium
import numpy as np

from learners.chance import Random
from learners.errors import under
from learners.step import State
from sim.environments.environment import Environment
from sim.environments.gym.stepped import MASK
from sim.environments.kinds import build_environment
from sim.scenario.scenario import Scenario


def as_gymnasium(kind: Any, **keys: Any) -> gymnasium.Env[Any, Any]:
    """Return an environment, given its kind and keys, a Model, a Scenario or a scenario's file, as Gymnasium's."""
    is_scenario = isinstance(kind, Scenario | PathLike) or (isinstance(kind, str) and kind.endswith(".toml"))
    scenario = Scenario.of(kind) if is_scenario else Scenario(environment={"kind": kind})
    scenario = scenario.changed({f"environment.{key}": value for key, value in keys.items()})
    with under("environment"):
        environment = build_environment(scenario.environment, scenario.library)
    return Offered(environment, scenario.settings.max_steps or environment.max_steps)


class Offered(gymnasium.Env[Any, Any]):
    """States and actions go by their numbers, which `space` labels. `info` holds the mask and a step's duration."""

    def __init__(self, environment: Environment, max_steps: int | None) -> None:
        self._environment, self._max_steps, self._random = environment, max_steps, Random(0, "environment")
        self.space = space = environment.space
        self.action_space = gymnasium.spaces.Discrete(len(space.actions))
        self.observation_space = (
            gymnasium.spaces.Box(np.array(space.low), np.array(space.high), dtype=np.float64)
            if space.dimension
            else gymnasium.spaces.Discrete(space.states)
        )
        self._state: State = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._random.reseed(int(self.np_random.integers(2**63)))
        self._steps = 0
        return self._arrive(self._environment.reset(self._random))

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        if not self.action_space.contains(action):
            raise gymnasium.error.InvalidAction(f"{action!r} is not in {self.action_space}")
        # As in Gymnasium's Taxi, a masked action is allowed and wasted: its checker and most agents will try one.
        is_wasted = self._mask is not None and not self._mask[action]
        state, reward, terminated, truncated, duration = (
            (self._state, 0.0, False, False, 0.0)
            if is_wasted
            else self._environment.step(self._state, int(action), self._random)
        )
        self._steps += 1
        observation, info = self._arrive(state)
        truncated = truncated or self._steps == self._max_steps
        return observation, float(reward), bool(terminated), bool(truncated), info | {"duration": float(duration)}

    def _arrive(self, state: State) -> tuple[Any, dict[str, Any]]:
        sets = self.space.legal_sets
        self._state, self._mask = state, None if sets is None else sets[self._environment.legal(state)]
        observation = np.array(state, np.float64) if self.space.dimension else int(state)
        return observation, {} if self._mask is None else {MASK: self._mask.astype(np.int8)}
