"""Paths, policies and values drawn on a grid, as text."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from learners.arrays import Array, Flags, Floats
from learners.model import Model
from learners.space import Space

ARROWS = "↑→↓←"
"""By action, in the order of a grid's moves."""
_NEVER_ACTED_IN = "#GC"


class GreedyPath(NamedTuple):
    states: tuple[int, ...]
    """From the start to the state in which the episode ends, or to the first that is visited twice."""
    actions: tuple[int, ...]
    loops: bool


def greedy_path(model: Model, policy: Floats) -> GreedyPath:
    """Follow the likeliest start, action and outcome. `policy` may also be action values; ties go to the first."""
    state, taken = int(model.start.argmax()), dict[int, int]()
    terminated = False
    while not terminated and state not in taken:
        offsets = model.offsets[state * model.shape[1] :][: model.shape[1] + 1]
        legal = np.flatnonzero(np.diff(offsets))
        action = taken[state] = int(legal[np.nan_to_num(policy[state, legal], nan=-np.inf).argmax()])
        state, terminated = _likeliest(model, range(offsets[action], offsets[action + 1]))
    return GreedyPath((*taken, state), tuple(taken.values()), loops=not terminated)


def _likeliest(model: Model, rows: range) -> tuple[int, bool]:
    chances: Counter[tuple[int, bool]] = Counter()
    for row in rows:
        chances[int(model.next_state[row]), bool(model.terminated[row])] += model.probability[row]
    return chances.most_common(1)[0][0]


def draw(space: Space, moves: GreedyPath | Array) -> str:
    """Return the grid with arrows for a path, for an action by state (−1 for none), or for a table of probabilities."""
    if isinstance(moves, GreedyPath):
        # The start keeps its letter, so that the eye can find where the path begins.
        steps = list(zip(moves.states, moves.actions, strict=False))[1:]
        return drawn(space, {state: ARROWS[action] for state, action in steps})
    taken = moves > 0 if moves.ndim == 2 else moves[:, None] == np.arange(len(ARROWS))
    cells = "".join(space.picture)
    arrows = {
        state: "".join(ARROWS[action] for action in np.flatnonzero(row))
        for state, row in enumerate(taken)
        if cells[state] not in _NEVER_ACTED_IN
    }
    return drawn(space, arrows)


def draw_values(space: Space, values: Floats, shown: Flags) -> str:
    """Return the grid with the value of each state that is shown."""
    return drawn(space, {int(state): f"{values[state]:.4g}" for state in np.flatnonzero(shown)})


def drawn(space: Space, marks: Mapping[int, str]) -> str:
    cells = [marks.get(state) or character for state, character in enumerate("".join(space.picture))]
    width, columns = max(map(len, cells)), len(space.picture[0])
    rows = (cells[first : first + columns] for first in range(0, len(cells), columns))
    return "\n".join(" ".join(cell.rjust(width) for cell in row) for row in rows)
