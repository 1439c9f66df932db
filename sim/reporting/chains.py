"""Values along states that have an order, against the true values."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from learners.arrays import Array
from sim.labels import natural, state_labels
from sim.reporting.chart import (
    INK,
    Chart,
    count_along,
    finished,
    finite,
    legend,
    name_axes,
    name_panel,
    panels,
    short,
    starts_row,
)
from sim.reporting.sheets import Sheet, how_chosen

_MOST_POINTS = 1_000
_MOST_NAMED = 26


class Chain(NamedTuple):
    states: Array
    """Those that are drawn, in order."""
    x: Array
    letters: list[str]


def chain_of(sheet: Sheet) -> Chain | None:
    """States that go by single letters have an order. So have numbered ones, unless the numbers are mere codes."""
    space, labels = sheet.space, state_labels(sheet.space)
    if space.states < 2 or space.picture:
        return None
    if isinstance(labels[0], int):
        states = np.argsort(numbers := np.array(labels))[:: -(-space.states // _MOST_POINTS)]
        values = finite((sheet.values if sheet.truth is None else sheet.truth)[states])
        is_jagged = len(values) > _MOST_NAMED and abs(np.diff(values)).mean() > values.std() / 3
        return None if is_jagged else Chain(states, numbers[states], [])
    if space.states > _MOST_NAMED or any(len(str(label)) != 1 for label in labels):
        return None
    return Chain(np.argsort(labels), np.arange(space.states), [short(label) for label in sorted(labels)])


def _lay_out(axes: Axes, chain: Chain, x: str, y: str) -> None:
    name_axes(axes, x, y)
    count_along(axes)
    if chain.letters:
        axes.set_xticks(chain.x, chain.letters)


def _draw_truth(axes: Axes, chain: Chain, sheet: Sheet, name: str | None) -> None:
    if sheet.truth is not None:
        axes.plot(chain.x, sheet.truth[chain.states], "--", color=INK, linewidth=1.3, gid=name, zorder=3)


def chain_chart(chain: Chain, sheets: Sequence[Sheet], title: str, remark: str) -> Chart:
    deciding = [sheet for sheet in sheets if sheet.policy is not None and len(sheet.space.actions) > 1]
    deciding = deciding if len(deciding) == len(sheets) else []
    figure, every = panels(1 + bool(deciding), 1, 3 if deciding else 4.2, sharex=True)
    truths = list({sheet.truth.tobytes(): sheet for sheet in sheets if sheet.truth is not None}.values())
    for number, sheet in enumerate(sheets):
        marker = "osD^v<>p"[number % 8] if len(chain.x) <= _MOST_NAMED else None
        # Each line is thinner than the one before, so that lines which coincide can both be seen.
        width = 1.8 + 2.4 * (1 - (number + 1) / len(sheets))
        style: dict[str, Any] = {
            "color": sheet.colour,
            "marker": marker,
            "linewidth": width,
            "markersize": 2 + 2 * width,
        }
        every[0].plot(chain.x, sheet.values[chain.states], gid=sheet.title, **style)
        if deciding:
            _draw_choices(every[1], chain, sheet, len(sheets) - number)
    for sheet in truths:
        _draw_truth(every[0], chain, sheet, "true values" if sheet is truths[0] else None)
    _lay_out(every[0], chain, "State" * (not deciding), "Value")
    legend(every[0])
    thinned = f"{len(chain.x):,} evenly spaced states are drawn." * (len(chain.x) < sheets[0].space.states)
    return finished(
        figure,
        "values",
        f"{title}{' and policy' * bool(deciding)}, state by state",
        remark,
        how_chosen(deciding),
        thinned,
    )


def _draw_choices(axes: Axes, chain: Chain, sheet: Sheet, size: int) -> None:
    assert sheet.policy is not None
    places, actions = np.nonzero(sheet.policy[chain.states])
    labels = natural(sheet.space.actions)
    heights = np.array(labels) if isinstance(labels[0], int) else np.arange(len(labels))
    style: dict[str, Any] = {"markersize": 1 + 3 * size, "markeredgewidth": 0, "rasterized": len(places) > 1000}
    axes.plot(chain.x[places], heights[actions], "o", color=sheet.colour, **style)
    if len(labels) <= 12:
        axes.set_yticks(heights, [short(label, 16) for label in labels])
        axes.margins(y=0.2)
    name_axes(axes, "State", "Action")
    name_panel(axes, "Actions that the policy takes")


def seeds_chart(sheets: Sequence[Sheet]) -> Iterator[Chart]:
    """A mean hides whether trials agree, so draw each one."""
    samples = {sheet: sheet.samples for sheet in sheets if sheet.samples is not None and len(sheet.samples) > 1}
    chains = {sheet: chain for sheet in samples if (chain := chain_of(sheet)) and sheet.truth is not None}
    if not chains:
        return
    across = 2 if len(chains) in (2, 4) else 3
    figure, every = panels(len(chains), across, 4 if len(chains) <= across else 2.8, sharey=True)
    for axes, (sheet, chain) in zip(every, chains.items(), strict=True):
        lines = samples[sheet][:, chain.states].T
        style: dict[str, Any] = {"alpha": max(0.2, min(0.8, 10 / lines.shape[1])), "rasterized": lines.size > 5_000}
        axes.plot(chain.x, lines, color=sheet.colour, linewidth=1.2, **style)
        _draw_truth(axes, chain, sheet, None)
        _lay_out(axes, chain, "State", "Value" * starts_row(axes))
        name_panel(axes, sheet.title)
    values = finite(*(samples[sheet] for sheet in chains))
    low, high = np.quantile(values, [0.01, 0.99]) if len(values) else (0, 0)
    if is_cut := 0 < 2 * (high - low) < np.ptp(values):
        every[0].set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
    most = max(map(len, samples.values()))
    yield finished(
        figure,
        "seeds",
        "How far the final values differ from seed to seed",
        "Each line is one seed, and the dashed line the true values.",
        f"The first {most} seeds are drawn." * any(sheet.trials > most for sheet in chains),
        "The wildest lie beyond the axis." * bool(is_cut),
    )


def do_seeds_differ(sheet: Sheet) -> bool:
    """Whether trials end so far apart that their mean says little."""
    if sheet.samples is None or not len(values := finite(sheet.values)):
        return False
    return bool(finite(sheet.samples.std(axis=0)).sum() > 0.1 * np.ptp(values) * len(values))
