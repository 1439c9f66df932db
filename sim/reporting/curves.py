"""Curves over a run's trials. Rows are gathered into bins as they stream by, so memory does not grow with them."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from attrs import frozen
from matplotlib.axes import Axes

from learners.arrays import Array, Floats
from learners.intervals import t_quantile
from sim.journal.records import StreamState
from sim.reporting.chart import LARGEST, NUMBERS, count_along, finite, legend, logarithmic
from sim.reporting.series import Series

BINS = 100
_STOPPED_DRAWN = 5
_WIDEST_SCALE = 1e15


class Rows(NamedTuple):
    """Amounts at positions from 0."""

    positions: Array
    amounts: Array
    is_total: bool = False
    """Whether a bin shows their sum, and not their mean."""


Reader = Callable[[Series, StreamState], Iterable[Rows]]


@frozen
class Bins:
    width: float
    count: int

    @classmethod
    def counting(cls, total: int, most: int = BINS) -> Self:
        """Return bins of a round width for so many episodes or updates."""
        least = max(total / most, 1)
        unit = 10 ** math.floor(math.log10(least))
        width = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
        return cls(width, math.ceil(total / width))

    def remark(self, things: str) -> str:
        return f"Each point averages {self.width:,.6g} {things}." if self.width > 1 else ""

    def _index(self, positions: Array) -> Array:
        """Return each position's bin. One past the last takes whatever lies beyond."""
        return (positions / self.width).astype(np.intp).clip(0, self.count)

    def _only_bin(self, positions: Array) -> int | None:
        if len(positions) <= self.count:
            return None
        first, last = self._index(np.array([positions.min(), positions.max()]))
        return first if first == last else None

    def gather(self, blocks: Iterable[Rows]) -> tuple[Floats, Floats]:
        """Return each bin's mean position and its value in one trial; NaN where it is empty."""
        counts, places, amounts = totals = np.zeros((3, self.count + 1))
        is_total = False
        for rows in blocks:
            if (only := self._only_bin(rows.positions)) is not None:
                # In a long run most blocks lie within one bin, and plain sums are much faster.
                totals[:, only] += len(rows.positions), rows.positions.sum(), rows.amounts.sum()
            else:
                index = self._index(rows.positions)
                totals += [np.bincount(index, terms, self.count + 1) for terms in (None, rows.positions, rows.amounts)]
            is_total = rows.is_total
        if is_total:
            # The bin in which a trial ends is not full, and its total would mislead.
            reached = np.arange(len(counts)) < np.flatnonzero(counts).max(initial=0)
            return (np.arange(self.count) + 0.5) * self.width, np.where(reached, amounts, np.nan)[:-1]
        counts[counts == 0] = np.nan
        return (places / counts)[:-1], (amounts / counts)[:-1].clip(-LARGEST, LARGEST)


@frozen
class Curve:
    x: Floats
    mean: Floats
    half_width: Floats
    """Of the 95% interval over trials; NaN for a single trial."""


def mean_curve(trials: Iterable[tuple[Floats, Floats]]) -> Curve:
    """Return the mean of some trials' curves, by Welford's updates."""
    count: Any
    count = x = mean = squares = np.zeros(1)
    for places, values in trials:
        known = ~np.isnan(values)
        count = count + known
        share, gap = known / np.maximum(count, 1), np.where(known, values - mean, 0)
        x, mean = x + share * np.where(known, places - x, 0), mean + share * gap
        squares = squares + gap * gap * (1 - share)
    half_width = t_quantile(count) * np.sqrt(squares / (count - 1) / count)
    return Curve(x[count > 0], mean[count > 0], half_width[count > 0])


def draw_curve(axes: Axes, curve: Curve, colour: Any, name: str, **style: Any) -> None:
    marker = "o" if len(curve.x) <= 12 else None
    axes.plot(curve.x, curve.mean, color=colour, gid=name, linewidth=1.8, marker=marker, markersize=4, **style)
    low, high = curve.mean - curve.half_width, curve.mean + curve.half_width
    axes.fill_between(curve.x, low, high, color=colour, alpha=0.18, linewidth=0)


def draw_series(axes: Axes, series: Sequence[Series], read: Reader, bins: Bins, first: int = 1) -> list[Curve]:
    """Draw each series' mean, and some of its stopped trials one by one. Positions are shown counting from `first`."""
    curves = []
    for each in series:
        colour = each.colour

        def trial(stream: StreamState, each: Series = each) -> tuple[Floats, Floats]:
            places, values = bins.gather(read(each, stream))
            return places + first, values

        curves.append(mean_curve(map(trial, each.streams)))
        draw_curve(axes, curves[-1], colour, each.label)
        for stream in each.stopped[:_STOPPED_DRAWN]:
            curves.append(lone := mean_curve([trial(stream)]))
            axes.plot(lone.x, lone.mean, ":", color=colour, linewidth=1.2)
            axes.plot(lone.x[-1:], lone.mean[-1:], "x", color=colour, markersize=7, markeredgewidth=2)
    axes.margins(x=0.01)
    axes.yaxis.set_major_formatter(NUMBERS)
    count_along(axes)
    legend(axes)
    return [curve for curve in curves if len(curve.x)]


def stopped_remark(series: Sequence[Series]) -> str:
    is_needed = any(each.stopped for each in series)
    return f"Dotted lines are trials that stopped early (up to {_STOPPED_DRAWN} each); × is where." * is_needed


def fit_later_part(axes: Axes, curves: Sequence[Curve]) -> str:
    """Keep a wild start from flattening the rest, and say so if anything is then out of sight."""
    whole = finite(*(curve.mean for curve in curves))
    later = finite(*(curve.mean[len(curve.mean) // 10 :] for curve in curves))
    if not len(later) or (span := np.ptp(later)) == 0:
        return ""
    if np.ptp(whole) < 3 * span:
        low, high = axes.get_ylim()  # With two or three trials, the bands alone would set the range.
        axes.set_ylim(max(low, whole.min() - span / 2), min(high, whole.max() + span / 2))
        return ""
    # A curve that is flat but for noise would otherwise show only the noise.
    room = max(0.7 * span, min(abs(np.median(later)), 0.2 * np.ptp(whole)))
    low, high = max(whole.min(), later.min() - room), min(whole.max(), later.max() + room)
    axes.set_ylim(low - 0.06 * (high - low), high + 0.06 * (high - low))
    return "The first points lie beyond the axis."


def fit_sizes(axes: Axes, curves: Sequence[Curve]) -> str:
    """Show sizes from 0, or on a logarithmic scale where they span orders of magnitude."""
    sizes = finite(*(curve.mean for curve in curves))
    sizes = sizes[sizes > 0]
    if not len(sizes) or sizes.max() < 50 * sizes.min():
        axes.set_ylim(0, 1.1 * sizes.max() if len(sizes) else 1)
        return ""
    logarithmic(axes)
    axes.set_ylim(sizes.min() / 1.5, min(sizes.max() * 1.5, max(sizes.min(), 1) * _WIDEST_SCALE))
    return "The scale is logarithmic."
