"""A known model of a discrete environment: what planning solves, and what a simulation samples."""

from attrs import frozen

from learners.arrays import Flags, Floats, Integers
from learners.space import Space


@frozen(kw_only=True, eq=False)
class Model:
    """The outcomes of state s and action a are the rows from `offsets[s·A + a]` up to the next offset.

    An action with no outcomes is illegal in that state. Every state that a step reaches without terminating has a
    legal action. All arrays are read-only and have been validated, since kernels index with them unchecked.
    """

    space: Space
    offsets: Integers
    """int64, one more than states × actions."""
    next_state: Integers
    """uint32."""
    probability: Floats
    reward: Floats
    terminated: Flags
    start: Floats
    """The chance of starting in each state."""
    max_steps: int | None = None
    """The environment's own time limit, if it has one."""
