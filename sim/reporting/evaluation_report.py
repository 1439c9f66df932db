"""The report of an off-policy evaluation."""

import numpy as np

from learners.estimators import Interval
from sim.evaluation.result import TITLES, Evaluation
from sim.reporting.chart import MUTED, PALETTE, Chart, finished, finite, name_panel, panels
from sim.reporting.comparisons import Estimate, draw_estimates
from sim.reporting.document import Document, Listing, command_of

_DECIDING = "wdr"
_UNRELIABLE = "The intervals are unreliable: the truth may lie far outside them."


def evaluation_document(found: Evaluation) -> Document:
    settings = {"policy": found.policy, "source": found.source, "gamma": found.gamma, "resamples": found.resamples}
    people = "" if found.participants is None else f" of {found.participants:,} participants"
    return Document(
        name=f"{found.policy} on {found.source}",
        headline=f"Verdict: {found.verdict}",
        size=f"{found.episodes:,} episodes{people}, {found.steps:,} steps",
        warnings=[] if found.reliable else [_UNRELIABLE],
        lead=found.why,
        notes=found.notes,
        charts=[_estimates_chart(found)],
        listings=[_estimates(found), _grounds(found)],
        settings=settings,
        facts=found.recipe.identities,
        commands=[command_of("evaluate", found.recipe)],
    )


def _estimate(name: str, interval: Interval | None, colour: str) -> Estimate:
    if interval is None:
        return Estimate(f"{name} (undefined)")
    value, low, high = np.array([interval.value, interval.low, interval.high], float).tolist()
    return Estimate(name, value, low, high, colour)


def _estimates_chart(found: Evaluation) -> Chart:
    rows = [_estimate("the behaviour's own return", found.behaviour, MUTED)]
    rows += [_estimate(title, found.estimates[key], PALETTE[key == _DECIDING]) for key, title in TITLES.items()]
    figure, (estimates, difference) = panels(2, 1, 2.6, height_ratios=[len(rows), 1.5])
    draw_estimates(estimates, rows, "Return of an episode", found.behaviour.value)
    # Ordinary importance sampling can be out by orders of magnitude, which would squeeze the rest into a dot.
    sizes = np.sort(
        finite(np.array([max(abs(row.low - rows[0].value), abs(row.high - rows[0].value)) for row in rows]))
    )
    reach = 4 * sizes[len(sizes) // 2] if len(sizes) else 0
    if is_cut := bool(reach and sizes[-1] > reach):
        low, high = estimates.get_xlim()
        estimates.set_xlim(max(low, rows[0].value - reach), min(high, rows[0].value + reach))
    draw_estimates(difference, [_estimate("paired difference", found.difference, PALETTE[1])], "Difference", 0)
    name_panel(difference, f"The verdict rests on this: {TITLES[_DECIDING]}, less the behaviour")
    return finished(
        figure,
        "estimates",
        "The policy's estimated return, beside the behaviour's",
        f"Bars are 95% bootstrap intervals, over {'participants' if found.participants else 'episodes'}.",
        "The widest run beyond the axis." * is_cut,
        _UNRELIABLE * (not found.reliable),
    )


def _estimates(found: Evaluation) -> Listing:
    rows = {"the behaviour's own": found.behaviour, **{title: found.estimates[key] for key, title in TITLES.items()}}
    rows["paired difference"] = found.difference
    columns: dict[str, list[object]] = {"": list(rows)}
    for title, part in {"return": "value", "95% from": "low", "to": "high"}.items():
        columns[title] = [getattr(interval, part, None) for interval in rows.values()]
    reasons = (f"{TITLES.get(key, key).capitalize()} is undefined: {why}." for key, why in found.reasons.items())
    return Listing.of("Estimates", columns, *reasons)


def _grounds(found: Evaluation) -> Listing:
    grounds = {
        "effective sample size": f"{found.ess:,.1f} of {found.episodes:,} episodes",
        "probability on actions never logged, a step": f"{found.unsupported:.1%}",
        "the policy's episodes that hold such an action": f"{found.unsupported_episodes:.1%}",
        "episodes truncated": f"{found.truncated:.1%}",
        "the behaviour's probabilities": found.probabilities,
        "separation from what the policy learned on": found.separation,
    }
    return Listing.of("How far the data goes", {"": list(grounds), "found": list(grounds.values())})
