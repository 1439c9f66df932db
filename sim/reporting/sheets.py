"""Values and a policy over discrete states, ready to draw, whether they were learned or solved for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from learners.arrays import Floats
from learners.policies import TablePolicy
from learners.recommendation import greedy_table
from learners.space import Space
from sim.engine.stepped import SteppedRig
from sim.engine.truth import Truth
from sim.environments.grid_drawing import GreedyPath, greedy_path
from sim.reporting.chart import LARGEST, PALETTE
from sim.reporting.relabelling import Relabelling, are_alike
from sim.reporting.series import Series
from sim.scenario.scenario import Scenario
from sim.trials.plan import Plan

_MOST_CELLS = 10_000_000
_MOST_TRIALS = 2_000
_SAMPLES = 100


@frozen(kw_only=True, eq=False)
class Sheet:
    title: str
    colour: str = PALETTE[0]
    space: Space
    values: Floats
    """By state; NaN where there is none to show."""
    policy: Floats | None = None
    """By state and action, above 0 for the actions to show."""
    action_values: Floats | None = None
    """NaN for an action that was never updated."""
    visits: Floats | None = None
    """By state."""
    truth: Floats | None = None
    """By state."""
    true_policy: Floats | None = None
    true_action_values: Floats | None = None
    path: GreedyPath | None = None
    looping: float = 0.0
    """The share of trials whose greedy path never ends."""
    trials: int = 1
    samples: Floats | None = None
    """The first trials' own values, by trial and state."""


def how_chosen(sheets: Sequence[Sheet]) -> str:
    is_voted = any(sheet.policy is not None and sheet.trials > 1 for sheet in sheets)
    return "The policy is the action that is greedy in the most trials." * is_voted


class Trial(NamedTuple):
    """How a trial ended, by state and action."""

    table: Floats
    visits: Floats
    policy: Floats


def trials_of(each: Series, target: Floats | None = None) -> Iterator[Trial]:
    """Yield the finished trials over the first one's states and actions: as many as can be read quickly."""
    run, space = each.run, each.run.space(each.first)
    for stream in each.streams[: max(1, min(_MOST_TRIALS, _MOST_CELLS // (space.states * len(space.actions))))]:
        table, own = run.final(stream, each.name).clip(-LARGEST, LARGEST), run.space(stream)
        trial = Trial(table, run.final(stream, each.name, "visits"), _policy(table, own, target))
        if not are_alike(own, space):
            move = Relabelling(own, space.state_labels(), space.actions)
            trial = Trial(*(move(array, 0) for array in trial))
        yield trial


def learned_sheet(each: Series) -> Sheet:
    """Return each value's mean over the trials that learned it, and the actions that are greedy in the most of them."""
    space, model = each.run.space(each.first), each.result.model
    shape = each.run.final(each.first, each.name).shape
    truth, target = _aims(each, shape)
    generalises = "features" in each.keys and not space.picture  # Even a state that was never visited has a value.
    tables, tried, votes = np.zeros((3, *shape))
    values, known, visits = np.zeros((3, shape[0]))
    paths, samples, count = Counter[GreedyPath](), list[Floats](), 0
    for count, trial in enumerate(trials_of(each, target), 1):
        is_known = (trial.visits.sum(axis=1) > 0) | generalises
        own = np.where(is_known, _by_state(trial.table, trial.policy), np.nan)
        tables, tried = tables + np.where(trial.visits > 0, trial.table, 0), tried + (trial.visits > 0)
        values, known = values + np.nan_to_num(own), known + ~np.isnan(own)
        votes, visits = votes + trial.policy * is_known[:, None], visits + trial.visits.sum(axis=1)
        if count <= _SAMPLES:
            samples.append(own)
            if each.per_action and model is not None and space.picture:
                paths[greedy_path(model, trial.policy)] += 1
    sheet = Sheet(
        title=each.label,
        colour=each.colour,
        space=space,
        values=values / known,
        visits=visits,
        truth=None if truth is None else _by_state(truth, _policy(truth, space, target)),
        trials=count,
        samples=np.array(samples),
    )
    if not each.per_action:
        return sheet
    return evolve(
        sheet,
        policy=(votes == votes.max(axis=1, keepdims=True)) * votes if target is None else None,
        action_values=tables / tried,
        true_action_values=truth,
        true_policy=None if truth is None else _policy(truth, space, target),
        path=max((path for path in paths if not path.loops), key=paths.__getitem__, default=None),
        looping=sum(times for path, times in paths.items() if path.loops) / max(1, paths.total()),
    )


def _policy(table: Floats, space: Space, target: Floats | None) -> Floats:
    if table.shape[1] == 1:
        return np.ones(table.shape)
    return greedy_table(table, space) if target is None else target


def _by_state(table: Floats, policy: Floats) -> Floats:
    return np.where(policy.any(axis=1), np.where(policy > 0, policy * table, 0).sum(axis=1), np.nan)


@lru_cache(maxsize=1)
def _solved(scenario: Scenario, point: int, actor: str) -> tuple[SteppedRig, dict[str, Truth]]:
    rig = Plan(scenario, None, keeps_steps=False).rig(point, actor)
    assert isinstance(rig, SteppedRig)
    return rig, rig.truths()


def _aims(each: Series, shape: tuple[int, ...]) -> tuple[Floats | None, Floats | None]:
    """Return the true table that a learner is after, and the chances of its target policy if a file gives them."""
    if each.result.error_against is None:
        return None, None
    rig, truths = _solved(each.run.scenario, each.first.point, each.first.actor)
    truth, table = truths[each.name], np.full(shape, np.nan)
    table.flat[truth.cells] = truth.values
    target = next(pupil.learner.target for pupil in rig.streams[0].pupils if pupil.name == each.name)
    return table, np.nan_to_num(target.table) if isinstance(target, TablePolicy) else None
