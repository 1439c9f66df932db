"""The keys of an `[environment]` whose kind is "simpy", and starting the model that they name."""

import inspect
from collections.abc import Callable, Generator
from typing import Annotated, Any

from learners.errors import BadKey, suggestion
from learners.keys import Keys, Range
from sim.hosting.clock import Clock, Streams
from sim.hosting.stage import Action, Stage, Stop
from sim.scenario.library import Library

MOST_ACTIONS = 10_000
ActionCount = Annotated[int, Range(f"a whole number from 1 to {MOST_ACTIONS:,}", 1, MOST_ACTIONS)]


class World:
    def __init__(
        self,
        library: Library,
        model: str,
        actions: ActionCount | list[str | bool | int | float],
        options: Keys | None = None,
        low: list[float] | None = None,
        high: list[float] | None = None,
    ) -> None:
        self.actions: tuple[Action, ...] = tuple(range(actions) if isinstance(actions, int) else actions)
        if not 0 < len(self.actions) == len(set(self.actions)) == len(set(map(str, self.actions))) <= MOST_ACTIONS:
            raise BadKey("actions", f"list from 1 to {MOST_ACTIONS:,} actions, each of them once.")
        self.low, self.high = tuple(low or ()), tuple(high or ())
        if len(self.low) != len(self.high) or any(map(float.__ge__, self.low, self.high)):
            raise BadKey("high", "give as many numbers as in `low`, each above its partner there.")
        self._model: Callable[..., Any] = library.load(model, "model")
        self._options = {key: library.given(value) for key, value in (options or {}).items()}
        self._check_call(model)

    def _check_call(self, name: str) -> None:
        if not callable(self._model):
            raise BadKey("model", f'"{name}" is not a function. Write it as: def model(env, agent, rng).')
        signature = inspect.signature(self._model)
        try:
            signature.bind_partial(None, None, None)
        except TypeError:
            raise BadKey("model", f'"{name}" must begin with three parameters: (env, agent, rng).') from None
        try:
            signature.bind(None, None, None, **self._options)
        except TypeError as error:
            known = list(signature.parameters)[3:]
            for key in self._options.keys() - known:
                raise BadKey(f"options.{key}", f"the model has no such parameter. {suggestion(key, known)}") from None
            raise BadKey("options", f"the model is {error}. Set it here.") from None

    def start(self, clock: Clock, stage: Stage, streams: Streams) -> None:
        """Start the model, which is a process, or a function or class that starts its own."""
        try:
            started = self._model(clock, stage.agent, streams, **self._options)
        except Stop:
            return
        if isinstance(started, Generator):
            clock.process(started)
