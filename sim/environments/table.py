"""A user's own model, as a table of outcomes."""

from learners.model import Model, Outcomes, Start
from learners.space import Space
from sim.scenario.library import Library


def table(library: Library, path: str, start: Start | None = None) -> Model:
    """Any discrete model, as rows of state, action, next_state, probability, reward and terminated.

    An action that a state does not list is illegal there. Episodes start from `start`, or the first row's state.
    """
    import polars as pl

    from sim.tables.cells import in_natural_order
    from sim.tables.policy_file import positions
    from sim.tables.reading import read_table

    rows = read_table(library.path(path), Outcomes._fields)
    state, action = rows.labels("state"), rows.labels("action")
    terminated, next_state = rows.flags("terminated", blank=False), rows.labels("next_state", optional=True)
    rows.refuse(next_state.is_null().to_numpy() & ~terminated, "next_state", ". Fill it in, or set terminated.")
    next_state = next_state.fill_null(state)
    labels, actions = in_natural_order(pl.concat([state, next_state]).unique()), in_natural_order(action.unique())
    outcomes = Outcomes(
        positions(state, labels),
        positions(action, actions),
        positions(next_state, labels),
        rows.numbers("probability"),
        rows.numbers("reward"),
        terminated,
    )
    return Model.from_outcomes(
        Space(actions=actions, states=len(labels), labels=tuple(labels)),
        outcomes,
        state[0] if start is None else start,
        place=lambda index: f"{rows.name}, row {rows.rows[index]:,}",
    )
