"""The probabilities of logged actions, where the user says how to find them."""

from collections.abc import Callable

import numpy as np

from learners.arrays import Array, Floats
from learners.errors import BadKey
from learners.space import Space
from sim.labels import ANY_STATE
from sim.sources.findings import Findings, Rows
from sim.tables.policy_file import read_listed_policy

Chances = Callable[[Rows], Floats]


def uniform(space: Space) -> Chances:
    """Over all the legal actions, never only those seen."""
    if (sets := space.legal_sets) is None:
        return lambda rows: np.full(len(rows["action"]), 1 / len(space.actions))
    return lambda rows: 1 / sets.sum(axis=1)[rows["legal"]]


def estimated(space: Space, counts: Array) -> Chances:
    """Each action's share of the rows in its state."""
    if space.dimension:
        mend = 'Log the probabilities, or group the states with SQL, as in --column state="floor(speed)".'
        raise BadKey("behaviour", f"estimating it counts visits to each state, which vectors do not repeat. {mend}")
    visits = counts.sum(axis=1)
    return lambda rows: counts[rows["state"], rows["action"]] / visits[rows["state"]]


def from_file(path: str, space: Space) -> Chances:
    """The file may give a chance to actions that the log never shows."""
    table = read_listed_policy(path).over([ANY_STATE] if space.dimension else space.state_labels(), space.actions)
    return lambda rows: table[0 if space.dimension else rows["state"], rows["action"]]


def check(path: str, space: Space, rows: Rows, chances: Floats, findings: Findings) -> None:
    """Refuse the rows that a policy file could not have produced."""

    def describe(index: int) -> str:
        state = ANY_STATE if space.dimension else space.label(rows["state"][index])
        action = space.actions[rows["action"][index]]
        problem = "lacks" if np.isnan(chances[index]) else f'gives action "{action}" no chance in'
        mend = "Correct that file, or use --behaviour estimate."
        return f'{findings.place(rows, index)}: {path} {problem} state "{state}". {mend}'

    findings.faults.report(~(chances > 0), describe)
