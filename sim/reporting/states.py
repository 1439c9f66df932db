"""Values over discrete states, drawn in the way that suits the states."""

from collections.abc import Sequence

import numpy as np

from learners.arrays import Array
from sim.reporting.blackjack import blackjack_chart, seats
from sim.reporting.chains import chain_chart, chain_of
from sim.reporting.chart import INK, Chart, finished, legend, name_axes, panels, short
from sim.reporting.grids import grid_chart
from sim.reporting.layouts import aligned
from sim.reporting.sheets import Sheet

MOST_LISTED = 24


def values_chart(sheets: Sequence[Sheet], title: str, remark: str) -> Chart:
    both = f"{title} and policy" if any(sheet.policy is not None for sheet in sheets) else title
    if all(sheet.space.picture for sheet in sheets):
        return grid_chart(sheets, f"{both} on the grid", remark)
    if all(seats(sheet.space) is not None for sheet in sheets):
        return blackjack_chart(sheets, f"{both} on the blackjack table", remark)
    alike = [aligned(sheet, sheets[0].space) for sheet in sheets]
    chain = chain_of(alike[0])
    return _listed_chart(alike, title, remark) if chain is None else chain_chart(chain, alike, title, remark)


def _listed_chart(sheets: Sequence[Sheet], title: str, remark: str) -> Chart:
    """Give a row to each state, or to each of its actions where there is room, the most visited first."""
    first, space = sheets[0], sheets[0].space
    states = np.flatnonzero(~np.isnan(first.values))
    if first.visits is not None:
        states = states[np.argsort(-first.visits[states], kind="stable")]
    listed = states[:MOST_LISTED]
    tried = np.zeros(0) if first.action_values is None else ~np.isnan(first.action_values)
    if by_action := all(sheet.action_values is not None for sheet in sheets) and tried.sum() <= MOST_LISTED:
        rows, actions = np.nonzero(tried[listed])
        cells: tuple[Array, ...] = listed[rows], actions
        names = [f"{short(space.label(s), 24)}: {short(space.actions[a], 20)}" for s, a in zip(*cells, strict=True)]
    else:
        cells, names = (listed,), [short(space.label(state), 28) + _choice(sheets, state) for state in listed]
    figure, (axes,) = panels(height=1 + 0.24 * max(len(names), 4))
    truths = []
    for sheet, marker in zip(sheets, "osD^v<>p", strict=False):
        values, truth = (sheet.action_values, sheet.true_action_values) if by_action else (sheet.values, sheet.truth)
        assert values is not None
        axes.plot(values[cells], range(len(names)), marker, color=sheet.colour, markersize=7, gid=sheet.title)
        truths += [] if truth is None else [truth[cells]]
    for truth in truths:
        name = "true values" if truth is truths[0] else None
        axes.plot(truth, range(len(names)), "|", color=INK, markersize=14, markeredgewidth=1.5, gid=name)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    name_axes(axes, "Value", "State: action" if by_action else "State", "both")
    legend(axes, beside=True)
    which = "first" if first.visits is None else "most visited"
    cut = f"These are the {MOST_LISTED} {which} of {len(states):,} states." * (len(states) > MOST_LISTED)
    return finished(figure, "values", f"{title} of each {'action' if by_action else 'state'}", remark, cut)


def _choice(sheets: Sequence[Sheet], state: int) -> str:
    """Name the policy's action, if there is one policy to speak of."""
    policy = sheets[0].policy
    if len(sheets) > 1 or policy is None or np.count_nonzero(policy[state]) != 1:
        return ""
    return f" → {short(sheets[0].space.actions[policy[state].argmax()], 16)}"
