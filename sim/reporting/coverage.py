"""For a replay: what the log has tried, and where a learner would choose otherwise."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.ticker import PercentFormatter

from sim.reporting.chart import (
    INK,
    MUTED,
    PALETTE,
    SHADES,
    Chart,
    colour_bar,
    count_along,
    finished,
    logarithmic,
    name_axes,
    name_panel,
    panels,
    short,
)
from sim.reporting.series import Series
from sim.reporting.states import MOST_LISTED
from sim.runs.findings import disagreements

_MOST_ACTIONS = 25
_MOST_DISAGREEMENTS = 12
_MOST_LEARNERS = 3


def _tabular(series: Sequence[Series]) -> list[Series]:
    return [each for each in series if each.learns and each.streams and not each.run.space(each.first).dimension]


def _which_trial(each: Series) -> str:
    name = f"seed {each.first.seed}" if each.first.label is None else short(each.first.label)
    return f"This is the first of {len(each.streams):,} trials, {name}." * (len(each.streams) > 1)


def coverage_chart(series: Sequence[Series]) -> Iterator[Chart]:
    each = max(_tabular(series), key=lambda each: each.per_action, default=None)
    if each is None or not (visits := each.run.final(each.first, each.name, "visits")).any():
        return
    space, totals = each.run.space(each.first), visits.sum(axis=1)
    ranked = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    states, actions = ranked[:MOST_LISTED], np.sort(np.argsort(-visits.sum(axis=0), kind="stable")[:_MOST_ACTIONS])
    figure, (table, tail) = panels(2, 2, 2.2 + 0.17 * len(states), width_ratios=[3, 2])

    scale = LogNorm(1, max(10, visits.max()))
    image = table.imshow(np.ma.masked_equal(visits[np.ix_(states, actions)], 0), SHADES, scale, aspect="auto")
    names = [short(space.actions[action], 14) if each.per_action else "any" for action in actions]
    table.set_xticks(range(len(actions)), names, rotation=90 * (sum(map(len, names)) > 30), size=9)
    table.set_yticks(range(len(states)), [short(space.label(state), 24) for state in states], size=9)
    name_axes(table, "Action", "State", None)
    name_panel(table, "The most visited states; white is untried")
    colour_bar(figure, image, [table], "")

    ranks = np.unique(np.linspace(0, len(ranked) - 1, 500).astype(int))
    tail.plot(ranks + 1, totals[ranked[ranks]], color=PALETTE[0], marker="o" if len(ranks) <= MOST_LISTED else None)
    logarithmic(tail)
    tail.set_ylim(0.8, 2 * max(10, totals.max()))
    count_along(tail)
    tail.locator_params("x", nbins=4)
    name_axes(tail, "States, the most visited first", "Updates")
    name_panel(tail, "All visited states")

    legal = space.legal()[ranked]
    tried = f" {(visits[ranked][legal] > 0).mean():.0%} of their legal actions were tried." if each.per_action else ""
    passes = each.run.scenario.settings.passes
    yield finished(
        figure,
        "coverage",
        "What the log covers",
        f"{len(ranked):,} of {space.states:,} states have data.{tried}",
        f"Shades count the updates of {short(each.name)}{f', over {passes:,} passes' * (passes > 1)}.",
        _which_trial(each),
    )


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
