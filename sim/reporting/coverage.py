"""For a replay: what the log has tried, and where a learner would choose otherwise."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import PercentFormatter

from learners.arrays import Array
from learners.space import Space
from sim.reporting.chart import (
    INK,
    MUTED,
    PALETTE,
    SHADES,
    Chart,
    colour_bar,
    count_along,
    finished,
    ink_on,
    logarithmic,
    name_axes,
    name_panel,
    panels,
    short,
)
from sim.reporting.series import Series
from sim.reporting.sheets import trials_of
from sim.reporting.states import MOST_LISTED
from sim.runs.findings import disagreements

_MOST_ACTIONS = 25
_MOST_COUNTED = 8
_MOST_DISAGREEMENTS = 12
_MOST_LEARNERS = 3


def _tabular(series: Sequence[Series]) -> list[Series]:
    return [each for each in series if each.learns and each.streams and not each.run.space(each.first).dimension]


def _which_trial(each: Series) -> str:
    name = f"seed {each.first.seed}" if each.first.label is None else short(each.first.label)
    return f"This is the first of {len(each.streams):,} trials, {name}." * (len(each.streams) > 1)


def coverage_chart(series: Sequence[Series]) -> Iterator[Chart]:
    each = max(_tabular(series), key=lambda each: each.per_action, default=None)
    if each is None:
        return
    visits, trials = np.zeros(1, np.int64), 0
    for trial in trials_of(each):
        visits, trials = visits + trial.visits.astype(np.int64), trials + 1
    if not visits.any():
        return
    space, totals = each.run.space(each.first), visits.sum(axis=1)
    ranked = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    widths = [2, 1] if len(ranked) > MOST_LISTED else [1]
    figure, every = panels(len(widths), 2, 1.6 + 0.2 * min(len(ranked), MOST_LISTED), width_ratios=widths)
    _draw_counts(every[0], visits, ranked[:MOST_LISTED], space)
    if len(every) > 1:
        name_panel(every[0], "The most visited states")
        _draw_tail(every[1], totals[ranked])
    tried = (visits[ranked][space.legal()[ranked]] > 0).mean() if each.per_action else None
    passes = each.run.scenario.settings.passes
    yield finished(
        figure,
        "coverage",
        "What the log covers",
        f"{len(ranked):,} of {space.states:,} states have data.",
        "" if tried is None else f"{tried:.0%} of their legal actions were tried; white is untried.",
        f"Counts are the updates of {short(each.name)}{f', over {passes:,} passes' * (passes > 1)}.",
        f"They are summed over {trials:,} of {len(each.streams):,} trials." * (len(each.streams) > 1),
    )


def _draw_counts(axes: Axes, visits: Array, states: Array, space: Space) -> None:
    actions = np.sort(np.argsort(-visits.sum(axis=0), kind="stable")[:_MOST_ACTIONS])
    counts, scale = np.ma.masked_equal(visits[np.ix_(states, actions)], 0), LogNorm(1, max(10, visits.max()))
    image = axes.imshow(counts, SHADES, scale, aspect="auto")
    for row, column in np.argwhere(counts).tolist() if len(actions) <= _MOST_COUNTED else ():
        count = counts[row, column]
        axes.text(column, row, f"{count:,}", size=9, color=ink_on(scale(count)), ha="center", va="center")
    names = (
        [short(space.actions[action], 14) for action in actions] if visits.shape[1] == len(space.actions) else ["any"]
    )
    axes.set_xticks(range(len(actions)), names, rotation=90 * (len(names) * max(map(len, names)) > 50), size=9)
    axes.set_yticks(range(len(states)), [short(space.label(state), 24) for state in states], size=9)
    busiest = f", the {_MOST_ACTIONS} most chosen" * (visits.shape[1] > _MOST_ACTIONS)
    name_axes(axes, f"Action{busiest}", "State", None)
    colour_bar(image, [axes], "Updates")


def _draw_tail(axes: Axes, totals: Array) -> None:
    ranks = np.unique(np.linspace(0, len(totals) - 1, 500).astype(int))
    axes.plot(ranks + 1, totals[ranks], color=PALETTE[0])
    logarithmic(axes)
    axes.set_ylim(0.8, 2 * max(10, totals.max()))
    count_along(axes)
    axes.locator_params("x", nbins=3)
    name_axes(axes, "States, most visited first", "")
    name_panel(axes, "Updates in every state")


def disagreement_charts(series: Sequence[Series]) -> Iterator[Chart]:
    for number, each in enumerate([each for each in _tabular(series) if each.per_action][:_MOST_LEARNERS], 1):
        values, visits = (each.run.final(each.first, each.name, column) for column in ("value", "visits"))
        found = disagreements(values, visits, each.run.space(each.first))
        if not (shown := list(islice(found, _MOST_DISAGREEMENTS))):
            continue
        figure, (axes,) = panels(height=1.1 + 0.42 * len(shown))
        rows = np.arange(len(shown))
        choices = (
            (-0.2, "#999999", [(state.usual_share, state.usual) for state in shown]),
            (0.2, PALETTE[0], [(state.recommended_share, state.recommended) for state in shown]),
        )
        for offset, colour, bars in choices:
            drawn = axes.barh(rows + offset, [share for share, _ in bars], 0.38, color=colour)
            axes.bar_label(drawn, [short(action, 24) for _, action in bars], padding=3, size=9, color=INK)
        axes.set_yticks(rows, [f"{short(state.state, 28)} ({state.visits:,})" for state in shown])
        axes.set(xlim=(0, 1.15), xticks=np.linspace(0, 1, 6), ylim=(len(shown) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        name_axes(axes, "Share of the logged choices in the state", "State (updates)", "x")
        names = ["mostly chosen", "recommended"]
        figure.legend(
            [axes.patches[0], axes.patches[-1]],
            names,
            loc="outside lower right",
            ncols=2,
            frameon=False,
            labelcolor=MUTED,
        )
        total = len(shown) + sum(1 for _ in found)
        yield finished(
            figure,
            f"disagreement-{number}",
            f"Where {each.label} disagrees with the log",
            f"It does in {total:,} of {np.count_nonzero(visits.any(axis=1)):,} states with data, listed by visits.",
            "A short blue bar is a recommendation that rests on few choices.",
            _which_trial(each),
        )
