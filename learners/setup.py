"""What a learner is built from: the space, and the keys that all learners have in common."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from attrs import define, field

from learners.approximation.kinds import approximate_values
from learners.arrays import Floats
from learners.chance import Random, generator
from learners.errors import BadKey, under
from learners.keys import Keys, configure, conform, split_kind
from learners.ledger import Ledger
from learners.policies import EpsilonGreedy, Policy, SameEverywhere, TablePolicy, Uniform, greedy
from learners.schedules import schedule
from learners.softmax import Softmax
from learners.space import Space
from learners.values import MAX_CELLS, Table, Values

COMMON_KEYS = ("alpha", "initial", "features", "policy", "epsilon")
POLICIES: dict[str, Callable[..., Policy]] = {
    "epsilon-greedy": EpsilonGreedy,
    "greedy": greedy,
    "uniform": Uniform,
    "softmax": Softmax,
}


class Library(Protocol):
    """Whatever a key can name outside this package. The engine supplies it, since learners touch no file."""

    def find(self, role: str, kind: object, built_in: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
        """Return a built-in kind, or the plug-in named by "file.py:Name" or by an entry point of the role."""

    def policy_table(self, name: str, space: Space) -> Floats | None:
        """Return a policy file's chances by state and action, with NaN for states it lacks; None if not a file."""

    def matrix(self, name: str, space: Space) -> Floats:
        """Return a file's row of numbers for each discrete state."""


@define(kw_only=True)
class Setup:
    """Handed to a learner's `__init__`. A common key that the learner never asks for is refused as ignored."""

    space: Space
    gamma: float
    library: Library
    keys: Keys = field(factory=dict)
    acts: bool = False
    longest: int = 1024
    """Room to leave for one episode's steps. The learner's arrays are enlarged before an episode outgrows it."""
    ledger: Ledger = field(factory=Ledger)
    seed: int = 0
    max_cells: int = MAX_CELLS
    is_seeded: bool = field(default=False, init=False)
    needs_probabilities: bool = field(default=False, init=False)
    """Set by a learner that divides by the behaviour's probabilities."""
    defaults: dict[str, Any] = field(factory=dict, init=False)
    _asked: set[str] = field(factory=set, init=False)

    def key(self, name: str, default: Any = None) -> Any:
        self._asked.add(name)
        if name not in self.keys and default is not None:
            self.defaults[name] = default
        return self.keys.get(name, default)

    def action_values(self) -> Values:
        """Return a new Q, with the learner's `alpha`, `initial` and `features`."""
        return self._values(per_action=True)

    def state_values(self) -> Values:
        """Return a new V, with the learner's `alpha`, `initial` and `features`."""
        return self._values(per_action=False)

    def _values(self, per_action: bool) -> Values:
        if (cells := self.space.states * len(self.space.actions)) > MAX_CELLS:
            raise BadKey("", f"{cells:,} states × actions are past the limit of {MAX_CELLS:,}. Make states vectors.")
        if "features" in self.keys:
            return approximate_values(self, per_action)
        if self.space.dimension:
            raise BadKey("features", 'states here are vectors, which no table can hold. Set it, say to "tiles".')
        alpha = schedule("alpha", self.key("alpha", 0.1))
        initial = conform("initial", self.key("initial", 0.0), float)
        return Table(self.space, per_action, alpha, self.ledger, initial)

    def own_policy(self, values: Values, default: Keys | str | None = None) -> Policy:
        """Return the policy that the learner's `policy` or `epsilon` describes, by which it acts if it does."""
        setting, epsilon = self.key("policy"), self.key("epsilon")
        if setting is not None and epsilon is not None:
            raise BadKey("epsilon", "this is short for a whole `policy`. Move it inside that table.")
        if epsilon is not None:
            return self.policy("", {"kind": "epsilon-greedy", "epsilon": epsilon}, values)
        return self.policy(
            "policy", setting or default or ("epsilon-greedy" if values.per_action else "uniform"), values
        )

    def policy(self, key: str, setting: Keys | str, values: Values) -> Policy:
        """Return the policy that a key describes: a kind, a table with a kind, or a policy file."""
        kind, keys = split_kind(conform(key, setting, Keys | str))
        with under(key):
            table = None if keys or kind in POLICIES else self.library.policy_table(str(kind), self.space)
            if table is not None:
                return (SameEverywhere if self.space.dimension else TablePolicy)(table)
            policy = configure(self.library.find("policies", kind, POLICIES), keys, self.space)
            if not isinstance(policy, Policy):
                raise BadKey("kind", "a policy derives from learners.Policy. Only a SimPy model takes a plain rule.")
        if policy.needs_action_values and not values.per_action:
            raise BadKey(
                key or "epsilon", f'"{kind}" needs action values, and there are none. Use "uniform" or a file.'
            )
        return policy

    def random(self, name: str) -> Random:
        """Return a stream of chance for the rule itself, which audit will draw again from the seed."""
        self.is_seeded = True
        return Random(self.seed, f"learner/{name}")

    def generator(self, name: str) -> np.random.Generator:
        """As `random`, for use in `__init__` or in a plain Python learner."""
        self.is_seeded = True
        return generator(self.seed, f"learner/{name}")

    def ignored(self) -> list[str]:
        """Return the common keys that were given and never asked for."""
        return [key for key in COMMON_KEYS if key in self.keys and key not in self._asked]
