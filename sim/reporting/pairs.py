"""A policy over states that have two parts, such as a queue's length and a customer's price."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from sim.labels import natural
from sim.reporting.chart import PALETTE, Chart, finished, name_axes, name_panel, panels, short
from sim.reporting.sheets import Sheet, how_chosen

_MOST_VALUES = 30


def _parts(sheets: Sequence[Sheet]) -> list[list[str]]:
    """Return the values that each part takes, in order; nothing unless states fill a small table of two parts."""
    if any(sheet.space.labels is None or sheet.space.states > _MOST_VALUES**2 for sheet in sheets):
        return []
    pairs = {tuple(label.split(",")) for sheet in sheets for label in sheet.space.state_labels()}
    if {len(pair) for pair in pairs} != {2}:
        return []
    parts = [list(map(str, sorted(natural(list(set(part)))))) for part in zip(*pairs, strict=True)]
    return parts if max(map(len, parts)) <= _MOST_VALUES and len(parts[0]) * len(parts[1]) <= 2 * len(pairs) else []


def policy_chart(sheets: Sequence[Sheet]) -> Iterator[Chart]:
    policies = {sheet: sheet.policy for sheet in sheets if sheet.policy is not None}
    actions = list(dict.fromkeys(action for sheet in policies for action in sheet.space.actions))
    if not 2 <= len(actions) <= len(PALETTE) or not (parts := _parts(list(policies))):
        return
    across, up = parts
    figure, every = panels(len(policies), 1 if len(up) < 5 else 2, min(1.2 + 0.3 * len(up), 4.5))
    for axes, (sheet, policy) in zip(every, policies.items(), strict=True):
        table = np.full((len(up), len(across)), np.nan)
        for state in np.flatnonzero(np.count_nonzero(policy, axis=1) == 1).tolist():
            first, second = sheet.space.label(state).split(",")
            table[up.index(second), across.index(first)] = actions.index(sheet.space.actions[policy[state].argmax()])
        axes.pcolormesh(table, cmap=ListedColormap(PALETTE), vmin=0, vmax=len(PALETTE), edgecolors="white")
        axes.set_xticks(np.arange(len(across)) + 0.5, [short(part, 4 + 40 // len(across)) for part in across])
        axes.set_yticks(np.arange(len(up)) + 0.5, [short(part, 16) for part in up])
        name_axes(axes, "First part of the state", "Second part", None)
        name_panel(axes, sheet.title)
    patches, names = [Patch(color=colour) for colour in PALETTE], [f" {short(action, 20)}" for action in actions]
    figure.legend(patches[: len(names)], names, loc="outside right center", frameon=False)
    blank = "A state is white if it was never visited, or its best actions tie."
    yield finished(figure, "policy", "The greedy action in each state", how_chosen(sheets), blank)
