"""Gymnasium's spaces as numbered states and actions, or as vectors."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces

from learners.errors import BadKey
from learners.space import Space
from learners.step import State
from sim.environments.gym.making import Env

MOST_STATES = 5_000_000
MOST_ACTIONS = 10_000
Encode = Callable[[Any], State]


def _axes(space: spaces.Space[Any]) -> list[range] | None:
    """Return the values of each whole number that a point consists of, or None if it holds anything else."""
    if isinstance(space, spaces.Discrete):
        return [range(int(space.start), int(space.start + space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(map(range, space.start.ravel().tolist(), (space.start + space.nvec).ravel().tolist()))
    if isinstance(space, spaces.MultiBinary):
        return [range(2)] * math.prod(space.shape)
    if isinstance(space, spaces.Tuple | spaces.Dict):
        inner = [_axes(part) for part in (space.values() if isinstance(space, spaces.Dict) else space)]
        return None if None in inner else [axis for axes in inner for axis in axes or ()]
    return None


def _numbers(space: spaces.Space[Any]) -> Callable[[Any], Sequence[int]]:
    """Return a function that lists a point's whole numbers."""
    if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space):
        return tuple
    if isinstance(space, spaces.Tuple | spaces.Dict):
        named = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        parts = [(key, _numbers(part)) for key, part in named]
        return lambda point: [number for key, numbers in parts for number in numbers(point[key])]
    return lambda point: np.ravel(point).tolist()


def _labels(axes: list[range]) -> tuple[str, ...]:
    return tuple(map(",".join, product(*([str(value) for value in axis] for axis in axes))))


def _outside(observation: object, space: spaces.Space[Any]) -> ValueError:
    return ValueError(f"the environment gave the observation {observation!r}, which does not fit its space {space}")


def _numbering(space: spaces.Space[Any], axes: list[range]) -> Encode:
    numbers, first, count = _numbers(space), axes[0].start, len(axes[0])

    def single(observation: Any) -> int:
        if not 0 <= (state := int(observation) - first) < count:
            raise _outside(observation, space)
        return state

    def several(observation: Any) -> int:
        state = 0
        for number, axis in zip(numbers(observation), axes, strict=True):
            if int(number) not in axis:
                raise _outside(observation, space)
            state = state * len(axis) + int(number) - axis.start
        return state

    return single if isinstance(space, spaces.Discrete) else several


def _flattening(space: spaces.Space[Any], dimension: int) -> Encode:
    is_box = isinstance(space, spaces.Box)

    def encode(observation: Any) -> State:
        state = tuple(np.asarray(observation if is_box else spaces.flatten(space, observation), float).ravel().tolist())
        if len(state) != dimension or not math.isfinite(sum(state)):
            raise _outside(observation, space)
        return state

    return encode


def _actions(space: spaces.Space[Any]) -> tuple[tuple[str, ...], Sequence[Any]]:
    axes = _axes(space)
    if axes is None or isinstance(space, spaces.Tuple | spaces.Dict):
        raise BadKey("id", f"its actions are {space}. Wrap it so that they are Discrete or MultiDiscrete.")
    if (count := math.prod(map(len, axes))) > MOST_ACTIONS:
        raise BadKey("id", f"its {count:,} actions are past the limit of {MOST_ACTIONS:,}. Wrap it to offer fewer.")
    if isinstance(space, spaces.Discrete):
        return _labels(axes), list(axes[0])
    return _labels(axes), [np.array(point, space.dtype).reshape(space.shape or ()) for point in product(*axes)]


def translate(env: Env) -> tuple[Space, Encode, Sequence[Any]]:
    """Return our space, a function from an observation to its state, and what `step` takes for each action."""
    observed, (names, actions) = env.observation_space, _actions(env.action_space)
    if (axes := _axes(observed)) is None:
        box = spaces.flatten_space(observed) if observed.is_np_flattenable else None
        if not isinstance(box, spaces.Box):
            raise BadKey("id", f"its observations are {observed}. Wrap it so that they are discrete, or a Box.")
        low, high = (tuple(bound.astype(float).tolist()) for bound in (box.low, box.high))
        return Space(actions=names, low=low, high=high), _flattening(observed, len(low)), actions
    if (count := math.prod(map(len, axes))) > MOST_STATES:
        raise BadKey("id", f"its {count:,} states are past the limit of {MOST_STATES:,}. Wrap it to observe a Box.")
    labels = None if axes == [range(count)] else _labels(axes)
    return Space(actions=names, states=count, labels=labels), _numbering(observed, axes), actions
