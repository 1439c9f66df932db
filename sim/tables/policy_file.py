"""Policy files: rows of state, action and probability. The state `*` stands for every state that is not listed."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
import polars as pl
from attrs import frozen

from learners.arrays import Floats, Integers
from learners.errors import BadInput, suggestion
from learners.space import Space
from sim.labels import ANY_STATE
from sim.tables.cells import tidied
from sim.tables.origin import Origin
from sim.tables.reading import read_table
from sim.tables.table import Table

ROUNDING = 0.0101
"""How far from 1 a state's probabilities may sum, as 0.33 three times does. They are then scaled to 1."""


@frozen(eq=False)
class ListedPolicy:
    """A policy in its file's own labels."""

    name: str
    states: tuple[str, ...]
    actions: tuple[str, ...]
    probabilities: Floats
    """By state and action; each row sums to 1."""
    learned_from: Origin | None = None
    """For a replay's export."""

    def rows_for(self, states: Sequence[str]) -> Floats:
        """Return the probabilities of this file's actions in the given states, with NaN where it lacks one."""
        rows = positions(states, self.states)
        if ANY_STATE in self.states:
            rows = np.where(rows < 0, self.states.index(ANY_STATE), rows)
        return np.where(rows[:, None] < 0, np.nan, self.probabilities[rows])

    def over(self, states: Sequence[str], actions: Sequence[str]) -> Floats:
        """Return the probabilities by the given states and actions. A row lacks whatever goes to other actions."""
        listed, columns = self.rows_for(states), positions(actions, self.actions)
        return np.where(columns < 0, 0 * listed[:, :1], listed[:, columns])


def positions(labels: Sequence[str] | pl.Series, among: Sequence[str] | pl.Series) -> Integers:
    """Return each label's place among the others, or −1. Failing an exact match, `1.0` and ` 1` match `1`."""
    wanted, known = pl.Series(labels, dtype=pl.String), pl.Series(among, dtype=pl.String)
    found = _places(wanted, known)
    if found.null_count():
        found = found.fill_null(_places(tidied(wanted), tidied(known)))
    return found.fill_null(-1).to_numpy()


def _places(wanted: pl.Series, known: pl.Series) -> pl.Series:
    first = known.is_first_distinct()
    return wanted.replace_strict(known.filter(first), first.arg_true(), default=None, return_dtype=pl.Int64)


def read_listed_policy(path: str | PathLike[str]) -> ListedPolicy:
    """Return a policy file's contents, checked, without reference to any space."""
    return listed_in(read_table(path, ("state", "action", "probability")))


def listed_in(table: Table) -> ListedPolicy:
    exported = is_one_export(table)
    states, actions = table.labels("state", exported=exported), table.labels("action", exported=exported)
    is_plain_choice = not table.has("probability") and table.frame.width == 2
    chances = np.ones(len(table)) if is_plain_choice else table.numbers("probability")
    table.refuse((chances < 0) | (chances > 1), "probability", ". Write a number from 0 to 1.")
    repeated = ~pl.DataFrame([states, actions]).to_struct().is_first_distinct()
    table.refuse(repeated, "action", ", which this state has listed already. Keep one of the rows.")
    state_labels, action_labels = states.unique(maintain_order=True), actions.unique(maintain_order=True)
    rows = positions(states, state_labels)
    probabilities = np.zeros((len(state_labels), len(action_labels)))
    probabilities[rows, positions(actions, action_labels)] = chances
    sums = probabilities.sum(axis=1)
    if (wrong := np.abs(sums[rows] - 1) > ROUNDING).any():
        total = sums[rows[np.argmax(wrong)]]
        table.refuse(wrong, "state", f", whose probabilities sum to {total:.6g}. Make them sum to 1.")
    # An exact file keeps its very bits.
    probabilities /= np.where(np.abs(sums - 1) < 1e-12, 1.0, sums)[:, None]
    origin = Origin.parse(str(table.column("learned_from")[0])) if table.has("learned_from") else None
    return ListedPolicy(table.name, tuple(state_labels), tuple(action_labels), probabilities, origin)


def is_one_export(table: Table) -> bool:
    """Return whether tdlab exported the table, which must then hold one learner and one seed."""
    for name in ("learner", "participant", "seed"):
        if table.has(name) and (count := table.column(name).n_unique()) > 1:
            mend = "Export it with --learner NAME" if name == "learner" else f"Keep the rows of one {name}"
            raise BadInput(f"{table.name}: this holds the rows of {count:,} {name}s, where one is needed. {mend}.")
    return table.has("learner") and table.has("seed")


def read_policy(path: str | PathLike[str], space: Space) -> Floats:
    """Return probabilities by state and action, with NaN for the states that the file lacks.

    Where states are vectors there is one row, that of the state `*`.
    """
    return fitted(read_listed_policy(path), space)


def fitted(listed: ListedPolicy, space: Space) -> Floats:
    """As `read_policy`, for a policy that has been read."""
    path = listed.name
    states = [ANY_STATE] if space.dimension else space.state_labels()
    rows = listed.rows_for(states)
    if np.isnan(rows).all():
        raise BadInput(
            f'{path}: none of its states, such as "{listed.states[0]}", exists here. Use ones like "{states[0]}".'
        )
    for column in np.flatnonzero((positions(listed.actions, space.actions) < 0) & (rows > 0).any(axis=0)):
        action = listed.actions[column]
        raise BadInput(f'{path}: there is no action "{action}". {suggestion(action, space.actions)}')
    probabilities = listed.over(states, space.actions)
    if space.dimension or space.legal_in is None:
        return probabilities
    legal = space.legal()
    for state, action_number in np.argwhere((probabilities > 0) & ~legal & legal.any(axis=1, keepdims=True)):
        mend = "List that state with its legal actions only."
        raise BadInput(
            f'{path}: action "{space.actions[action_number]}" is not legal in state "{states[state]}". {mend}'
        )
    return probabilities
