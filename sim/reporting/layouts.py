"""Sheets moved onto other states, so that they can share a figure or take a familiar form."""

import math
from collections.abc import Sequence
from itertools import product

from attrs import evolve

from learners.space import Space
from sim.environments.grid import OPEN
from sim.reporting.relabelling import Relabelling, are_alike
from sim.reporting.sheets import Sheet

_LAKE_MOVES = ("3", "2", "1", "0")
"""FrozenLake's up, right, down and left."""


def moved(sheet: Sheet, space: Space, labels: Sequence[str], actions: Sequence[str]) -> Sheet:
    """Return a sheet in another space, given its own name for each state and action there. The rest are blank."""
    taken = Relabelling(sheet.space, labels, actions)
    blanks = dict.fromkeys(("values", "truth", "action_values", "true_action_values"), math.nan)
    blanks |= dict.fromkeys(("policy", "true_policy", "visits"), 0)
    arrays = {name: taken(array, blanks[name]) for name in blanks if (array := getattr(sheet, name)) is not None}
    return evolve(sheet, space=space, path=None, samples=None, **arrays)  # type: ignore[arg-type]


def aligned(sheet: Sheet, space: Space) -> Sheet:
    if are_alike(sheet.space, space):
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
