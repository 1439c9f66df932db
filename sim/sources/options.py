"""The keys of `[source]`, which are also the source options of commands and of `sim.load`."""

from collections.abc import Mapping
from typing import Annotated, Literal

from attrs import field, frozen

from learners.keys import Count, Range

Names = tuple[str | int, ...] | str
"""A list, or text with commas between the names."""
Share = Annotated[float, Range("a number above 0 and below 1", 1e-9, 1 - 1e-9)]


@frozen(kw_only=True)
class SourceOptions:
    column: Mapping[str, str | int | float | bool | tuple[str, ...]] = field(factory=dict)
    """By role: a column, several, or SQL."""
    where: str | None = None
    header: Names | None = None
    ends: Literal["terminated", "truncated", "every-row"] | None = None
    behaviour: str | None = None
    """`uniform`, `estimate`, or the path of a policy file."""
    legal: Literal["seen", "all"] | None = None
    actions: Names | None = None
    max_steps: Count | None = None
    time_unit: str | int | float | None = None
    by: Names | None = None
    actor: str | None = None
    lists: bool = False
    """Whether a row holds an episode, or a part of one, in list cells."""
    steps_per_row: Count | None = None
    """How many steps a row holds; each role then lists an expression for each, with `;` between."""
    chain: bool = False
    """Whether an episode ends where a row's next state is not the following row's state."""
    final_rows: Literal["state", "reward"] | None = None
    """What a last row with no action records: the final state and end flags, or a part of the last reward too."""
    vector: bool = False
    """Whether the state's columns are a vector of numbers, and not the parts of a label."""
    blank_reward: float | None = None
    time_format: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    holdout: Share | None = None
    """The share of episodes, or of participants with `by`, that is left out."""


def names_in(names: Names | None) -> tuple[str, ...]:
    parts = names.split(",") if isinstance(names, str) else names or ()
    return tuple(str(part).strip() for part in parts)
