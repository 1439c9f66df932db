"""Feature maps, the network, and both from users' files."""

from itertools import pairwise

import numpy as np
import pytest
from attrs import evolve
from numpy.testing import assert_allclose, assert_array_equal

from learners.approximation.nonlinear import Network
from learners.errors import BadKey
from learners.machine import grow, is_compiled
from learners.space import Space
from tests.learners.streams import PLAIN, Move, Shelf, chain, feed, learn, make, table, updates

LINE = Space(actions=["a", "b"], low=(0.0,), high=(1.0,))
PLANE = Space(actions=["a", "b"], low=(0.0, -2.0), high=(1.0, 2.0))
WALK = [[Move((0.1, 1.0), 0, 1, (0.7, -1.0)), Move((0.7, -1.0), 1, 2, (0.5, 0.5), terminated=True)]] * 3


def encoder(features, space):
    features = make({"kind": "td", "features": features}, space)[0].values.features

    def encode(state):
        indices, amounts = np.zeros(features.active, int), np.zeros(features.active)
        features.encode(state, indices, amounts)
        assert 0 <= indices.min() <= indices.max() < features.size
        return np.bincount(indices, amounts, features.size)

    return encode


@pytest.mark.parametrize("place", [0.0, 0.3, 1.0])
def test_eight_tilings_give_eight_features_even_at_the_edges(place):
    assert sorted(encoder({"kind": "tiles", "tilings": 8}, LINE)((place,)))[-9:] == [0] + [1] * 8


def test_shared_tiles_fall_off_with_distance():
    encode = encoder({"kind": "tiles", "tilings": 8, "tiles": 4}, LINE)
    assert [encode((0.01,)) @ encode((0.01 + slivers / 32,)) for slivers in range(10)] == [8, 7, 6, 5, 4, 3, 2, 1, 0, 0]


def test_tiles_tell_apart_every_sliver_of_the_plane():
    encode = encoder({"kind": "tiles", "tilings": 4, "tiles": [2, 3]}, PLANE)
    assert len({encode(((x + 0.5) / 8, (y + 0.5) / 3 - 2)).tobytes() for x in range(8) for y in range(12)}) == 96


def test_values_outside_the_bounds_are_clipped_and_counted():
    encode = encoder("tiles", LINE)
    assert_array_equal([encode((-3.0,)), encode((1e300,))], [encode((0.0,)), encode((1.0,))])
    episodes = [[Move((place,), next_state=(0.5,), terminated=True)] for place in (0.0, 1.0, 1.5)]
    assert learn({"kind": "td", "features": "tiles"}, episodes[:2], LINE).notes() == []
    assert "1 of 3 updates" in learn({"kind": "td", "features": "tiles"}, episodes, LINE).notes()[0]


@pytest.mark.parametrize("kind", ["tiles", "fourier", "aggregation", "network"])
def test_infinite_bounds_are_refused_with_the_key_to_set(kind):
    endless = evolve(LINE, high=(np.inf,))
    with pytest.raises(BadKey, match=r"features\.high: .*not all finite"):
        make({"kind": "td", "features": kind}, endless)
    make({"kind": "td", "features": {"kind": kind, "high": [5]}}, endless)


def test_aggregation_makes_equal_groups_of_discrete_states():
    encode = encoder({"kind": "aggregation", "groups": 10}, Space(actions=["a"], states=1000))
    assert_array_equal([encode(state).argmax() for state in range(1000)], np.arange(1000) // 100)


def test_fourier_features_are_cosines():
    expected = np.cos(np.pi * np.array([0, 0.75, 0.2, 0.95]))
    assert_allclose(encoder({"kind": "fourier", "order": 1}, PLANE)((0.2, 1.0)), expected)


def test_raw_features_are_the_state():
    assert_array_equal(encoder({"kind": "raw", "bias": True}, PLANE)((0.2, -7.0)), [0.2, -7, 1])


@pytest.mark.parametrize("features", ["tiles", "fourier", "aggregation", {"kind": "raw", "bias": True}])
def test_initial_is_the_value_of_every_state(features):
    values = make({"kind": "sarsa", "features": features, "initial": 3}, PLANE)[0].values
    assert_allclose(values.row((0.3, 0.4)), [3, 3])


@pytest.mark.parametrize(("kind", "features"), [("sarsa", "tiles"), ("sarsa", "network"), ("double-q", "fourier")])
def test_tabulated_weights_restore_the_same_function(kind, features):
    trained = learn({"kind": kind, "features": features}, WALK, PLANE)
    fresh = make({"kind": kind, "features": features}, PLANE, seed=1)[0].values
    fresh.restore(table(trained))
    assert trained.values.row((0.1, 1.0))[0] != 0
    assert_allclose(fresh.row((0.1, 1.0)), trained.values.row((0.1, 1.0)), atol=1e-15)


def test_a_policy_file_serves_as_a_target_for_vector_states():
    keys, library = {"kind": "td", "features": "raw", "target": "lopsided"}, Shelf(lopsided=[[0.25, 0.75]])
    assert_allclose(updates(learn(keys, WALK[:1], PLANE, library=library))["alpha"], [0.025, 0.075])


def test_one_hot_values_survive_the_discovery_of_new_states():
    keys, few = {"kind": "sarsa", "lambda": 0.5, "features": "one-hot", "initial": 2}, evolve(PLAIN, states=3)
    learner = learn(keys, [chain(1, 2)], few)
    grow(learner, make(keys, PLAIN)[0])
    straight = learn(keys, [chain(1, 2), chain(1, 2, 3, 4)], PLAIN)
    assert_array_equal(table(feed(learner, [chain(1, 2, 3, 4)], PLAIN)), table(straight))


@pytest.mark.parametrize("trace", ["accumulating", "replacing", "true-online"])
def test_deferred_traces_make_the_same_sums_over_a_long_episode(trace):
    rng = np.random.default_rng(0)
    places = [(x, 4 * y - 2) for x, y in rng.random((400, 2)).tolist()]
    moves = [
        Move(here, t % 2, rng.normal(), there, next_action=1 - t % 2)
        for t, (here, there) in enumerate(pairwise(places))
    ]
    keys = {"kind": "sarsa", "lambda": 0.8, "trace": trace, "features": "tiles", "initial": 1}
    deferred = learn(keys, [moves], PLANE)
    direct = feed(make(keys, evolve(PLANE, lanes=("only",)))[0], [moves], PLANE)
    assert type(deferred.traces) is not type(direct.traces)
    assert_allclose(table(deferred), table(direct), atol=1e-12)


def numerical_gradient(function, weights):
    return (
        np.array([function(weights + nudge) - function(weights - nudge) for nudge in 1e-6 * np.eye(len(weights))])
        / 2e-6
    )


@pytest.mark.parametrize("output", [0, 1])
def test_network_gradient_matches_finite_differences(output):
    network, inputs = Network(3, 2, hidden=4), np.array([0.3, -0.8, 0.5])
    weights = network.start(np.random.default_rng(0))
    network.gradient(weights, inputs, output, slopes := np.zeros_like(weights))
    assert_allclose(slopes, numerical_gradient(lambda w: network.value(w, inputs, output), weights), atol=1e-8)


@pytest.mark.parametrize("keys", [{"kind": "mc"}, {"kind": "td"}, {"kind": "td", "lambda": 0.5}])
def test_network_learns_by_its_gradient(keys):
    def value(weights, state):
        hidden = np.tanh(weights[:6].reshape(2, 3) @ [2 * state[0] - 1, state[1] / 2, 1])
        return weights[6:] @ [*hidden, 1]

    def gradient(weights, state):
        return numerical_gradient(lambda w: value(w, state), weights)

    w, (first, second) = np.linspace(-1, 1, 9), WALK[0]
    keys = keys | {"features": {"kind": "network", "hidden": 2}, "alpha": 0.1, "initial": w.tolist()}
    trace = gradient(w, first.state)
    w = w + 0.1 * (1 + 0.9 * (2 if keys["kind"] == "mc" else value(w, second.state)) - value(w, first.state)) * trace
    w = w + 0.1 * (2 - value(w, second.state)) * (0.9 * keys.get("lambda", 0) * trace + gradient(w, second.state))
    assert_allclose(learn(keys, WALK[:1], PLANE).values.weights, w, atol=1e-8)


PLUG_INS = """
import numpy as np
from learners import Differentiable, Features, compiled

def both(state):
    return [state[0], state[1]]

@compiled
def pair(state):
    return state[0], state[1]

@compiled
class Both(Features):
    def __init__(self, space, last: int = 1):
        self.size, self.active, self.last = 2, 2, last

    def encode(self, state, indices, amounts):
        indices[0], indices[1], amounts[0], amounts[1] = 0, self.last, state[0], state[1]

@compiled
class Plane(Differentiable):
    def start(self, generator):
        return np.zeros(2)

    def value(self, weights, inputs, output):
        return weights[0] * inputs[0] + weights[1] * inputs[1]

    def gradient(self, weights, inputs, output, slopes):
        slopes[0], slopes[1] = inputs[0], inputs[1]
"""


@pytest.fixture
def library(tmp_path):
    (tmp_path / "mine.py").write_text(PLUG_INS)
    return Shelf(tmp_path)


@pytest.mark.parametrize(
    "features", ["mine.py:both", "mine.py:pair", "mine.py:Both", {"kind": "mine.py:Plane", "inputs": "raw"}]
)
def test_a_users_features_learn_as_the_built_in_ones_do(features, library):
    learner = learn({"kind": "td", "alpha": 0.1, "features": features}, WALK, PLANE, library=library, compile=True)
    assert is_compiled(learner)
    assert_array_equal(
        updates(learner)["after"], updates(learn({"kind": "td", "features": "raw"}, WALK, PLANE))["after"]
    )


@pytest.mark.parametrize("last", [-1, 2])
def test_a_users_index_is_checked(last, library):
    with pytest.raises(ValueError, match="outside its `size`"):
        learn(
            {"kind": "td", "features": {"kind": "mine.py:Both", "last": last}},
            WALK,
            PLANE,
            library=library,
            compile=True,
        )
