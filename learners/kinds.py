"""The learners that a scenario can name, and how one is built from its keys."""

from collections.abc import Callable

from learners.differential_q import DifferentialQ
from learners.double_q import DoubleQ
from learners.errors import BadKey
from learners.expected_sarsa import expected_sarsa
from learners.fitted_q import FittedQ
from learners.keys import configure
from learners.learner import Learner
from learners.lstd import LSTD
from learners.monte_carlo import mc, mc_control
from learners.policies import Policy
from learners.q_learning import q_learning
from learners.sarsa import sarsa
from learners.setup import COMMON_KEYS, Setup
from learners.td import td
from learners.tdc import TDC
from learners.tree_backup import retrace, tree_backup
from learners.values import Values

Kind = Callable[..., Learner]
"""A class or function that takes a Setup and then its own keys. Its docstring's first line describes it."""

LEARNERS: dict[str, Kind] = {
    "mc": mc,
    "td": td,
    "lstd": LSTD,
    "tdc": TDC,
    "mc-control": mc_control,
    "sarsa": sarsa,
    "expected-sarsa": expected_sarsa,
    "q-learning": q_learning,
    "double-q": DoubleQ,
    "tree-backup": tree_backup,
    "retrace": retrace,
    "fitted-q": FittedQ,
    "differential-q": DifferentialQ,
}

_SENSELESS: dict[tuple[Kind, str], str] = {
    (
        q_learning,
        "n",
    ): 'later rewards follow actions that were not greedy. Use kind = "tree-backup", which allows for it.',
    (q_learning, "target"): 'Q-learning is always about the greedy policy. For another, use kind = "expected-sarsa".',
}


def build(kind: Kind, setup: Setup) -> tuple[Learner, Policy | None]:
    """Return a learner, and the policy by which it acts, if it does."""
    own = {key: value for key, value in setup.keys.items() if key not in COMMON_KEYS}
    for key in own:
        if (kind, key) in _SENSELESS:
            raise BadKey(key, _SENSELESS[kind, key])
    learner = configure(kind, own, setup, shared=(*COMMON_KEYS, "gamma", "watches"))
    if not isinstance(learner, Learner) or not isinstance(getattr(learner, "values", None), Values):
        raise BadKey("kind", "a learner derives from learners.Learner and sets self.values = setup.action_values().")
    # A learner that only predicts follows the policy that it is to predict, unless told otherwise.
    default = None if learner.values.per_action else setup.keys.get("target")
    policy = setup.own_policy(learner.values, default) if setup.acts else None
    if ignored := setup.ignored():
        raise BadKey(ignored[0], f"this learner would ignore it{'' if setup.acts else ' as it watches'}. Remove it.")
    return learner, policy
