"""Explaining a run's numbers: one update in full, or how one value came to be."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
from attrs import evolve, frozen

from learners.errors import BadInput
from learners.events import Label, StateLabel
from learners.ledger import NUMBERS
from sim.auditing.history import ValueHistory, history_of
from sim.auditing.retracing import Retraced, Retracer
from sim.auditing.rows import row_of
from sim.auditing.transition import Moment, Transition, transitions_at
from sim.auditing.verdict import TOLERANCE
from sim.auditing.workings import Cell, Target, cells_of, next_values_of, rule_of, terms_of
from sim.journal.faults import Damaged
from sim.journal.records import StreamState
from sim.labels import labelled
from sim.runs.run import Run, open_run
from sim.scenario.library import UntrustedCode
from sim.trials.running import describe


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
    retraced, row, note = _retrace(run, stream, name, update, own)
    transition = transitions_at(log, stream, [own], row).get(own)
    logged = ExplainedUpdate(learner=name, seed=stream.seed, update=update, transition=transition, **shown)
    if retraced is None:
        return evolve(logged, note=note)
    again = labelled(retraced.entry, space)
    return evolve(
        logged,
        rule=rule_of(retraced),
        terms=terms_of(retraced),
        next_values=next_values_of(retraced, space),
        cells=tuple(cells_of(retraced, space)),
        recomputed={key: again[key] for key in entry if not _same(entry[key], retraced.entry[key], key in NUMBERS)},
    )


def _retrace(
    run: Run, stream: StreamState, name: str, update: int, own: Moment
) -> tuple[Retraced | None, int | None, str]:
    """Return the update as it is made again, the row of its own step, and what to say if there is no such update."""
    try:
        retracer = Retracer(run.log, run.scenario.at(stream.point), stream, name)
        retraced = retracer.retrace(update, *own)
    except UntrustedCode as error:
        return None, None, f"It was not recomputed: {error}"
    except (BadInput, Damaged, OSError):
        raise
    except Exception as error:
        return None, None, f"It could not be recomputed: {describe(error)}"
    return retraced, retracer.own_row, "The logged steps do not give this update. Run `tdlab audit` on the log."


def _same(one: Any, other: Any, is_number: bool = True) -> bool:
    return bool(np.isclose(one, other, TOLERANCE, TOLERANCE, equal_nan=True)) if is_number else one == other
