"""Machine code for the methods of values that plain Python calls at every step.

Each shortcut runs the same method as a compiled rule would. Machine code trusts the shape of its arguments, so any
that are not of the usual shape take the ordinary way, and get Python's own errors.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from learners.machine import bind, is_compiled
from learners.space import Space
from learners.step import Situation, State, Step
from learners.values import Values


def _value(values: Values, state: State, action: int) -> float:
    return values.value(state, action)


def _best(values: Values, situation: Situation) -> float:
    return values.best(situation)


def _best_next(values: Values, step: Step) -> float:
    return values.best_next(step)


def _step_size(values: Values, step: Step) -> float:
    return values.step_size(step)


def _move_toward(values: Values, step: Step, target: float, weight: float) -> None:
    values.move_toward(step, target, weight)


class _Shortcuts:
    def __init__(self, values: Values, space: Space) -> None:
        self._values, self._plain, self._dimension = values, type(values), space.dimension
        state, legal = (0.0,) * space.dimension or 0, None if space.legal_sets is None else np.zeros(1)
        self._state_type: Any = type(state)
        self._legal_type, self._mask = type(legal), ((len(space.actions),), np.dtype(float))
        step = Step(0, 0, 0.0, 0.0, state, 0, 0.0, 0.0, state, 0, False, False, 0.0, legal, legal)
        self._usual: object = step

        def on_first_use(function: Callable[..., Any], *like: object) -> Callable[[], Callable[..., Any]]:
            return cache(partial(bind, function, values, like=like, checked=True))

        self._value, self._best = on_first_use(_value, state, 0), on_first_use(_best, Situation(state, legal, 0, 0.0))
        self._best_next, self._step_size = on_first_use(_best_next, step), on_first_use(_step_size, step)
        self._move_toward = on_first_use(_move_toward, step, 0.0, 0.0)

    def _fits(self, state: State, legal: Any) -> bool:
        if type(state) is not self._state_type or (self._dimension and len(state) != self._dimension):
            return False
        return type(legal) is self._legal_type and (legal is None or (legal.shape, legal.dtype) == self._mask)

    def _is_usual(self, step: Any) -> bool:
        if type(step) is Step and self._fits(step[4], step[13]) and self._fits(step[8], step[14]):
            self._usual = step
        return step is self._usual

    def value(self, state: State, action: int = 0) -> float:
        if type(state) is self._state_type and (not self._dimension or len(state) == self._dimension):
            return self._value()(state, action)
        return self._plain.value(self._values, state, action)

    def best(self, situation: Situation) -> float:
        if type(situation) is Situation and self._fits(situation.state, situation.legal):
            return self._best()(situation)
        return self._plain.best(self._values, situation)

    def best_next(self, step: Step) -> float:
        if step is self._usual or self._is_usual(step):
            return self._best_next()(step)
        return self._plain.best_next(self._values, step)

    def step_size(self, step: Step) -> float:
        if step is self._usual or self._is_usual(step):
            return self._step_size()(step)
        return self._plain.step_size(self._values, step)

    def move_toward(self, step: Step, target: float, weight: float = 1.0) -> None:
        if step is self._usual or self._is_usual(step):
            return self._move_toward()(step, target, weight)
        return self._plain.move_toward(self._values, step, target, weight)


def add_shortcuts(values: Values, space: Space) -> None:
    """Speed up calls from Python. Do it again whenever the values are given other arrays."""
    if is_compiled(values):
        shortcuts = _Shortcuts(values, space)
        for name in ("value", "best", "best_next", "step_size", "move_toward"):
            setattr(values, name, getattr(shortcuts, name))
