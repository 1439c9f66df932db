"""A Gymnasium environment, stepped in Python."""

from math import isfinite
from typing import Any

import numpy as np
from attrs import evolve

from learners.chance import Random
from learners.space import Space
from learners.step import State
from sim.environments.environment import Environment
from sim.environments.gym.making import Env
from sim.environments.gym.spaces import translate
from sim.environments.register import LegalRegister

MASK = "action_mask"


class Stepped(Environment):
    """Serves one trial: its first reset seeds the environment, whose own generator then runs on."""

    def __init__(self, env: Env, max_steps: int | None, masks: bool) -> None:
        self._env, self.max_steps, self._is_seeded = env, max_steps, False
        self.space, self._encode, self._actions = translate(env)
        self._fixed, self._info, self._may_act = self.space, env.reset(seed=0)[1], True
        if masks and MASK in self._info:
            self._register, self._legal_in = LegalRegister(len(self._actions)), np.zeros(self.space.states, np.uint32)
            self._numbers: dict[bytes, int] = {}
            self.space = evolve(self.space, legal_sets=self._register.flags, open_sets=self._register.sets)

    def reset(self, random: Random) -> State:
        observation, self._info = self._env.reset(seed=None if self._is_seeded else int(random.uniform() * 2**31))
        self._is_seeded = self._may_act = True
        return self._encode(observation)

    def step(self, state: State, action: int, random: Random) -> Any:
        observation, reward, terminated, truncated, self._info = self._env.step(self._actions[action])
        if not isfinite(reward):
            raise ValueError(f"the environment gave the reward {reward}")
        self._may_act = not (terminated or truncated)
        # A plain tuple in Outcome's order, which is several times quicker to make.
        return self._encode(observation), reward, terminated, truncated, 1.0

    def legal(self, state: State) -> int:
        if self.space is self._fixed:
            return 0
        mask = np.asarray(self._info.get(MASK, ()), np.bool_)
        if (number := self._numbers.get(key := mask.tobytes())) is None:
            if not mask.any():
                if mask.size and self._may_act:
                    raise ValueError("the environment's action_mask allows no action, and the episode is not over")
                return 0
            if mask.shape != (len(self._actions),):
                raise ValueError("the environment's action_mask must hold one flag for each action")
            number = self._numbers[key] = self._register.number(np.flatnonzero(mask).tolist())
        if self.space.states:
            self._legal_in[state] = number
        return number

    def space_so_far(self) -> Space:
        if self.space is self._fixed:
            return self.space
        legal_in = self._legal_in.copy() if self.space.states else None
        return evolve(self._fixed, legal_sets=self._register.so_far(), legal_in=legal_in)
