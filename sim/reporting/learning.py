"""Learning curves, from a run's episodes and measures."""

from collections.abc import Iterator, Sequence

import numpy as np

from learners.arrays import Floats
from sim.journal.records import StreamState
from sim.reporting.chart import Chart, count_along, finished, legend, name_axes, panels
from sim.reporting.curves import (
    BINS,
    Bins,
    Rows,
    draw_curve,
    draw_series,
    fit_later_part,
    fit_sizes,
    mean_curve,
    stopped_remark,
)
from sim.reporting.series import MOST_ROWS, Series, over_seeds


def _reached(each: Series) -> int:
    """Return how many episodes to draw. A mean that went past the shortest trial would be of the quickest only."""
    if not each.streams:
        return max(stream.episodes for stream in each.stopped)
    return min(stream.episodes for stream in each.streams)


def episode_bins(series: Sequence[Series], most: int = BINS) -> Bins:
    return Bins.counting(max(map(_reached, series)), most)


def returns(series: Sequence[Series]) -> Iterator[Chart]:
    stops = {each: _reached(each) for each in series if each.acts}
    if max(stops.values(), default=0) < 2:
        return
    actors = list(stops)
    bins = episode_bins(actors, BINS // 2)  # Returns are far noisier than the other curves.

    def read(each: Series, stream: StreamState) -> Iterator[Rows]:
        return (Rows(block["episode"], block["return"]) for block in each.blocks(stream, "episodes", stops[each]))

    figure, (axes,) = panels()
    curves = draw_series(axes, actors, read, bins)
    name_axes(axes, "Episode", "Return of an episode")
    is_uneven = any(stream.episodes != stops[each] for each in actors for stream in each.streams)
    yield finished(
        figure,
        "returns",
        "Return while training",
        over_seeds(actors),
        bins.remark("episodes"),
        "Each curve ends where its shortest trial does." * is_uneven,
        fit_later_part(axes, curves),
        stopped_remark(actors),
    )


def measured(each: Series, stream: StreamState, column: str) -> Iterator[Rows]:
    for block in each.blocks(stream, "measures"):
        taken = ~np.isnan(block[column])
        yield Rows(block["episode"][taken], block[column][taken])


def having(series: Sequence[Series], column: str) -> list[Series]:
    return [each for each in series if any(len(rows.amounts) for rows in measured(each, each.first, column))]


def _binning(bins: Bins, each: Series, column: str) -> str:
    taken = sum(len(rows.amounts) for rows in measured(each, each.first, column))
    return f"Each point averages the measures of {bins.width:,.0f} episodes." * (taken > bins.count)


def errors(series: Sequence[Series]) -> Iterator[Chart]:
    if not (shown := having(series, "error")):
        return
    figure, (axes,) = panels()
    bins = episode_bins(shown)
    curves = draw_series(axes, shown, lambda each, stream: measured(each, stream, "error"), bins)
    name_axes(axes, "Episode", "Root mean square error")
    kinds = {each.result.error_against for each in shown} - {None}
    yield finished(
        figure,
        "errors",
        f"Error against the {'optimal' if kinds == {'optimal'} else 'true'} values",
        over_seeds(shown),
        _binning(bins, shown[0], "error"),
        fit_sizes(axes, curves),
        stopped_remark(shown),
    )


def greedy_returns(series: Sequence[Series]) -> Iterator[Chart]:
    if not (shown := having(series, "greedy_return")):
        return
    figure, (axes,) = panels()
    bins = episode_bins(shown)
    curves = draw_series(axes, shown, lambda each, stream: measured(each, stream, "greedy_return"), bins)
    name_axes(axes, "Episodes of training", "Return of the greedy policy")
    yield finished(
        figure,
        "greedy-returns",
        "Return of the greedy policy, evaluated apart from training",
        "It plays episodes of its own, with no exploring and on chance that training never sees.",
        over_seeds(shown),
        _binning(bins, shown[0], "greedy_return"),
        fit_later_part(axes, curves),
        stopped_remark(shown),
    )


def pace(series: Sequence[Series]) -> Iterator[Chart]:
    """Where the budget is in steps, what was learned shows in how many episodes fit into it."""
    actors = [each for each in series if each.acts and each.streams and each.first.episodes > 1]
    episodes = sum(stream.episodes for each in actors for stream in each.streams)
    # Over millions of episodes the line is straight, and not worth reading them all again for.
    if not 0 < episodes <= MOST_ROWS or not actors[0].run.scenario.settings.steps:
        return
    figure, (axes,) = panels()
    for each in actors:
        marks = np.linspace(0, min(stream.steps for stream in each.streams), BINS + 1)
        draw_curve(axes, mean_curve((marks, _ended_by(marks, each, s)) for s in each.streams), each.colour, each.label)
    axes.set(xlim=(0, None), ylim=(0, None))
    name_axes(axes, "Steps", "Episodes completed")
    count_along(axes)
    legend(axes)
    yield finished(figure, "pace", "Episodes completed", "A steeper line means shorter episodes.", over_seeds(actors))


def _ended_by(marks: Floats, each: Series, stream: StreamState) -> Floats:
    ended, steps = np.zeros(len(marks)), 0
    for block in each.blocks(stream, "episodes"):
        ends = block["steps"].cumsum(dtype=np.int64)
        ended += np.searchsorted(ends, (marks - steps).astype(np.int64), side="right") * (marks >= steps)
        steps += int(ends[-1])
    return ended
