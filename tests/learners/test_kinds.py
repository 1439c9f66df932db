"""What a kind says about itself, and what it refuses."""

import pytest

from learners.errors import BadKey
from learners.exactness import is_exact
from learners.machine import is_compiled
from learners.space import Space
from tests.learners.catalogue import EXAMPLES
from tests.learners.streams import make

VECTORS = Space(actions=["a", "b"], low=(0.0, 0.0), high=(1.0, 1.0))
TRUE_ONLINE = {"lambda": 0.5, "trace": "true-online"}


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("td", {"n": 2, "lambda": 0.5}, "n: .*Keep one"),
        ("td", {"view": "forward"}, "view: .*only with `lambda`"),
        ("sarsa", {"n": 3, "trace": "replacing"}, "trace: .*only with `lambda`"),
        ("td", {"lambda": 0.5, "view": "forward", "trace": "replacing"}, "trace: .*keeps no traces"),
        ("td", {"lambda": 1.5}, "lambda: .*from 0 to 1"),
        ("td", {"lamda": 0.5}, 'Did you mean "lambda"'),
        ("td", {"correction": "target"}, "correction: .*nothing to correct"),
        ("td", {"target": "greedy"}, "target: .*needs action values"),
        ("td", TRUE_ONLINE | {"target": "uniform"}, "trace: .*no correction"),
        ("td", TRUE_ONLINE | {"features": "network"}, "trace: .*linear features only"),
        ("td", {"lambda": 0.5, "trace": "replacing", "features": "fourier"}, "trace: .*0 or 1"),
        ("td", {"features": "raw"}, "features.kind: .*vectors"),
        ("td", {"features": {"kind": "tiles", "tiles": [2, 2]}}, "features.tiles: .*a state has 1"),
        ("td", {"features": {"kind": "tiles", "tiles": 10**9}}, "features: .*limit"),
        ("td", {"features": {"kind": "matrix", "path": "matrix"}, "initial": 1}, "initial: .*List the 3 weights"),
        ("td", {"features": "one-hot", "initial": [1, 2]}, "initial: .*there are 5"),
        ("expected-sarsa", {"target": "greedy", "correction": "target"}, "correction: .*n above 1"),
        ("q-learning", {"n": 3}, "n: .*tree-backup"),
        ("q-learning", {"target": "uniform"}, "target: .*expected-sarsa"),
        ("q-learning", {"epsilon": 0.1}, "epsilon: .*as it watches"),
        ("mc", {"weighting": "ordinary"}, "weighting: .*nothing to weigh"),
        ("lstd", {"alpha": 0.1}, "alpha: .*no step size"),
        ("lstd", {"features": "network"}, "features: .*linear"),
        ("tdc", {"features": "network"}, "features: .*linear"),
        ("double-q", {"features": "network"}, "features: .*linear"),
        ("fitted-q", {"features": "tiles"}, "features: .*table"),
    ],
)
def test_a_senseless_combination_is_refused_with_the_reason(kind, keys, message):
    with pytest.raises(BadKey, match=message):
        make({"kind": kind} | keys, acts=False)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "sarsa"}, "features: .*no table"),
        ({"kind": "td", "features": "one-hot"}, "features.kind: .*discrete"),
        ({"kind": "mc", "features": "tiles", "visits": "first"}, "visits: .*every"),
        ({"kind": "mc", "features": "tiles", "target": "uniform"}, "weighting: .*per-decision"),
    ],
)
def test_what_needs_discrete_states_is_refused_for_vectors(keys, message):
    with pytest.raises(BadKey, match=message):
        make(keys, VECTORS)


def test_differential_q_refuses_rewards_that_were_discounted():
    with pytest.raises(BadKey, match=r"gamma: .*Set it to 1"):
        make({"kind": "differential-q"}, Space(actions=["a"], states=1, timed_rewards=True))


def named(predicate):
    return {name for name, keys in EXAMPLES.items() if predicate(*make(keys))}


def test_every_example_is_compiled():
    assert named(lambda learner, _: is_compiled(learner)) == set(EXAMPLES)


def test_only_rules_that_divide_by_probabilities_ask_for_them():
    asking = {"td-n-off-policy", "tdc", "mc-control-weighted", "sarsa-off-policy", "retrace"}
    assert named(lambda _, setup: setup.needs_probabilities) == asking
    assert not make({"kind": "expected-sarsa", "target": "uniform"})[1].needs_probabilities


def test_learners_say_whose_values_they_learn():
    on_policy = {"mc", "mc-network", "td", "td-true-online", "lstd", "mc-control-glie", "sarsa", "sarsa-tiles"}
    assert named(lambda learner, _: learner.on_policy) == on_policy
    assert named(lambda learner, _: learner.target is not None) == {"td-n-off-policy", "tdc"}


def test_learners_that_go_beyond_arithmetic_say_so():
    assert named(lambda learner, _: not is_exact(learner)) == {"mc-network", "td-true-online", "lstd", "q-learning"}
    learner, setup = make({"kind": "sarsa"})
    assert not is_exact(setup.policy("policy", "softmax", learner.values))
