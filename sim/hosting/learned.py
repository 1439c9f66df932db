"""A learner's action values as rows in a model's own terms."""

from typing import TYPE_CHECKING, Any

import numpy as np

from learners.arrays import Array, Floats
from learners.errors import BadInput
from learners.space import Space
from learners.values import Values
from sim.engine.pupil import Pupil
from sim.engine.shortcuts import add_shortcuts
from sim.hosting.choosers import Row, Rows, by_label
from sim.hosting.lexicon import as_vector

if TYPE_CHECKING:
    from sim.runs.run import Run


def rows_of(values: Values, space: Space) -> Rows:
    if not space.dimension:
        return _tabulated(*values.tabulate(), space)
    add_shortcuts(values, space)

    def row(state: Any) -> Row:
        vector = as_vector(state, space.dimension)
        return {label: values.value(vector, action) for action, label in enumerate(space.actions)}

    return row


def _tabulated(table: Floats, visits: Array, space: Space) -> Rows:
    seen = np.flatnonzero(visits[: space.states].any(axis=1)).tolist()
    return by_label(
        {space.label(state): dict(zip(space.actions, table[state].tolist(), strict=True)) for state in seen}
    )


def rows_in(run: "Run", learner: str | None, seed: int | None, point: int | None) -> tuple[Rows, Space]:
    stream, name = run.only(learner, seed, point)
    space, state = run.space(stream), stream.learners[name]
    if not state.per_action or state.status != "done":
        raise BadInput(f'"{name}" has no finished action values in that run, so it has no policy. Choose another.')
    if not space.dimension:
        return _tabulated(run.final(stream, name), run.final(stream, name, "visits"), space), space
    scenario = run.scenario.at(stream.point)
    keys, acts = scenario.settings.learners[name], name == stream.actor
    values = Pupil(name, keys, space, stream.gamma, scenario.library, acts=acts, keeps_updates=False).learner.values
    values.restore(run.final(stream, name))
    return rows_of(values, space), space
