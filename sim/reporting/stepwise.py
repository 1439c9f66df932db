"""Curves that need the logged steps or updates. Each reads only so many, and says so if there are more."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from attrs import evolve
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sim.journal.records import StreamState, Table
from sim.reporting.chart import (
    SHADES,
    Chart,
    colour_bar,
    count_along,
    finished,
    name_axes,
    name_panel,
    panels,
    short,
    starts_row,
)
from sim.reporting.curves import BINS, Bins, Reader, Rows, draw_series, fit_later_part, fit_sizes, stopped_remark
from sim.reporting.learning import episode_bins
from sim.reporting.series import MOST_ROWS, Series, over_seeds

_SEEDS_DRAWN = 30


def _rows(each: Series, stream: StreamState, table: Table) -> int:
    return each.run.log.count(stream.trial, stream.actor if table == "steps" else each.name, table)


def _within_budget(series: Sequence[Series], table: Table) -> tuple[list[Series], int, str]:
    """Return the series that logged this table with only their first trials, the rows to read of each, and a remark."""
    logged = [each for each in series if _rows(each, each.first, table)]
    share = MOST_ROWS // max(1, len(logged))
    longest = max((_rows(each, s, table) for each in logged for s in each.streams + each.stopped), default=1)
    trials = max(1, share // longest)
    kept = [evolve(each, result=evolve(each.result, streams=each.streams[:trials])) for each in logged]
    if longest > share:
        return kept, share, f"Only the first {share:,} {table} of the first trial are read."
    is_cut = any(len(each.streams) > trials for each in logged)
    return kept, longest, f"Only the first {trials:,} trials are read." * is_cut


def first_actions(series: Sequence[Series]) -> Iterator[Chart]:
    """Where every episode opens with the same choice between two actions, show how it is made."""
    actors = [each for each in series if each.acts and each.per_action and each.first.episodes > 1]
    model = actors[0].result.model if actors else None
    if model is None or np.count_nonzero(model.start) != 1:
        return
    choices = np.flatnonzero(model.space.legal()[model.start.argmax()]).tolist()
    alike = [each for each in actors if each.run.space(each.first).actions == model.space.actions]
    actors, stop, remark = _within_budget(alike, "steps")
    if not actors or len(choices) != 2:
        return
    one, other = (short(model.space.actions[action], 14) for action in choices)

    def read(each: Series, stream: StreamState) -> Iterator[Rows]:
        for block in each.blocks(stream, "steps", stop):
            opening = block["step"] == 0
            yield Rows(block["episode"][opening], block["action"][opening] == choices[0])

    bins = min(episode_bins(actors), Bins.counting(stop), key=lambda bins: bins.width * bins.count)
    figure, (axes,) = panels()
    draw_series(axes, actors, read, bins)
    axes.set_ylim(-0.02, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    name_axes(axes, "Episode", f"Share that choose “{one}”")
    sentences = over_seeds(actors), bins.remark("episodes"), remark, stopped_remark(actors)
    yield finished(figure, "first-actions", f"The first choice of each episode: “{one}” or “{other}”", *sentences)
    if repeated := [each for each in actors if len(each.streams) > 1]:
        yield _seed_by_seed(repeated, read, bins, one)


def _seed_by_seed(actors: Sequence[Series], read: Reader, bins: Bins, action: str) -> Chart:
    """A share of a third may be every seed a third of the time, or a third of the seeds all the time."""
    figure, every = panels(len(actors), 2, 3.2)
    for axes, each in zip(every, actors, strict=True):
        shares = [100 * bins.gather(read(each, stream))[1] for stream in each.streams[:_SEEDS_DRAWN]]
        extent = 0, bins.width * bins.count, len(shares) + 0.5, 0.5
        image = axes.imshow(shares, SHADES, vmin=0, vmax=100, aspect="auto", extent=extent, interpolation="nearest")
        name_axes(axes, "Episode", "Trial" * starts_row(axes), None)
        name_panel(axes, each.label)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        count_along(axes)
    colour_bar(image, every, f"Chose “{action}” (%)")
    remark = f"Each row is one of the first {len(shares)} trials that finished."
    return finished(figure, "first-actions-by-seed", "The first choice, seed by seed", remark, bins.remark("episodes"))


def reward_rates(series: Sequence[Series]) -> Iterator[Chart]:
    """A continuing problem has no returns to draw."""
    actors, stop, remark = _within_budget([each for each in series if each.acts and each.first.episodes < 2], "steps")
    if not actors or stop < 2 * BINS:
        return
    last = max(_time_of_row(each, min(stop, _rows(each, each.first, "steps")) - 1) for each in actors)
    if not 0 < last < np.inf:
        return
    bins = Bins(last / (BINS // 2), BINS // 2)

    def read(each: Series, stream: StreamState) -> Iterator[Rows]:
        # Several decision makers' steps overlap in time, so a rate is of the clock and not of their durations.
        for block in each.blocks(stream, "steps", stop):
            yield Rows(block["time"], block.get("undiscounted", block["reward"]) / bins.width, is_total=True)

    figure, (axes,) = panels()
    curves = draw_series(axes, actors, read, bins, first=0)
    name_axes(axes, "Simulated time", "Reward per unit of time")
    yield finished(
        figure,
        "reward-rates",
        "Reward over time, while training",
        over_seeds(actors),
        f"Each point averages {bins.width:,.4g} units of time, with no discount.",
        remark,
        fit_later_part(axes, curves),
        stopped_remark(actors),
    )


def _time_of_row(each: Series, row: int) -> float:
    return float(next(each.run.log.blocks(each.first.trial, each.first.actor, "steps", row, row + 1))["time"][0])


def update_sizes(series: Sequence[Series]) -> Iterator[Chart]:
    """Without true values to compare with, this shows whether a learner settles or runs away."""
    learners, stop, remark = _within_budget([each for each in series if each.learns], "updates")
    if not learners or stop < 2 * BINS:
        return

    def read(column: str, each: Series, stream: StreamState) -> Iterator[Rows]:
        first = 0
        for block in each.blocks(stream, "updates", stop):
            yield Rows(np.arange(first, first := first + len(block[column])), abs(block[column]))

    figure, every = panels(2, 2, 3.8)
    bins, scales = Bins.counting(stop), []
    for axes, (column, label) in zip(
        every, (("after", "Size of the value"), ("error", "Size of the error")), strict=True
    ):
        scales.append(fit_sizes(axes, draw_series(axes, learners, partial(read, column), bins)))
        axes.locator_params("x", nbins=4)
        name_axes(axes, "Update", label + " (log scale)" * bool(scales[-1]))
    every[1].get_legend().remove()  # type: ignore[union-attr]
    yield finished(
        figure,
        "update-sizes",
        "Do the values settle?",
        "The absolute value after each update, and its absolute distance from the target before it.",
        over_seeds(learners),
        bins.remark("updates"),
        remark,
        stopped_remark(learners),
    )
