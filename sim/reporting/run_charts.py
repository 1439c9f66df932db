"""Which figures fit a run, the most telling first."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
from attrs import evolve

from sim.reporting import learning, stepwise
from sim.reporting.blackjack import seats
from sim.reporting.chains import do_seeds_differ, seeds_chart
from sim.reporting.chart import PALETTE, Chart
from sim.reporting.comparisons import evaluation_charts
from sim.reporting.coverage import coverage_chart, disagreement_charts
from sim.reporting.grids import trace_chart
from sim.reporting.layouts import familiar
from sim.reporting.pairs import policy_chart
from sim.reporting.plane import plane_chart
from sim.reporting.series import Series, over_seeds, series_of
from sim.reporting.sheets import Sheet, learned_sheet
from sim.reporting.states import values_chart
from sim.reporting.sweeps import Score, scores, sweep_chart
from sim.runs.run import Run

MOST_DRAWN = len(PALETTE)


def run_charts(run: Run) -> tuple[list[Chart], list[str]]:
    """Return the figures, and a sentence on anything that they leave out."""
    with np.errstate(all="ignore"):
        series = series_of(run)
        ranks = scores(series) if run.scenario.sweep else []
        shown, remarks = _chosen(series, ranks)
        shown = [evolve(each, colour=colour) for each, colour in zip(shown, PALETTE, strict=False)]
        charts = [chart for score in ranks for chart in sweep_chart(score)]
        charts += _live(run, shown) if run.scenario.settings.source is None else _replayed(shown)
    return charts, remarks


def _chosen(series: Sequence[Series], ranks: Sequence[Score]) -> tuple[Sequence[Series], list[str]]:
    """More lines than colours cannot be read, so a large sweep gives way to each learner's best setting."""
    if len(series) <= MOST_DRAWN:
        return series, []
    best = [
        max(settings, key=lambda each: [score.merit(each) for score in ranks])
        for _, settings in groupby(series, lambda each: each.name)
    ]
    remarks = []
    if len(best) < len(series):
        which = "best setting, judged on these same seeds" if ranks else "first setting"
        remarks.append(f"Figures other than the sweep's show only each learner's {which}.")
    if len(best) > MOST_DRAWN:
        remarks.append(f"The figures show the first {MOST_DRAWN} learners and behaviours; the table has them all.")
    return best[:MOST_DRAWN], remarks


def _live(run: Run, series: Sequence[Series]) -> Iterator[Chart]:
    sheets = _sheets(series)
    values, errors = list(_values(series, sheets)), list(learning.errors(series))
    if traces := list(trace_chart(series)):
        yield from traces + values
        return
    is_control = any(each.acts and each.per_action for each in series) or not any(each.learns for each in series)
    is_continuing = all(each.first.episodes < 2 for each in series)
    has_diverged = any(each.result.diverged for each in series)
    wants_sizes = has_diverged or (is_continuing and not is_control)
    sizes = list(stepwise.update_sizes(series)) if wants_sizes and not errors else []
    evaluations = list(evaluation_charts(series, run.differences))
    if not is_control:
        yield from [*errors, *sizes, *values, *evaluations, *learning.greedy_returns(series), *plane_chart(series)]
        return
    # At blackjack, luck drowns the returns, and the table is what one looks for.
    lead = values if sheets and seats(sheets[0].space) is not None else evaluations if is_continuing else []
    yield from lead
    yield from stepwise.first_actions(series)
    yield from learning.returns(series)
    yield from stepwise.reward_rates(series)
    yield from learning.pace(series)
    yield from learning.greedy_returns(series)
    yield from (chart for chart in (*evaluations, *values) if chart not in lead)
    yield from [*plane_chart(series), *errors, *sizes]


def _replayed(series: Sequence[Series]) -> Iterator[Chart]:
    yield from coverage_chart(series)
    yield from disagreement_charts(series)
    yield from _values(series, _sheets(series))
    yield from plane_chart(series)
    yield from stepwise.update_sizes(series)


def _sheets(series: Sequence[Series]) -> list[Sheet]:
    learners = [each for each in series if each.learns and each.streams and each.run.space(each.first).states]
    return [familiar(learned_sheet(each), _gymnasium_id(each)) for each in learners]


def _gymnasium_id(each: Series) -> str:
    world = each.run.scenario.at(each.result.point).settings.environment
    return str(world.get("id", "")) if isinstance(world, Mapping) else ""


def _values(series: Sequence[Series], sheets: Sequence[Sheet]) -> Iterator[Chart]:
    if not sheets:
        return
    learners = [each for each in series if each.learns and each.streams]
    remark = over_seeds(learners, "")
    if (fewest := min(sheet.trials for sheet in sheets)) < min(len(each.streams) for each in learners):
        remark = f"Means over the first {fewest:,} of {len(learners[0].streams):,} trials."
    remark += "".join(f" Left out: {each.label}." for each in series if each.learns and not each.streams)
    is_control = all(sheet.policy is not None for sheet in sheets)
    mean = [values_chart(sheets, "Learned values", remark)]
    seeds = [] if is_control else list(seeds_chart(sheets))
    yield from policy_chart(sheets)
    yield from seeds + mean if any(map(do_seeds_differ, sheets)) else mean + seeds
