"""Steps in bulk: the columns in which they are produced, logged, read and remembered."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from learners.arrays import Array
from learners.machine import Fixed, as_tuple, compiled, kernel, unsigned, whole
from learners.space import Space, legal_sets
from learners.step import State, Step, discount_over

TERMINATED, TRUNCATED = 1, 2
BLIND = 4
"""With TRUNCATED: the log stops before saying where this step led. Its next state is a copy of its state."""

COLUMNS: dict[str, Any] = {
    "episode": np.uint32,
    "step": np.uint32,
    "time": np.float64,
    "duration": np.float64,
    "state": np.uint32,
    "action": np.uint32,
    "reward": np.float64,
    "discount": np.float64,
    "next_state": np.uint32,
    "next_action": np.int32,
    "end": np.uint8,
    "probability": np.float64,
    "legal": np.uint32,
    "next_legal": np.uint32,
    "undiscounted": np.float64,
    "lane": np.uint32,
    "file": np.uint32,
    "row": np.uint32,
}
Columns = Mapping[str, Array]


def column_names(space: Space) -> list[str]:
    """Return the columns that steps have in this space."""
    present = {
        "legal": space.legal_sets is not None,
        "next_legal": space.legal_sets is not None,
        "undiscounted": space.timed_rewards,
        "lane": bool(space.lanes),
        "file": bool(space.files),
        "row": bool(space.files),
    }
    return [name for name in COLUMNS if present.get(name, True)]


@compiled
class States:
    """A column of discrete states."""

    def __init__(self, data: Array) -> None:
        self.data = data

    def get(self, row: int) -> State:
        return whole(self.data[unsigned(row)])

    def put(self, row: int, state: State) -> None:
        self.data[unsigned(row)] = state


@compiled
class Vectors(States):
    """A column of vector states."""

    def __init__(self, data: Array) -> None:
        self.data, self.dimension = data, Fixed(data.shape[1])

    def get(self, row: int) -> State:
        return as_tuple(self.data[unsigned(row)], self.dimension)

    def put(self, row: int, state: State) -> None:
        for axis in range(self.dimension):
            self.data[unsigned(row), axis] = state[axis]


def state_array(space: Space, rows: int) -> Array:
    return np.zeros((rows, space.dimension)) if space.dimension else np.zeros(rows, np.uint32)


def state_column(data: Array) -> States:
    return Vectors(data) if data.ndim == 2 else States(data)


@compiled
class Steps:
    """Columns named by `column_names` and typed by COLUMNS; vector states are rows of floats.

    Kernels index with these numbers unchecked, so whoever reads them from outside must validate them first.
    """

    def __init__(self, space: Space, columns: Columns) -> None:
        typed = {
            name: np.ascontiguousarray(data, np.float64 if data.ndim == 2 else COLUMNS[name])
            for name, data in columns.items()
        }
        self.names, self.sets = tuple(column_names(space)), legal_sets(space)
        self.episode, self.step = typed["episode"], typed["step"]
        self.time, self.duration = typed["time"], typed["duration"]
        self.state, self.next_state = state_column(typed["state"]), state_column(typed["next_state"])
        self.action, self.next_action = typed["action"], typed["next_action"]
        self.reward, self.discount = typed["reward"], typed["discount"]
        self.end, self.probability = typed["end"], typed["probability"]
        absent = np.zeros(0, np.uint32)
        self.legal, self.next_legal = typed.get("legal", absent), typed.get("next_legal", absent)
        self.lane, self.file, self.row = (typed.get(name, absent) for name in ("lane", "file", "row"))
        self.undiscounted = typed.get("undiscounted", self.reward)

    @classmethod
    def blank(cls, space: Space, rows: int) -> "Steps":
        columns = {name: np.zeros(rows, COLUMNS[name]) for name in column_names(space)}
        return cls(space, columns | {"state": state_array(space, rows), "next_state": state_array(space, rows)})

    def __len__(self) -> int:
        return len(self.end)

    def columns(self, start: int = 0, stop: int | None = None) -> dict[str, Array]:
        """Return views of some rows."""
        held = ((name, getattr(self, name)) for name in self.names)
        return {name: (data.data if isinstance(data, States) else data)[start:stop] for name, data in held}

    def get(self, row: int) -> Step:
        at, varies = unsigned(row), self.sets.varies
        end = self.end[at]
        return Step(
            whole(self.episode[at]),
            whole(self.step[at]),
            self.time[at],
            self.duration[at],
            self.state.get(row),
            whole(self.action[at]),
            self.reward[at],
            self.discount[at],
            self.next_state.get(row),
            whole(self.next_action[at]),
            end & TERMINATED != 0,
            end & TRUNCATED != 0,
            self.probability[at],
            self.sets.get(self.legal[at] if varies else 0),
            self.sets.get(self.next_legal[at] if varies else 0),
        )

    def put(self, row: int, step: Step) -> None:
        """Write all of a step but its legal sets, whose numbers a step does not know."""
        at = unsigned(row)
        self.episode[at], self.step[at] = step.episode, step.number
        self.time[at], self.duration[at] = step.time, step.duration
        self.state.put(row, step.state)
        self.next_state.put(row, step.next_state)
        self.action[at], self.next_action[at] = step.action, step.next_action
        self.reward[at], self.discount[at] = step.reward, step.discount
        self.end[at] = TERMINATED * step.terminated + TRUNCATED * step.truncated
        self.probability[at] = step.probability


@kernel
def discounts(gamma: float, durations: Array) -> Array:
    """Return the discount of each duration, with the very bits that a live run computes."""
    found = np.empty(len(durations))
    for row in range(len(durations)):
        found[row] = discount_over(gamma, durations[row])
    return found
