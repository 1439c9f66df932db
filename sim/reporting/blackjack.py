"""Values and policy on the blackjack table."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from learners.arrays import Integers
from learners.space import Space
from sim.reporting.chart import (
    PALETTE,
    SHADES,
    Chart,
    colour_bar,
    finished,
    ink_on,
    name_axes,
    name_panel,
    panels,
    starts_row,
)
from sim.reporting.sheets import Sheet, how_chosen

_HAND = re.compile(r"(1[2-9]|2[01]),(A|[2-9]|10),(ace|no-ace)")
_SHOWN = ("A", *map(str, range(2, 11)))
_TOTALS = range(12, 22)
_HALVES = ("usable ace", "no usable ace")


def seats(space: Space) -> Integers | None:
    """Return the state at each place of the table, by ace, total and the dealer's card; None for any other space."""
    if space.states != 2 * len(_TOTALS) * len(_SHOWN) or set(space.actions) != {"hit", "stick"}:
        return None
    states = np.full((2, len(_TOTALS), len(_SHOWN)), -1)
    for state, label in enumerate(space.state_labels()):
        if match := _HAND.fullmatch(label):
            states[int(match[3] == "no-ace"), _TOTALS.index(int(match[1])), _SHOWN.index(match[2])] = state
    return None if (states < 0).any() else states


def blackjack_chart(sheets: Sequence[Sheet], title: str, remark: str) -> Chart:
    """Give each sheet a row, and one more to the exact answer if it is known."""
    first, rows = sheets[0], list(sheets)
    if first.truth is not None:
        rows.append(Sheet(title="exact", space=first.space, values=first.truth, policy=first.true_policy))
    figure, every = panels(2 * len(rows), 2, 3.3)
    for number, sheet in enumerate(rows):
        states = seats(sheet.space)
        assert states is not None
        for axes, half, name in zip(every[2 * number :], states, _HALVES, strict=False):
            image = axes.imshow(sheet.values[half], cmap=SHADES, vmin=-1, vmax=1, origin="lower", aspect="auto")
            _mark_policy(axes, sheet, half)
            axes.set_xticks(range(len(_SHOWN)), _SHOWN)
            axes.set_yticks(range(len(_TOTALS)), list(map(str, _TOTALS)))
            name_axes(axes, "Dealer shows", "Player's total" * starts_row(axes), None)
            name_panel(axes, f"{sheet.title}: {name}")
    colour_bar(image, every, "Value")
    hits = "H marks a hit; elsewhere the policy sticks." * any(sheet.policy is not None for sheet in sheets)
    frames = "A frame marks a choice that is not the best." * any(axes.patches for axes in every)
    return finished(figure, "values", title, remark, how_chosen(sheets), hits, frames)


def _mark_policy(axes: Axes, sheet: Sheet, states: Integers) -> None:
    if sheet.policy is None:
        return
    for (row, column), state in np.ndenumerate(states):
        if sheet.policy[state, sheet.space.actions.index("hit")] > 0:
            colour = ink_on((sheet.values[state] + 1) / 2)
            axes.text(column, row, "H", color=colour, size=10, weight="bold", ha="center", va="center")
        if sheet.true_policy is not None and (sheet.policy[state] > 0)[sheet.true_policy[state] == 0].any():
            axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, color=PALETTE[1], linewidth=2.2))
