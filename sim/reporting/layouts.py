"""Sheets moved onto other states, so that they can share a figure or take a familiar form."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from attrs import evolve

from learners.arrays import Floats
from learners.space import Space
from sim.environments.grid import OPEN
from sim.reporting.sheets import Sheet

_LAKE_MOVES = ("3", "2", "1", "0")
"""FrozenLake's up, right, down and left."""


def moved(sheet: Sheet, space: Space, labels: Sequence[str], actions: Sequence[str]) -> Sheet:
    """Return a sheet in another space, given its own name for each state and action there. The rest are blank."""
    own_states = {label: state for state, label in enumerate(sheet.space.state_labels())}
    own_actions = {label: action for action, label in enumerate(sheet.space.actions)}
    rows = np.array([own_states.get(label, -1) for label in labels])
    columns = np.array([own_actions.get(label, -1) for label in actions])

    def taken(array: Floats, blank: float) -> Floats:
        padded = np.pad(array, (0, 1), constant_values=blank)
        return padded[rows] if array.ndim == 1 else padded[np.ix_(rows, columns)]

    blanks = dict.fromkeys(("values", "truth", "action_values", "true_action_values"), math.nan)
    blanks |= dict.fromkeys(("policy", "true_policy", "visits"), 0)
    arrays = {name: taken(array, blanks[name]) for name in blanks if (array := getattr(sheet, name)) is not None}
    return evolve(sheet, space=space, path=None, samples=None, **arrays)  # type: ignore[arg-type]


def aligned(sheet: Sheet, space: Space) -> Sheet:
    """A model's states are numbered as they are met, so two learners seldom number them alike."""
    if (sheet.space.states, sheet.space.labels, sheet.space.actions) == (space.states, space.labels, space.actions):
        return sheet
    return moved(sheet, space, space.state_labels(), space.actions)


def familiar(sheet: Sheet, gymnasium_id: str) -> Sheet:
    """Put Gymnasium's blackjack on the table, and its lake on a grid."""
    space = sheet.space
    if gymnasium_id.startswith("Blackjack-"):
        hands = list(product(range(12, 22), range(1, 11), (0, 1)))
        names = [f"{total},{'A' if shown == 1 else shown},{'ace' if ace else 'no-ace'}" for total, shown, ace in hands]
        table = Space(actions=("stick", "hit"), states=len(hands), labels=names)
        return moved(sheet, table, [",".join(map(str, hand)) for hand in hands], space.actions)
    if gymnasium_id.startswith("FrozenLake") and space.states in (4 * 4, 8 * 8):
        side = math.isqrt(space.states)
        lake = Space(actions=_LAKE_MOVES, states=space.states, picture=(OPEN * side,) * side)
        return moved(sheet, lake, space.state_labels(), _LAKE_MOVES)
    return sheet
