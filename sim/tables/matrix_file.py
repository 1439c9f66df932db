"""Feature files: a row of numbers for each state."""

from os import PathLike

import numpy as np
import polars as pl

from learners.arrays import Floats
from learners.errors import BadInput
from learners.space import Space
from sim.tables.cells import as_numbers
from sim.tables.policy_file import positions
from sim.tables.reading import read_table


def read_matrix(path: str | PathLike[str], space: Space) -> Floats:
    """Return features by state. Rows go by their `state` column, or else in the order of the states' numbers."""
    table = read_table(path, ("state",))
    names = table.frame.columns
    if (
        not table.has("state")
        and len(table) == space.states - 1
        and not as_numbers(pl.Series(names).str.replace("_duplicated_.*", "")).null_count()
    ):
        table = read_table(path, header=[f"feature {at + 1}" for at in range(len(names))])
    label = table.find("state") if table.has("state") else None
    features = [
        name for name in table.frame.columns if name != label and (table.frame[name].count() or name in table.errors)
    ]
    if not features:
        raise BadInput(f"{path}: there are no features. Add a column of numbers for each.")
    matrix = np.column_stack([table.numbers(name) for name in features])
    if label is None:
        if len(matrix) != space.states:
            raise BadInput(f"{path}: there are {len(matrix):,} rows for {space.states:,} states. Add a `state` column.")
        return matrix
    states = table.labels(label)
    table.refuse(~states.is_first_distinct(), label, ", which is listed already. Keep one of the rows.")
    rows = positions(space.state_labels(), states)
    if (rows < 0).any():
        raise BadInput(f'{path}: state "{space.label(int(np.argmin(rows)))}" has no features. Add a row for it.')
    return matrix[rows]
