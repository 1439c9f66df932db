"""The report of a solution found by planning."""

from collections.abc import Iterator

import numpy as np

from sim.reporting.chart import (
    INK,
    Chart,
    colours,
    count_along,
    finished,
    legend,
    logarithmic,
    name_axes,
    panels,
    short,
)
from sim.reporting.document import SAVE_SETTINGS, Document, Listing, command_of
from sim.reporting.sheets import Sheet
from sim.reporting.states import values_chart
from sim.solution_file import SETTINGS_FILE, SolutionRecord

_MOST_POINTS = 1_000


def solution_document(solution: SolutionRecord) -> Document:
    is_optimal, sweeps = solution.policy_name is None, len(solution.residuals)
    subject = "Optimal values" if is_optimal else f"Values of the policy “{short(solution.policy_name)}”"
    sheet = Sheet(
        title=f"γ = {solution.gamma:g}",
        space=solution.space,
        values=np.where(solution.live & np.isfinite(solution.values), solution.values, np.nan),
        policy=solution.policy * solution.live[:, None] if is_optimal else None,
    )
    remark = (
        f"Each is within {solution.error_bound:.2g} of the truth." + " Actions that tie are all shown." * is_optimal
    )
    with np.errstate(all="ignore"):
        values, residuals = [values_chart([sheet], subject, remark)], list(_residuals(solution))
    recipe = solution.recipe
    has_no_file = recipe.arguments[:1] == (SETTINGS_FILE,) and solution.name != SETTINGS_FILE
    lost = np.count_nonzero(solution.values == -np.inf)
    return Document(
        name=solution.name,
        headline=f"{subject}: the start is worth {solution.start_value:.6g}",
        size=f"{len(solution.labels):,} states, {solution.method}, {sweeps:,} sweep{'s' * (sweeps != 1)}",
        warnings=[f"From {lost:,} states an episode may never end. Their value is −∞, and is not drawn."] * bool(lost),
        charts=residuals + values if solution.attempts else values + residuals,
        listings=[_results(solution)],
        settings=solution.settings,
        facts=recipe.identities,
        commands=[*[SAVE_SETTINGS] * has_no_file, command_of("solve", recipe)],
    )


def _results(solution: SolutionRecord) -> Listing:
    if attempts := solution.attempts:
        return Listing.of(
            "Results",
            {
                "initial values": [attempt.initial for attempt in attempts],
                "sweeps": [len(attempt.residuals) for attempt in attempts],
                "start value": [attempt.start_value for attempt in attempts],
                "distance from the first's values": [f"{attempt.distance:.2g}" for attempt in attempts],
            },
        )
    columns: dict[str, list[object]] = {
        "start value": [solution.start_value],
        "error bound": [f"{solution.error_bound:.2g}"],
        f"start value within {solution.max_steps} steps": [solution.start_value_within_limit],
    }
    return Listing.of("Results", columns)


def _residuals(solution: SolutionRecord) -> Iterator[Chart]:
    lines = {f"from {short(attempt.initial, 28)}": attempt.residuals for attempt in solution.attempts}
    lines = {name: line for name, line in (lines or {solution.method: solution.residuals}).items() if (line > 0).any()}
    if not lines:
        return
    figure, (axes,) = panels()
    for (name, residuals), colour in zip(lines.items(), colours(len(lines)), strict=False):
        sweeps = np.flatnonzero(residuals > 0)[:: -(-len(residuals) // _MOST_POINTS)]
        marker = "o" if max(map(len, lines.values())) <= 50 else None
        axes.plot(sweeps + 1, residuals[sweeps], color=colour, linewidth=1.8, marker=marker, markersize=4, gid=name)
    logarithmic(axes)
    if is_contraction := solution.gamma < 1 and solution.method in ("value-iteration", "policy-evaluation"):
        sweeps = np.array([0, max(map(len, lines.values())) - 1])
        ceiling = max(line[0] for line in lines.values()) * solution.gamma**sweeps
        axes.plot(sweeps + 1, ceiling, "--", color=INK, linewidth=1.2, gid=f"shrinking by γ = {solution.gamma:g}")
    name_axes(axes, "Sweep", "Largest change in a value")
    count_along(axes)
    legend(axes, beside=len(lines) > 2)
    yield finished(
        figure,
        "residuals",
        "The residual of each sweep",
        "The scale is logarithmic, so shrinking by a steady factor is a straight line.",
        "A contraction falls at least as steeply as the dashed one." * is_contraction,
    )
