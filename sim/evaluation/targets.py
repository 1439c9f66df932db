"""A policy in its own labels, as chances over a log's situations.

Each table has one column more than the log has actions, for whatever the policy gives to actions that the log lacks.
"""

import numpy as np

from learners.arrays import Array, Flags, Floats
from learners.errors import BadInput, suggestion
from sim.evaluation.gathering import Gathered
from sim.labels import ANY_STATE
from sim.tables.policy_file import ListedPolicy, positions


def uniform(log: Gathered) -> Floats:
    legal = log.legal()
    return _widened(legal / legal.sum(axis=1, keepdims=True))


def spread(policy: ListedPolicy, log: Gathered, *, by_row: bool = False) -> Floats:
    """Return chances by situation, with NaN where the policy lacks the state. `by_row`, it lists one for each."""
    rows = policy.probabilities if by_row else policy.rows_for(_labels(log))
    if np.isnan(rows).all():
        raise BadInput(
            f'{policy.name}: none of its states, such as "{policy.states[0]}", is in this log, whose states are like '
            f'"{_labels(log)[0]}". Give the states the same labels, or the same --column state.'
        )
    table = np.zeros((len(rows), len(log.space.actions) + 1))
    for column, chances in zip(positions(policy.actions, log.space.actions), rows.T, strict=True):
        table[:, column] += chances
    return np.where(np.isnan(rows[:, :1]), np.nan, np.minimum(table, 1.0))


def from_file(policy: ListedPolicy, log: Gathered, notes: list[str]) -> Floats:
    table = spread(policy, log)
    if len(lacking := np.flatnonzero(np.isnan(table[:, 0]))):
        more = f" and {len(lacking) - 1:,} more" if len(lacking) > 1 else ""
        raise BadInput(
            f'{policy.name} lacks the state "{_labels(log)[lacking[0]]}"{more}, which the log reaches. '
            f'Add rows for it, or for the state "{ANY_STATE}", which stands for all that are not listed.'
        )
    is_foreign = (positions(policy.actions, log.space.actions) < 0) & policy.probabilities.any(axis=0)
    for column in np.flatnonzero(is_foreign)[:1]:
        action = policy.actions[column]
        hint = suggestion(action, log.space.actions)
        notes.append(f'The policy\'s action "{action}" is nowhere in the log, and counts as unsupported. {hint}')
    return table


def completed(table: Floats, log: Gathered) -> tuple[Floats, Flags]:
    """Keep a learned policy to what is legal, and let it choose as the log did where it has nothing to recommend.

    Also return, by situation, whether it had nothing.
    """
    table = np.nan_to_num(table)
    table[:, :-1] *= log.legal()
    is_silent = table.sum(axis=1) == 0
    table[is_silent] = _widened(log.counts()[is_silent])
    return table / table.sum(axis=1, keepdims=True), is_silent


def _widened(table: Array) -> Array:
    return np.pad(table, ((0, 0), (0, 1)))


def _labels(log: Gathered) -> list[str]:
    rows = log.situations[0]
    return [ANY_STATE] * len(rows) if log.space.dimension else list(map(log.space.label, log.columns["state"][rows]))
