"""Numbers for a model's states and sets of legal actions, in the order in which one trial meets them."""

from collections.abc import Callable, Iterable, Sequence
from math import isfinite
from typing import Any

import numpy as np
from attrs import evolve

from learners.errors import BadInput, suggestion
from learners.space import Space
from learners.step import State
from learners.values import MAX_CELLS
from sim.environments.register import LegalRegister
from sim.hosting.naming import hashable, labels_of
from sim.hosting.stage import ROOT, Action, in_order

FIRST_ROOM = 256
MOST_STATES = 20_000_000
_REMEMBERED_LISTS = 100_000


def as_vector(state: Any, dimension: int) -> tuple[float, ...]:
    try:
        vector = tuple(map(float, state)) if hasattr(state, "__len__") else (float(state),)
    except (TypeError, ValueError):
        vector = ()
    if not vector or len(vector) != (dimension or len(vector)) or not isfinite(sum(vector)):
        raise ValueError(f"states here are vectors of {dimension or 'some'} finite numbers, and {state!r} is not one")
    return vector


class Lexicon:
    """`room` is the space that learners are built for, and `on_growth` is called when it has been replaced.

    States that files name are `foreseen`: they are numbered first, so that a table read from a file never changes as
    other states appear. With `is_closed` no room is left, and the first other state is an error of the file's.
    """

    def __init__(self, space: Space, actions: Sequence[Action], foreseen: Sequence[str], is_closed: bool) -> None:
        self.on_growth: Callable[[], None] = lambda: None
        self.lanes: list[str] = []
        self._empty, self._actions = space, {action: number for number, action in enumerate(actions)}
        self._register, self._dimension = LegalRegister(len(actions)), space.dimension
        self._sets: dict[tuple[Action, ...], int] = {}
        self._states: dict[Any, int] = {}
        self._unclaimed = set(foreseen)
        self._labels = {label: number for number, label in enumerate(dict.fromkeys(foreseen))}
        self._legal_in = [0] * len(self._labels)
        self.room = self._with_room(len(self._labels) + (0 if is_closed else FIRST_ROOM))
        self._latest: tuple[tuple[int, ...], Space] = ((), space)

    def __len__(self) -> int:
        return len(self._labels)

    def _with_room(self, states: int) -> Space:
        space = evolve(self._empty, legal_sets=self._register.flags, open_sets=self._register.sets, lanes=(ROOT,))
        spare = ["\0"] * (states - len(self._labels))
        return space if self._dimension else evolve(space, states=states, labels=[*self._labels, *spare])

    def look_up(self, state: Any, legal: tuple[Action, ...] | None) -> tuple[State, int]:
        allowed = 0 if legal is None else self._sets.get(legal)
        if allowed is None:
            allowed = self._new_set(legal or ())
        if self._dimension:
            return as_vector(state, self._dimension), allowed
        try:
            number = self._states[state]
        except KeyError:
            number = self._new_state(state)
        except TypeError:
            number = self._states[state] if (state := hashable(state)) in self._states else self._new_state(state)
        self._legal_in[number] = allowed
        return number, allowed

    def number_of(self, action: Action) -> int:
        if action not in self._actions:
            hint = suggestion(str(action), map(repr, self._actions))
            raise ValueError(f"{action!r} is not among the scenario's `actions`. {hint}")
        return self._actions[action]

    def _new_set(self, legal: Iterable[Action]) -> int:
        if len(self._sets) == _REMEMBERED_LISTS:
            self._sets.clear()
        number = self._sets[tuple(legal)] = self._register.number(map(self.number_of, in_order(legal)))
        return number

    def _new_state(self, state: Any) -> int:
        label = next((each for each in labels_of(state) if each not in self._labels or each in self._unclaimed), None)
        if label is None:
            raise ValueError(f"two different states are both written {state!r}. Tell them apart by a name or number")
        number = self._states[state] = self._labels.setdefault(label, len(self._labels))
        self._unclaimed.discard(label)
        self._legal_in += [0] * (len(self._labels) - len(self._legal_in))
        if number == self.room.states:
            most = min(MOST_STATES, MAX_CELLS // len(self._actions))
            if number == most:
                raise BadInput(f"the model has more than {most:,} states. Make them coarser, or use `features`.")
            self.room = self._with_room(min(2 * number, most))
            self.on_growth()
        return number

    def so_far(self, is_final: bool = False) -> Space:
        """Return the exact space. Which actions were last legal in each state is up to date only if `is_final`."""
        sizes = (len(self._labels), len(self._register), len(self.lanes))
        if is_final or sizes != self._latest[0]:
            space = evolve(self._empty, legal_sets=self._register.so_far(), lanes=tuple(self.lanes) or (ROOT,))
            if not self._dimension:
                # A model that failed before its first decision still needs a log that can be read.
                labels, legal_in = tuple(self._labels) or ("none",), np.array(self._legal_in or [0], np.uint32)
                space = evolve(space, states=len(labels), labels=labels, legal_in=legal_in)
            self._latest = sizes, space
        return self._latest[1]
