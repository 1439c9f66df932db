"""The true values that a learner is after, where the environment has a model."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
from attrs import frozen

from learners.arrays import Floats, Integers
from learners.errors import BadInput, Failure
from learners.model import Model
from learners.planning import live_states, plan, uniform_policy
from learners.policies import Policy, TablePolicy, Uniform
from sim.engine.pupil import Pupil


@frozen(eq=False)
class Truth:
    of: Literal["optimal", "policy"]
    cells: Integers
    """The places in a learner's flattened table that are ever used."""
    values: Floats

    @np.errstate(over="ignore")
    def error(self, table: Floats) -> float:
        """Return the root mean square error over those places."""
        difference = table.take(self.cells) - self.values
        return math.sqrt(np.add.reduce(difference * difference) / len(difference))


def truth_for(pupil: Pupil, behaviour: Policy | None, model: Model) -> Truth | None:
    """A learner of a fixed policy is held to that policy's values, and any other learner of Q to the optimal ones."""
    learner, per_action = pupil.learner, pupil.learner.values.per_action
    about = learner.target or (behaviour if learner.on_policy or not per_action else None)
    table = _fixed_table(about, model)
    if (table is None and not per_action) or pupil.keys.get("kind") == "differential-q":
        return None
    return _optimal_truth(model, pupil.gamma) if table is None else _truth(model, pupil.gamma, table, bool(per_action))


@lru_cache(maxsize=2)
def _optimal_truth(model: Model, gamma: float) -> Truth | None:
    return _truth(model, gamma, None, per_action=True)


def _truth(model: Model, gamma: float, table: Floats | None, per_action: bool) -> Truth | None:
    try:
        solved = plan(model, gamma, table)
        live = live_states(model, table)
    except (BadInput, Failure):
        return None
    values = solved.action_values if per_action else solved.values[:, None]
    cells = np.flatnonzero(live[:, None] & np.isfinite(values))
    return Truth("optimal" if table is None else "policy", cells, values.ravel()[cells]) if len(cells) else None


def _fixed_table(policy: Policy | None, model: Model) -> Floats | None:
    uniform = uniform_policy(model)
    if isinstance(policy, TablePolicy):
        return np.where(np.isnan(policy.table), uniform, policy.table)
    return uniform if isinstance(policy, Uniform) else None
