"""Explaining a run's numbers: one update in full, or how one value came to be."""

import inspect
import math
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

import numpy as np
from attrs import evolve, frozen

from learners.errors import BadInput
from learners.events import Label, StateLabel
from learners.ledger import NUMBERS
from learners.machine import parts_of
from learners.rule import Rule, Wrapper
from learners.space import Space
from learners.step import Step, allows
from learners.values import Table
from sim.auditing.history import ValueHistory, history_of
from sim.auditing.retracing import Retraced, Retracer
from sim.auditing.rows import row_of
from sim.auditing.transition import Transition, transitions_at
from sim.auditing.verdict import TOLERANCE
from sim.engine.trials import describe
from sim.journal.faults import Damaged
from sim.journal.records import StreamState
from sim.labels import labelled, natural
from sim.runs.run import Run, open_run
from sim.scenario.library import UntrustedCode


@frozen(kw_only=True)
class Target:
    """r₁ + γ₁(r₂ + γ₂(… + γₙ·next value)), which was checked to give the update's target."""

    rewards: tuple[float, ...]
    discounts: tuple[float, ...]
    next_value: float | None
    """None where the last step terminated."""


@frozen(kw_only=True)
class Cell:
    """A value or weight that the update changed."""

    estimate: str
    """Which one, where a learner keeps several."""
    state: StateLabel
    action: Label | None
    before: float
    after: float


@frozen(kw_only=True)
class ExplainedUpdate:
    """The numbers are the log's. All from `rule` on comes from recomputing."""

    learner: str
    seed: int
    update: int
    episode: int
    step: int
    state: StateLabel
    action: Label | None
    before: float
    target: float
    error: float
    alpha: float
    after: float
    transition: Transition | None
    rule: str = ""
    terms: Target | None = None
    next_values: dict[Label, float] | None = None
    """The next state's legal actions, with their values before the update."""
    cells: tuple[Cell, ...] = ()
    recomputed: dict[str, Any] | None = None
    """Each field that comes out otherwise than the log has it, so empty where all is well; None if not recomputed."""
    note: str = ""


def explain(
    run: Run | str | PathLike[str],
    *,
    update: int | None = None,
    state: Label | None = None,
    action: Label | None = None,
    learner: str | None = None,
    seed: int | None = None,
    point: int | None = None,
    trust_code: bool = False,
    objects: Iterable[object] = (),
) -> ExplainedUpdate | ValueHistory:
    """Explain an `update`, numbered from 0 in its trial, or the value of a `state`. The default is the first trial."""
    if (update is None) == (state is None) or (action is not None and state is None):
        raise BadInput("say what to explain: either --update N, or --state S with or without --action A.")
    opened = run if isinstance(run, Run) else open_run(run, trust_code=trust_code, objects=objects)
    if opened.log.header.log == "summary":
        raise BadInput('this run kept only a summary, and no updates. Run it again with --log parquet (log="parquet").')
    if not opened.streams:
        raise BadInput("this run was stopped before it logged a step. Carry it on with --resume.")
    stream, name = opened.only(learner, opened.streams[0].seed if seed is None else seed, point)
    if update is None:
        return history_of(opened, stream, name, str(state), None if action is None else str(action))
    if not 0 <= update < (count := opened.log.count(stream.trial, name, "updates")):
        raise BadInput(f'--update: "{name}" made {count:,} updates with seed {stream.seed}. They are numbered from 0.')
    return _explain_update(opened, stream, name, update)


def _explain_update(run: Run, stream: StreamState, name: str, update: int) -> ExplainedUpdate:
    log, space = run.log, run.space(stream)
    entry = row_of(next(log.blocks(stream.trial, name, "updates", update, update + 1)), 0)
    own = (entry["episode"], entry["step"])
    shown: dict[str, Any] = labelled(entry, space) | ({} if stream.learners[name].per_action else {"action": None})
    logged = ExplainedUpdate(
        learner=name, seed=stream.seed, update=update, transition=transitions_at(log, stream, [own]).get(own), **shown
    )
    try:
        retraced = Retracer(log, run.scenario.at(stream.point), stream, name).retrace(update, *own)
    except UntrustedCode as error:
        return evolve(logged, note=f"It was not recomputed: {error}")
    except (BadInput, Damaged, OSError):
        raise
    except Exception as error:
        return evolve(logged, note=f"It could not be recomputed: {describe(error)}")
    if retraced is None:
        return evolve(logged, note="The logged steps do not give this update. Run `tdlab audit` on the log.")
    again = labelled(retraced.entry, space)
    return evolve(
        logged,
        rule=_rule(retraced),
        terms=_terms(retraced),
        next_values=_next_values(retraced, space),
        cells=tuple(_cells(retraced, space)),
        recomputed={key: again[key] for key in entry if not _same(entry[key], retraced.entry[key], key in NUMBERS)},
    )


def _same(one: Any, other: Any, is_number: bool = True) -> bool:
    return bool(np.isclose(one, other, TOLERANCE, TOLERANCE, equal_nan=True)) if is_number else one == other


def _rule(retraced: Retraced) -> str:
    """Return the equation that the code which makes the update states."""
    for part in parts_of(retraced.pupil.learner):
        kind = type(part)
        own = (kind.on_step.__doc__ if "on_step" in vars(kind) else None, kind.__doc__)  # type: ignore[attr-defined]
        for text in filter(None, own if isinstance(part, Rule | Wrapper) or part is retraced.pupil.learner else ()):
            if "←" in text or " = " in text:
                return inspect.cleandoc(text).partition("\n")[0]
    return ""


def _terms(retraced: Retraced) -> Target | None:
    """Return the target as a sum of rewards and a next value, if it is one."""
    steps, endings = retraced.steps, list[tuple[Step, float | None]](retraced.bootstraps)
    endings += [(steps[-1], None)] if steps and steps[-1].terminated else []
    if steps and not endings and retraced.next_values is not None:
        endings = [(steps[-1], max(values.values())) for values in [_legal_values(retraced)] if values]
    for last, next_value in endings:
        span = [step for step in steps if (step.episode, step.number) <= (last.episode, last.number)]
        total = next_value or 0.0
        for step in reversed(span):
            total = step.reward + step.discount * total
        if span and math.isclose(total, retraced.entry["target"], rel_tol=1e-12, abs_tol=1e-12):
            rewards, discounts = (tuple(float(getattr(s, key)) for s in span) for key in ("reward", "discount"))
            return Target(rewards=rewards, discounts=discounts, next_value=next_value)
    return None


def _legal_values(retraced: Retraced) -> dict[int, float]:
    if retraced.next_values is None or len(retraced.steps) != 1:
        return {}
    values = enumerate(retraced.next_values.tolist())
    return {action: value for action, value in values if allows(retraced.steps[0].next_legal, action)}


def _next_values(retraced: Retraced, space: Space) -> dict[Label, float] | None:
    if not retraced.pupil.learner.values.per_action:
        return None
    return {natural(space.actions)[action]: value for action, value in _legal_values(retraced).items()} or None


def _cells(retraced: Retraced, space: Space) -> Iterator[Cell]:
    """Yield the cells that changed, those that changed most first."""
    values = retraced.pupil.learner.values
    is_table = any(isinstance(part, Table) for part in parts_of(values))
    is_by_action = values.per_action and getattr(values, "is_linear", False)
    for path, (old, new) in retraced.weights.items():
        changed = np.flatnonzero(old != new)
        for cell in changed[np.argsort(-abs(new - old)[changed], kind="stable")].tolist():
            row, action = divmod(cell, values.width if is_by_action else 1)
            yield Cell(
                estimate=path.split(".")[-2].replace("_", " ") if len(retraced.weights) > 1 else "",
                state=labelled({"state": row}, space)["state"] if is_table else f"weight {row}",
                action=natural(space.actions)[action] if is_by_action else None,
                before=float(old[cell]),
                after=float(new[cell]),
            )
