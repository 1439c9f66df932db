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
from sim.reporting.series import Series, over_seeds

AGAINST = {"optimal": "the optimal values", "policy": "the true values"}


def episode_bins(series: Sequence[Series]) -> tuple[int, Bins]:
    """Return how many episodes to draw. A mean that went past the shortest trial would be of the quickest only."""
    reached = [min(s.episodes for s in each.streams) if each.streams else each.first.episodes for each in series]
    return max(reached), Bins.counting(max(reached))


def _shared_episodes(series: Sequence[Series]) -> dict[Series, int | None]:
    return {each: min((stream.episodes for stream in each.streams), default=None) for each in series}


def returns(series: Sequence[Series]) -> Iterator[Chart]:
    actors = [each for each in series if each.acts]
    if not actors or (reach := episode_bins(actors))[0] < 2:
        return
    stops, bins = _shared_episodes(actors), reach[1]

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


def errors(series: Sequence[Series]) -> Iterator[Chart]:
    if not (shown := having(series, "error")):
        return
    figure, (axes,) = panels()
    bins = episode_bins(shown)[1]
    curves = draw_series(axes, shown, lambda each, stream: measured(each, stream, "error"), bins)
    name_axes(axes, "Episode", "Root mean square error")
    kinds = {each.result.error_against for each in shown} - {None}
    is_binned = bins.width > shown[0].run.scenario.at(shown[0].result.point).settings.measure
    yield finished(
        figure,
        "errors",
        f"Error against {AGAINST['optimal' if kinds == {'optimal'} else 'policy']}",
        over_seeds(shown),
        bins.remark("episodes") * is_binned,
        fit_sizes(axes, curves),
        stopped_remark(shown),
    )


def greedy_returns(series: Sequence[Series]) -> Iterator[Chart]:
    if not (shown := having(series, "greedy_return")):
        return
    figure, (axes,) = panels()
    bins = episode_bins(shown)[1]
    curves = draw_series(axes, shown, lambda each, stream: measured(each, stream, "greedy_return"), bins)
    name_axes(axes, "Episodes of training", "Return of the greedy policy")
    yield finished(
        figure,
        "greedy-returns",
        "Return of the greedy policy, evaluated apart from training",
        "It plays episodes of its own, with no exploring and on chance that training never sees.",
        over_seeds(shown),
        bins.remark("episodes") * (shown[0].run.log.count(shown[0].first.trial, shown[0].name, "measures") > BINS),
        fit_later_part(axes, curves),
        stopped_remark(shown),
    )


def pace(series: Sequence[Series]) -> Iterator[Chart]:
    """Where the budget is in steps, what was learned shows in how many episodes fit into it."""
    actors = [each for each in series if each.acts and each.streams and each.first.episodes > 1]
    if not actors or not actors[0].run.scenario.settings.steps:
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
