"""What a run found, for each learner and behaviour at each point of its sweep."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from attrs import evolve, field, frozen

from learners.errors import BadInput
from learners.intervals import Mean, mean_over_trials
from learners.model import Model
from learners.recommendation import greedy_table
from sim.engine.stepped import SteppedRig
from sim.journal.records import StreamState
from sim.trials.plan import Plan

if TYPE_CHECKING:
    from sim.runs.run import Run

SCORED_STATES = 200_000
"""Larger models are solved only when asked, by `solve`."""
EXACT_TRIALS = 400
"""A greedy policy's exact value is a solve of its own, so no more trials than this get one."""


@frozen(kw_only=True)
class Result:
    """Each mean is over the trials that were finished, with its 95% interval over those trials."""

    name: str
    point: int
    swept: dict[str, Any]
    streams: list[StreamState] = field(repr=False)
    """The finished trials."""
    diverged: int
    failed: int
    recent_return: Mean | None
    """While training, over each trial's last 100 episodes. None for a watcher."""
    measures: dict[str, Mean]
    """What `[evaluation]` measured, on chance that training never saw."""
    error: Mean | None = None
    """Root mean square, against the optimal values or those of the policy that is predicted."""
    error_against: str | None = None
    greedy_value: Mean | None = None
    """The exact value of the greedy policy from the start, counting the time limit."""
    time_limit: int | None = None
    model: Model | None = field(default=None, repr=False)


def results(run: "Run") -> list[Result]:
    found = []
    is_few = sum(len(stream.learners) for stream in run.streams) <= EXACT_TRIALS
    groups: dict[tuple[int, str], list[StreamState]] = {}
    for stream in run.streams:
        groups.setdefault((stream.point, stream.actor), []).append(stream)
    for streams in groups.values():
        rig = _rig(run, streams[0])
        truths = {} if rig is None else rig.truths()
        acts = run.scenario.settings.source is None or not streams[0].learners
        for name in dict.fromkeys([*([streams[0].actor] if acts else []), *streams[0].learners]):
            result = evolve(_unscored(run, name, streams), model=None if rig is None else rig.environment.model)
            if name in truths and result.streams:
                errors = (truths[name].error(run.final(stream, name)) for stream in result.streams)
                result = evolve(result, error=_mean(errors), error_against=truths[name].of)
            if rig is not None and is_few and name in truths and truths[name].of == "optimal":
                result = _with_greedy_value(result, run, rig)
            found.append(result)
    return found


def _mean(samples: Iterable[float | None]) -> Mean | None:
    known = [sample for sample in samples if sample is not None]
    return mean_over_trials(known) if known else None


def _unscored(run: "Run", name: str, streams: list[StreamState]) -> Result:
    def status(stream: StreamState) -> str:
        own = stream.learners.get(name)
        # A watcher whose actor diverged has seen only part of the stream.
        return stream.status if own is None or own.status == "done" else own.status

    done = [stream for stream in streams if status(stream) == "done"]
    measured = [stream.learners.get(name, stream).measures for stream in done]
    means = {key: _mean(each.get(key) for each in measured) for key in (measured[0] if measured else ())}
    return Result(
        name=name,
        point=streams[0].point,
        swept=run.scenario.swept(streams[0].point),
        streams=done,
        diverged=sum(status(stream) == "diverged" for stream in streams),
        failed=sum(status(stream) == "failed" for stream in streams),
        recent_return=_mean(stream.recent_return for stream in done if stream.actor == name),
        measures={key: mean for key, mean in means.items() if mean is not None},
    )


def _rig(run: "Run", stream: StreamState) -> SteppedRig | None:
    """Return the rig that holds a stream's model, if it has one that is small enough and needs no untrusted code."""
    if run.scenario.settings.source is not None or not 0 < run.space(stream).states <= SCORED_STATES:
        return None
    with suppress(BadInput):
        rig = Plan(run.scenario, None, keeps_steps=False).rig(stream.point, stream.actor)
        return rig if isinstance(rig, SteppedRig) and rig.environment.model is not None else None
    return None


def _with_greedy_value(result: Result, run: "Run", rig: SteppedRig) -> Result:
    from learners.planning import start_value

    model, values = rig.environment.model, []
    assert model is not None
    gamma = next(pupil.gamma for pupil in rig.streams[0].pupils if pupil.name == result.name)
    for stream in result.streams:
        policy = greedy_table(run.final(stream, result.name), model.space)
        values.append(start_value(model, gamma, policy, rig.max_steps).value)
    return evolve(result, greedy_value=_mean(values), time_limit=rig.max_steps)


def bears_on(key: str, name: str, actor: str) -> bool:
    table, _, rest = key.partition(".")
    return table not in ("learners", "behaviours") or f"{rest}.".startswith((f"{name}.", f"{actor}.", "*."))
