"""Turning blocks of columns into single events, for plain Python observers."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from learners.arrays import Array
from learners.events import EpisodeEnd, EpisodeStart, StepEvent, Update
from learners.ledger import NUMBERS
from learners.space import Space
from learners.steps import BLIND, TERMINATED, TRUNCATED, Steps
from sim.labels import natural, state_labels

HOOKS = ("on_episode_start", "on_step", "on_episode_end", "on_update")


class ObserverFailed(BaseException):
    """Carries an observer's exception past the engine, which would otherwise blame it on the trial."""


class Relay:
    """Serves one stream in one trial."""

    def __init__(self, observers: Sequence[object], actor: str, seed: int) -> None:
        self._hooks: dict[str, list[Callable[[Any], None]]] = {
            hook: [getattr(observer, hook) for observer in observers if hasattr(observer, hook)] for hook in HOOKS
        }
        self._owner = (actor, seed)

    def _emit(self, hook: str, event: object) -> None:
        try:
            for listener in self._hooks[hook]:
                listener(event)
        except Exception as error:
            raise ObserverFailed from error

    def steps(self, space: Space, steps: Steps, start: int, stop: int, returns: Array) -> None:
        columns = {name: column.tolist() for name, column in steps.columns(start, stop).items()}
        actions, state, totals = natural(space.actions), _state_namer(space), iter(returns.tolist())
        sets = [[True] * len(actions)] if space.legal_sets is None else space.legal_sets.tolist()
        legal = [tuple(action for action, allowed in zip(actions, row, strict=True) if allowed) for row in sets]
        for values in zip(*columns.values(), strict=True):
            row = dict(zip(columns, values, strict=True))
            where, end = (*self._owner, row["episode"]), row["end"]
            if row["step"] == 0:
                self._emit("on_episode_start", EpisodeStart(*where, row["time"], state(row["state"])))
            event = StepEvent(
                *where,
                step=row["step"],
                time=row["time"],
                duration=row["duration"],
                state=state(row["state"]),
                action=actions[row["action"]],
                reward=row["reward"],
                discount=row["discount"],
                next_state=None if end & BLIND else state(row["next_state"]),
                next_action=None if row["next_action"] < 0 else actions[row["next_action"]],
                terminated=bool(end & TERMINATED),
                truncated=bool(end & TRUNCATED),
                probability=None if math.isnan(row["probability"]) else row["probability"],
                legal=legal[row.get("legal", 0)],
                next_legal=legal[row.get("next_legal", 0)],
            )
            self._emit("on_step", event)
            if end:
                time, length = event.time + event.duration, event.step + 1
                self._emit("on_episode_end", EpisodeEnd(*where, time, length, next(totals), event.terminated))

    def updates(self, space: Space, learner: str, first: int, columns: Mapping[str, Array]) -> None:
        if not self._hooks["on_update"]:
            return
        actions, state = natural(space.actions), _state_namer(space)
        rows = zip(*(columns[name].tolist() for name in ("episode", "step", "state", "action", *NUMBERS)), strict=True)
        for number, (episode, step, where, action, *numbers) in enumerate(rows, first):
            update = Update(*self._owner, episode, learner, number, step, state(where), actions[action], *numbers)
            self._emit("on_update", update)


def _state_namer(space: Space) -> Callable[[Any], Any]:
    return tuple if space.dimension else state_labels(space).__getitem__
