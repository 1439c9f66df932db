"""Values, policies and paths drawn on a grid."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from learners.arrays import Array, Floats
from learners.space import Space
from sim.environments.grid import CLIFF, MOVES, OPEN, START, WALL
from sim.reporting.chart import (
    FAINT,
    INK,
    MUTED,
    PALETTE,
    SHADES,
    WIDTH,
    Chart,
    colour_bar,
    figures,
    finished,
    finite,
    ink_on,
    name_panel,
    panels,
    short,
)
from sim.reporting.series import Series
from sim.reporting.sheets import Sheet, how_chosen

_LEGIBLE = 0.16
"""Inches that a cell needs for an arrow. Three times that holds a number too."""
_SHORT_RUN = 3
_LONGEST_PATH = 2_000


def _boards(spaces: Sequence[Space]) -> tuple[Figure, list[Axes], float]:
    """Return an empty drawing of each grid, and the side of a cell in inches."""
    rows, columns = max(len(s.picture) for s in spaces), max(len(s.picture[0]) for s in spaces)
    across = 1 if columns > 2 * rows else min(len(spaces), 3 if len(spaces) in (3, 5, 6) else 2)
    side = min((WIDTH - 1.3) / across / columns, 5 / rows, 1.0)
    figure, every = panels(len(spaces), across, max(side * rows, 0.6) + 0.55)
    for axes, space in zip(every, spaces, strict=True):
        cells = _cells(space)
        ground = np.select([cells == WALL, cells == CLIFF], [2, 1])
        axes.imshow(ground, cmap=ListedColormap(["#F7F7F7", "#C8C8C8", "#2B2B2B"]), vmin=0, vmax=2)
        axes.set_axis_off()
        if side >= _LEGIBLE:
            height, width = cells.shape
            axes.hlines(np.arange(height + 1) - 0.5, -0.5, width - 0.5, FAINT, linewidth=0.6)
            axes.vlines(np.arange(width + 1) - 0.5, -0.5, height - 0.5, FAINT, linewidth=0.6)
    return figure, every, side


def _cells(space: Space) -> Array:
    return np.array(space.picture).view("U1").reshape(len(space.picture), -1)


def _letters(axes: Axes, space: Space, shades: Floats, side: float) -> None:
    """Write the map's own characters: large where a cell holds nothing else, and otherwise in its corner."""
    cells = _cells(space)
    unmarked = [OPEN, WALL] + [START] * bool(np.count_nonzero(cells == START) > 3)
    for row, column in np.argwhere(~np.isin(cells, unmarked)) if side >= _LEGIBLE else ():
        shade, letter = shades.reshape(cells.shape)[row, column], short(cells[row, column])
        offset, size, colour = (0, 22, MUTED) if np.isnan(shade) else (0.33, 15, ink_on(shade))
        place = column - offset, row - offset
        axes.text(
            *place, letter, size=max(6, size * side), color=colour, weight="bold", ha="center", va="center", zorder=5
        )


def _arrows(axes: Axes, space: Space, lengths: Array, colours: Sequence[str], lift: float = 0.0) -> None:
    """Draw an arrow for each state and move whose length, in cells, is above 0. `colours` is by state."""
    states, moves = np.nonzero(lengths > 0)
    row, column = np.divmod(states, len(space.picture[0]))
    down, right = (MOVES[moves] * lengths[states, moves, None]).T
    # A lone arrow is centred on its cell; several spread from the centre.
    back = 0.5 * (np.count_nonzero(lengths, axis=1)[states] == 1)
    starts = column - back * right, row - back * down - lift
    style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "x", "width": 0.04, "zorder": 4}
    style |= {"headwidth": 4, "headlength": 3.5, "headaxislength": 3.2}
    if len(states):
        axes.quiver(*starts, right, down, color=[colours[state] for state in states.tolist()], **style)


def _route(axes: Axes, space: Space, states: Sequence[int], lift: float = 0.0, **style: Any) -> None:
    row, column = np.array(np.divmod(states, len(space.picture[0])), float)
    # It stops short of the last cell's centre, where the goal's letter stands.
    for along in (row, column):
        along[-1] += 0.4 * np.sign(along[-2] - along[-1])
    axes.plot(column, row - lift, solid_capstyle="round", solid_joinstyle="round", **style)


def has_moves(space: Space) -> bool:
    return len(space.actions) == len(MOVES)


def grid_chart(sheets: Sequence[Sheet], title: str, remark: str) -> Chart:
    figure, every, side = _boards([sheet.space for sheet in sheets])
    known = finite(*(sheet.values for sheet in sheets))
    scale = Normalize(*((known.min(), known.max()) if len(known) and np.ptp(known) else (-1, 1)))
    for axes, sheet in zip(every, sheets, strict=True):
        image = axes.imshow(sheet.values.reshape(len(sheet.space.picture), -1), cmap=SHADES, norm=scale)
        if side >= _LEGIBLE:
            _fill_cells(axes, sheet, image, side)
        facts = [] if sheet.path is None else [f"{len(sheet.path.actions):,} steps"]
        if sheet.looping:
            facts.append(f"it loops in {sheet.looping:.0%} of seeds" if sheet.trials > 1 else "it loops")
        name_panel(axes, ": ".join([sheet.title, *filter(None, ["; ".join(facts)])]))
        if sheet.path is not None:
            _route(
                axes, sheet.space, sheet.path.states, _lift(sheet, side), color=PALETTE[1], linewidth=max(2, 12 * side)
            )
    colour_bar(image, every, "Value")
    route = "The orange line is the commonest greedy path that ends." * any(sheet.path for sheet in sheets)
    return finished(figure, "values", title, remark, how_chosen(sheets), route)


def _lift(sheet: Sheet, side: float) -> float:
    """Return how far arrows move up from a cell's centre, to leave room for its number."""
    return 0.13 * (side >= 3 * _LEGIBLE and sheet.policy is not None and has_moves(sheet.space))


def _fill_cells(axes: Axes, sheet: Sheet, image: AxesImage, side: float) -> None:
    space, shades, lift = sheet.space, np.asarray(image.norm(sheet.values)), _lift(sheet, side)
    _letters(axes, space, shades, side)
    if sheet.policy is not None and has_moves(space):
        taken, on_path = sheet.policy > 0, () if sheet.path is None else sheet.path.states
        lengths = taken * np.where(taken.sum(axis=1, keepdims=True) > 1, 0.27, 0.42)
        inks = ["white" if state in on_path else ink_on(shade) for state, shade in enumerate(shades)]
        _arrows(axes, space, lengths, inks, lift)
    for state in np.flatnonzero(~np.isnan(sheet.values)).tolist() if side >= 3 * _LEGIBLE else ():
        row, column = divmod(state, len(space.picture[0]))
        text = figures(_rounded(sheet.values[state], finite(sheet.values)), 3)
        backing = {"facecolor": image.cmap(shades[state]), "edgecolor": "none", "pad": 1}
        style: dict[str, Any] = {"size": min(12, 15 * side), "color": ink_on(shades[state]), "bbox": backing}
        axes.text(column, row + 2.4 * lift, text, ha="center", va="center", **style)


def _rounded(value: float, among: Floats) -> float:
    """Drop digits that are too small to matter beside the other values."""
    return 0.0 if abs(value) < 1e-3 * abs(among).max(initial=0) else value


def trace_chart(series: Sequence[Series]) -> Iterator[Chart]:
    """After an episode or so, the values that have moved show how far back each learner passes a reward."""
    learners = [each for each in series if each.learns and each.streams and 0 < each.first.episodes <= _SHORT_RUN]
    spaces = [each.run.space(each.first) for each in learners]
    if not learners or not all(space.picture and has_moves(space) for space in spaces):
        return
    figure, every, side = _boards(spaces)
    changes = [abs(each.run.final(each.first, each.name) - each.keys.get("initial", 0)) for each in learners]
    largest = finite(*changes).max(initial=0) or 1
    for axes, each, space, change in zip(every, learners, spaces, changes, strict=True):
        moved = np.where(change.any(axis=1), change.max(axis=1), np.nan)
        image = axes.imshow(moved.reshape(len(space.picture), -1), cmap=SHADES, vmin=0, vmax=largest)
        for block in each.blocks(each.first, "steps", _LONGEST_PATH):
            for episode in np.unique(block["episode"]):
                rows = block["episode"] == episode
                _route(axes, space, [*block["state"][rows], block["next_state"][rows][-1]], color=PALETTE[1], alpha=0.8)
        _letters(axes, space, moved / largest, side)
        if each.per_action and side >= _LEGIBLE:
            inks = [INK if np.isnan(size) else ink_on(size / largest) for size in moved]
            _arrows(axes, space, (change > 0) * (0.22 + 0.24 * change / largest), inks)
        count = int(np.count_nonzero(change))
        name_panel(axes, f"{each.label}: {count:,} value{'s' * (count != 1)} changed")
    colour_bar(image, every, "Change in value")
    remark = (
        f"Seed {learners[0].first.seed}. The line is the path taken, where steps were logged. Shaded cells changed;"
    )
    yield finished(
        figure, "trace", "How far back along the path a reward reaches", remark, "arrows show for which move."
    )
