"""Estimates side by side, each with its interval."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from matplotlib.axes import Axes

from learners.intervals import Mean
from sim.reporting.chart import INK, MUTED, PALETTE, Chart, figures, finished, name_axes, name_panel, panels, short
from sim.reporting.series import Series, over_seeds
from sim.runs.differences import Difference

EVALUATED = {
    "evaluation_return": ("evaluation", "Evaluated return"),
    "reward_rate": ("evaluation-rate", "Evaluated reward per unit of time"),
}
"""The measures that `[evaluation]` takes, each with its figure's name and its words."""
_GAIN = "gain_over_"


class Estimate(NamedTuple):
    name: str
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    colour: str = PALETTE[0]

    @classmethod
    def of(cls, name: str, mean: Mean, colour: str) -> Self:
        half = math.nan if mean.half_width is None else mean.half_width
        return cls(name, mean.value, mean.value - half, mean.value + half, colour)


def draw_estimates(axes: Axes, estimates: Sequence[Estimate], label: str, mark: float | None = None) -> None:
    for row, estimate in enumerate(estimates):
        axes.plot([estimate.low, estimate.high], [row, row], "|-", color=estimate.colour, linewidth=2, markersize=8)
        axes.plot(estimate.value, row, "o", color=estimate.colour, markersize=8)
        if math.isfinite(estimate.value):
            place = estimate.value, row
            label_of = axes.annotate(figures(estimate.value, 4), place, (0, 8), textcoords="offset points")
            label_of.set(ha="center", color=INK, bbox={"facecolor": "white", "edgecolor": "none", "pad": 0})
    if mark is not None:
        axes.axvline(mark, color=MUTED, linestyle="--", linewidth=1.2)
    axes.set_yticks(range(len(estimates)), [estimate.name for estimate in estimates])
    axes.set_ylim(len(estimates) - 0.5, -0.7)
    axes.margins(x=0.1)
    name_axes(axes, label, "", "x")


def evaluation_charts(series: Sequence[Series], differences: Sequence[Difference]) -> Iterator[Chart]:
    """Show what `[evaluation]` measured, and below it the paired differences, which are what tells learners apart."""
    for key, (name, words) in EVALUATED.items():
        measured = {(each.name, each.result.point): each for each in series if key in each.result.measures}
        if len(measured) < 2:
            continue
        means = [Estimate.of(each.label, each.result.measures[key], each.colour) for each in measured.values()]
        by_seed = [
            Estimate.of(f"{measured[d.name, d.point].label} − {short(d.baseline, 24)}", d.mean, INK)
            for d in differences
            if d.measure == key and (d.name, d.point) in measured
        ]
        pairs = by_seed or [gain for each in measured.values() for gain in _gains(each)]
        ratios = [len(rows) + 0.5 for rows in (means, pairs) if rows]
        figure, every = panels(len(ratios), 1, 0.8 + 0.42 * sum(ratios) / len(ratios), height_ratios=ratios)
        draw_estimates(every[0], means, words)
        if pairs:
            draw_estimates(every[1], pairs, "Difference", mark=0)
            name_panel(every[1], f"Paired by {'seed' if by_seed else 'replication'}, with 95% intervals")
        yield finished(
            figure,
            name,
            f"{words}, after training",
            "Learners act greedily, and all meet the same chance, which training never saw.",
            over_seeds(list(measured.values()), "bars"),
        )


def _gains(each: Series) -> Iterator[Estimate]:
    """A SimPy model's single seed measures its own gain over each behaviour, and that gain's interval."""
    measures = {key: mean.value for key, mean in each.result.measures.items()}
    for key in measures:
        if key.startswith(_GAIN) and f"{key}_low" in measures:
            name = f"{each.label} − {short(key.removeprefix(_GAIN), 24)}"
            yield Estimate(name, measures[key], measures[f"{key}_low"], measures.get(f"{key}_high", math.nan), INK)
