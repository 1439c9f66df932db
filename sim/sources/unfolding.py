"""From a file's own shape to one row a step, with a column for each role."""

import numpy as np
import polars as pl
from attrs import evolve

from learners.arrays import Integers
from sim.sources.expressions import columns_in, evaluate
from sim.sources.roles import FLAGS, Roles, Terms
from sim.tables.cells import as_lists, as_text
from sim.tables.table import Table

_OF_THE_ROW = ("episode", "by")


def by_role(table: Table, roles: Roles, steps_per_row: int) -> Table:
    """Return a table whose columns are the roles. A role of several terms is a record."""
    if roles.has_lists:
        return _from_lists(table, roles)
    frames = [_roles_at(table, roles, step, steps_per_row) for step in range(steps_per_row)]
    if steps_per_row == 1:
        return evolve(table, frame=frames[0])
    mixed = [role for role in roles.terms if len({frame[role].dtype for frame in frames}) > 1]
    stacked = pl.concat([frame.with_columns(as_text(frame[role]).alias(role) for role in mixed) for frame in frames])
    order = np.arange(stacked.height).reshape(steps_per_row, -1).T.ravel()
    return evolve(table, frame=stacked[order], rows=np.repeat(table.rows, steps_per_row))


def _roles_at(table: Table, roles: Roles, step: int, steps: int) -> pl.DataFrame:
    columns = {role: _value(table, terms[step % len(terms)]) for role, terms in roles.terms.items()}
    if step < steps - 1:
        # What a row says once about where it led is about its last step.
        for role in (*FLAGS, "next_state", "next_action", "next_legal"):
            if len(roles.terms.get(role, ())) == 1:
                columns[role] = columns[role].clear(len(table))
    return pl.DataFrame(columns)


def _value(table: Table, terms: Terms) -> pl.Series:
    if len(terms) == 1:
        return evaluate(table, terms[0])
    return pl.DataFrame({str(at): evaluate(table, term) for at, term in enumerate(terms)}).to_struct()


def _from_lists(table: Table, roles: Roles) -> Table:
    with_last = evolve(table, frame=table.frame.with_columns(is_last=True))
    read = {
        role: [name for term in terms[0] for name in columns_in(with_last, term) if name != "is_last"]
        for role, terms in roles.terms.items()
    }
    lists = _list_columns(table, read)
    counted = next((name for name in read["action"] if name in lists), None)
    lengths = np.ones(len(table), np.int64) if counted is None else _lengths(lists[counted])
    if counted is not None:
        table.refuse(lengths == 0, counted, ", so the row holds no step. Leave it out with --where.")
    for name in read["reward"] if not lists.keys() & set(read["reward"]) else ():
        mend = f'Say which step earns it, as in --column reward="CASE WHEN is_last THEN {name} ELSE 0 END".'
        if "is_last" not in roles.terms["reward"][0][0]:
            table.refuse(lengths > 1, name, f", one value for several steps. {mend}")
    owners = np.repeat(np.arange(len(table)), lengths)
    places = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
    is_last = pl.Series("is_last", places == lengths[owners] - 1)

    def steps(names: list[str], ahead: int) -> Table:
        columns = [
            _items(lists[name], owners, places + ahead).alias(name) if name in lists else table.frame[name][owners]
            for name in dict.fromkeys(names)
        ]
        return evolve(table, frame=pl.DataFrame([*columns, is_last]), rows=table.rows[owners])

    for name, column in lists.items():
        spare = _lengths(column) - lengths
        wrong = (spare != 0) & ~((spare == 1) & (name in read["state"]))
        table.refuse(wrong, name, ", which does not have one item for each action. Correct the list.")
    unfolded = steps([name for names in read.values() for name in names], 0)
    frame = _roles_at(unfolded, roles, 0, 1)
    for role in FLAGS:
        if read.get(role) and not lists.keys() & set(read[role]):
            frame = frame.with_columns(pl.when(is_last).then(pl.col(role)).alias(role))
    if "next_state" not in roles and lists.keys() & set(read["state"]):
        # A list of states may have one more, where the last step led.
        frame = frame.with_columns(next_state=_value(steps(read["state"], 1), roles.terms["state"][0]))
    return evolve(unfolded, frame=frame)


def _list_columns(table: Table, read: dict[str, list[str]]) -> dict[str, pl.Series]:
    def holds(name: str, pattern: str) -> bool:
        return table.frame[name].dtype == pl.String and table.frame[name].str.strip_chars().str.contains(pattern).any()

    marks = r"^[\[(]|[;|,]"
    if not any(holds(name, marks) for name in read["action"]):
        marks += "| "
    return {
        name: as_lists(table.frame[name])
        for role, names in read.items()
        for name in names
        if isinstance(table.frame[name].dtype, pl.List | pl.Array) or (role not in _OF_THE_ROW and holds(name, marks))
    }


def _lengths(lists: pl.Series) -> Integers:
    return lists.list.len().fill_null(0).to_numpy().astype(np.int64)


def _items(lists: pl.Series, owners: Integers, places: Integers) -> pl.Series:
    """Return the item at each place of each owner's list, with null past its end."""
    lengths = _lengths(lists)
    indices = pl.Series((np.cumsum(lengths) - lengths)[owners] + places)
    items = lists.filter(lengths > 0).explode(empty_as_null=False)
    return items.gather(indices.set(pl.Series(places >= lengths[owners]), None))
