"""A sweep's curves: one score for each trial, against the key with the most values."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import frozen
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from learners.intervals import Mean, mean_over_trials
from sim.journal.records import StreamState
from sim.reporting.chart import (
    LARGEST,
    Chart,
    colours,
    finished,
    finite,
    legend,
    logarithmic,
    name_axes,
    name_panel,
    panels,
    short,
    starts_row,
)
from sim.reporting.comparisons import EVALUATED
from sim.reporting.curves import Curve, draw_curve
from sim.reporting.learning import measured
from sim.reporting.series import Series, choice, over_seeds, setting, symbol

_ALL_SHOWN = 20
"""Among fewer points than this, none is cut off: each is too large a part of the figure."""
_MOST_LINES = 12
_MOST_PANELS = 6


@frozen(eq=False)
class Score:
    name: str
    words: str
    sign: int
    """1 where more is better, and −1 where less is."""
    means: dict[Series, Mean | None]
    """None where no trial finished."""

    def merit(self, each: Series) -> tuple[bool, float]:
        """Return what orders series from worst to best. One that lost trials is never ahead of one that did not."""
        mean = self.means.get(each)
        return not each.stopped, -math.inf if mean is None or math.isnan(mean.value) else self.sign * mean.value


def scores(series: Sequence[Series]) -> list[Score]:
    """Return the ways in which these series can be ranked, the most telling first."""
    controls = any(each.acts and each.per_action for each in series)

    def score(name: str, words: str, sign: int, mean_of: Callable[[Series], Mean | None]) -> Score | None:
        means = {each: mean_of(each) for each in series}
        scored = {each.name for each, mean in means.items() if mean is not None}
        return (
            Score(name, words, sign, {each: means[each] for each in series if each.name in scored}) if scored else None
        )

    error = score("error", "RMS error, averaged over episodes", -1, lambda each: _over_trials(each, _mean_error))
    error = error or score("error", "RMS error at the end", -1, lambda each: None if controls else each.result.error)
    earned = score("return", "Return while training, averaged over episodes", 1, _training_return) if controls else None
    evaluated = [score(*EVALUATED[key], 1, partial(_measure, key)) for key in EVALUATED]
    return [found for found in (*evaluated, earned, error) if found is not None]


def _measure(key: str, each: Series) -> Mean | None:
    return each.result.measures.get(key)


def _training_return(each: Series) -> Mean | None:
    return _over_trials(each, lambda _, stream: stream.mean_return) if each.acts else None


def _mean_error(each: Series, stream: StreamState) -> float | None:
    sums = [(rows.amounts.sum(), len(rows.amounts)) for rows in measured(each, stream, "error")]
    count = sum(count for _, count in sums)
    return sum(total for total, _ in sums) / count if count else None


def _over_trials(each: Series, figure: Callable[[Series, StreamState], float | None]) -> Mean | None:
    samples = [sample for stream in each.streams if (sample := figure(each, stream)) is not None]
    return mean_over_trials(samples) if samples else None


def sweep_chart(score: Score) -> Iterator[Chart]:
    groups = _panels(score)
    if not groups:
        return
    shown = list(groups.items())[:_MOST_PANELS]
    figure, every = panels(len(shown), 2, 4.8 if len(shown) == 1 else 4, sharey=True)
    curves, remarks = [], {"": None}
    is_shared = len({tuple(lines) for _, lines in shown}) == 1
    for axes, (title, lines) in zip(every, shown, strict=True):
        key = _along(next(iter(lines.values()))[0])
        best = sorted(lines, key=lambda name: max(map(score.merit, lines[name])), reverse=True)[:_MOST_LINES]
        if len(best) < len(lines):
            remarks[f"Only the best {_MOST_LINES} lines are drawn; the table has the rest."] = None
        curves += _draw_lines(axes, score, key, {name: line for name, line in lines.items() if name in best})
        name_axes(axes, symbol(key), score.words * starts_row(axes))
        name_panel(axes, title)
        if not is_shared or len(best) < len(lines) or axes is every[:2][-1]:
            legend(axes, beside=len(best) > 3)
    if any(each.stopped for each in score.means):
        remarks["× along the top marks settings at which trials diverged or failed."] = None
    if len(shown) < len(groups):
        remarks[f"Only the first {_MOST_PANELS} of {len(groups):,} panels are drawn."] = None
    keys = dict.fromkeys(symbol(key) for each in score.means for key in each.swept)
    title = short(f"{score.words.partition(',')[0]} by {' and '.join(', '.join(keys).rsplit(', ', 1))}", 70)
    sentences = over_seeds(list(score.means)), _fit(every[0], curves, score.sign), *remarks
    yield finished(figure, f"sweep-{score.name}", title, *sentences)


def _along(each: Series) -> str:
    """Return the key for the x axis: a step size if it has enough values to make a curve, else that with the most."""
    sweep = each.run.scenario.sweep
    return max(each.swept, key=lambda key: (key.endswith("alpha") and len(sweep[key]) > 3, len(sweep[key])))


def _panels(score: Score) -> dict[str, dict[str, list[Series]]]:
    """Return the lines of each panel. Learners share one if each has a single line along the same thing."""
    learners: dict[str, dict[str, list[Series]]] = {}
    for each in (each for each in score.means if each.swept):
        others = [{key: value} for key, value in each.swept.items() if key != _along(each)]
        # The last of the other keys makes the lines, and any before it the panels.
        panel = ", ".join([short(each.name), *map(setting, others[:-1])])
        learners.setdefault(panel, {}).setdefault(setting(others[-1]) if others else panel, []).append(each)
    lines = [(name, line) for panel in learners.values() for name, line in panel.items()]
    along = {(symbol(key := _along(line[0])), repr(line[0].run.scenario.sweep[key])) for _, line in lines}
    return {"": dict(lines)} if len(along) == 1 and len(learners) in (1, len(lines)) else learners


def _draw_lines(axes: Axes, score: Score, key: str, lines: dict[str, list[Series]]) -> list[Curve]:
    place = _lay_out(axes, next(iter(score.means)).run.scenario.sweep[key])
    curves = []
    for number, ((name, line), colour) in enumerate(zip(lines.items(), colours(len(lines)), strict=False)):
        line = sorted(line, key=lambda each: place(each.swept[_along(each)]))
        x = np.array([place(each.swept[_along(each)]) for each in line])
        means = [score.means[each] or Mean(math.nan, None, 0) for each in line]
        values, widths = np.array([(mean.value, mean.half_width) for mean in means], float).T
        curves.append(Curve(x, values.clip(-LARGEST, LARGEST), widths.clip(0, LARGEST)))
        draw_curve(axes, curves[-1], colour, name)
        lost = x[[bool(each.stopped) for each in line]]
        heights = np.full(len(lost), 0.98 - 0.025 * number)
        axes.plot(lost, heights, "x", color=colour, markeredgewidth=2, transform=axes.get_xaxis_transform())
    return curves


def _lay_out(axes: Axes, choices: list[Any]) -> Callable[[Any], float]:
    """Set the x axis up for these values, and return where each goes."""
    if not all(type(each) in (int, float) and abs(each) < LARGEST for each in choices):
        axes.set_xticks(range(len(choices)), [short(choice(each), 90 // len(choices) + 4) for each in choices])
        return choices.index
    if min(choices) > 0 and len(choices) > 2 and np.median(choices) < 0.2 * max(choices):
        logarithmic(axes, "x")
        axes.xaxis.set_major_locator(FixedLocator(sorted(choices), nbins=10))
    return float


def _fit(axes: Axes, curves: Sequence[Curve], sign: int) -> str:
    """Show each line's start and its best, and most of the rest. Unstable settings would flatten all that."""
    costs = [found for curve in curves if len(found := finite(-sign * curve.mean))]
    if not costs:
        return ""
    every = finite(*costs)
    best = every.min()
    worst = max(np.quantile(every, 0.6), *(min(cost[0], 3 * np.median(every) - 2 * best) for cost in costs))
    if len(every) < _ALL_SHOWN or worst == best or every.max() - best < 1.5 * (worst - best):
        return ""
    axes.set_ylim(*sorted(-sign * np.array([best - 0.08 * (worst - best), worst + 0.08 * (worst - best)])))
    return "The worst settings lie beyond the axis."
