"""Values and a policy over discrete states, ready to draw, whether they were learned or solved for."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from attrs import frozen

from learners.arrays import Floats
from learners.policies import TablePolicy
from learners.recommendation import greedy_table
from learners.space import Space
from sim.engine.plan import Plan
from sim.engine.stepped import SteppedRig
from sim.engine.truth import Truth
from sim.environments.grid_drawing import GreedyPath, greedy_path
from sim.reporting.chart import LARGEST, PALETTE
from sim.reporting.series import Series
from sim.scenario.scenario import Scenario

_MOST_CELLS = 20_000_000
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
    return "The policy is the action that is greedy in the most of them." * is_voted


def learned_sheet(each: Series) -> Sheet:
    """Return the mean over trials of each state's value, and the actions that are greedy in the most trials."""
    run, space, model = each.run, each.run.space(each.first), each.result.model
    streams = [stream for stream in each.streams if stream.space == each.first.space]
    streams = streams[: max(1, _MOST_CELLS // (space.states * len(space.actions)))]
    shape = run.final(each.first, each.name).shape
    truth, target = _aims(each, shape)
    tables, visits, votes, values = np.zeros(shape), np.zeros(shape), np.zeros(shape), np.zeros(shape[0])
    paths, samples = Counter[GreedyPath](), list[Floats]()
    for stream in streams:
        table = run.final(stream, each.name).clip(-LARGEST, LARGEST)
        tables += table
        visits += run.final(stream, each.name, "visits")
        votes += (policy := _policy(table, space, target))
        values += (own := _by_state(table, policy))
        samples += [own] * (len(samples) < _SAMPLES)
        if each.per_action and model is not None and space.picture and paths.total() < _SAMPLES:
            paths[greedy_path(model, policy)] += 1
    # Features give a value even to states that were never visited.
    is_known = (visits.sum(axis=1) > 0) | ("features" in each.keys and not space.picture)
    favourites = (votes == votes.max(axis=1, keepdims=True)) * votes * is_known[:, None]
    return Sheet(
        title=each.label,
        colour=each.colour,
        space=space,
        values=np.where(is_known, values / len(streams), np.nan),
        policy=favourites if each.per_action and target is None else None,
        action_values=np.where(visits > 0, tables / len(streams), np.nan) if each.per_action else None,
        visits=visits.sum(axis=1),
        truth=None if truth is None else _by_state(truth, _policy(truth, space, target)),
        true_policy=_policy(truth, space, target) if truth is not None and each.per_action else None,
        true_action_values=truth if each.per_action else None,
        looping=sum(count for path, count in paths.items() if path.loops) / max(1, paths.total()),
        path=max((path for path in paths if not path.loops), key=paths.__getitem__, default=None),
        trials=len(streams),
        samples=np.where(is_known, samples, np.nan),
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
