"""What learners made of a replayed log: the value of its start, and where they would have chosen otherwise."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from attrs import frozen

from learners.arrays import Floats
from learners.intervals import Mean, mean_over_trials
from learners.recommendation import greedy_table
from learners.space import Space
from sim.journal.records import StreamState
from sim.runs.results import Result
from sim.runs.run import Run

EXAMPLES = 5


@frozen
class Disagreement:
    """Shares are of the `visits` to the state in one pass."""

    state: str
    usual: str
    usual_share: float
    recommended: str
    recommended_share: float
    visits: int


@frozen(kw_only=True)
class Finding:
    name: str
    settings: str
    remark: str
    start_value: Mean | None = None
    """The best value of the logged first states, each weighted by its episodes; for V, their value."""
    start_action: str | None = None
    """Where there is one first state, and one trial."""
    states: int | None = None
    """How many have data, in the first trial, as have the following."""
    disagreements: int | None = None
    examples: tuple[Disagreement, ...] = ()


@lru_cache(maxsize=1)
def findings(run: Run) -> list[Finding]:
    if run.scenario.settings.source is None:
        return []
    return [_finding(run, result) for result in run.results]


def _finding(run: Run, result: Result) -> Finding:
    name, keys = result.name, run.scenario.at(result.point).settings.learners[result.name]
    state = (result.streams or run.streams)[0].learners[name]
    settings = ", ".join(f"{key} = {value}" for key, value in (state.defaults | dict(keys)).items() if key != "kind")
    remark = "is on-policy: it evaluates the logged behaviour, and not a better one." if state.on_policy else ""
    if not result.streams or run.space(result.streams[0]).dimension:
        return Finding(name=name, settings=settings, remark=remark)
    first, space = result.streams[0], run.space(result.streams[0])
    values, visits = run.final(first, name), run.counts(first, name)
    differing = list(disagreements(values, visits, space)) if state.per_action else []
    is_single = state.per_action and len(result.streams) == 1 and len(first.starts) == 1
    starts = [_start_value(run, stream, name) for stream in result.streams if stream.starts]
    return Finding(
        name=name,
        settings=settings,
        remark=remark,
        start_value=mean_over_trials(starts) if starts else None,
        start_action=space.actions[greedy_table(values, space)[first.starts[0][0]].argmax()] if is_single else None,
        states=int(visits.any(axis=1).sum()),
        disagreements=len(differing) if state.per_action else None,
        examples=tuple(differing[:EXAMPLES]) if len(result.streams) == 1 else (),
    )


def _start_value(run: Run, stream: StreamState, name: str) -> float:
    values, (states, counts) = run.final(stream, name), np.array(stream.starts).T
    if stream.learners[name].per_action:
        values = greedy_table(values, run.space(stream)) * values
    return float(np.average(values[states].sum(axis=1), weights=counts))


def disagreements(values: Floats, visits: Floats, space: Space) -> Iterator[Disagreement]:
    """Yield the states in which no recommended action is one that was chosen most, the most visited first."""
    recommended, totals = greedy_table(values, space) > 0, visits.sum(axis=1)
    usual = visits == visits.max(axis=1, keepdims=True)
    states = np.flatnonzero((totals > 0) & ~(recommended & usual).any(axis=1))
    for state in states[np.argsort(-totals[states], kind="stable")].tolist():
        most, best, total = int(usual[state].argmax()), int(recommended[state].argmax()), int(totals[state])
        shares = visits[state] / total
        yield Disagreement(
            space.label(state),
            space.actions[most],
            float(shares[most]),
            space.actions[best],
            float(shares[best]),
            total,
        )
