"""Methods that theory says are the same."""

import numpy as np
import pytest
from attrs import evolve
from numpy.testing import assert_allclose, assert_array_equal

from learners.step import Situation
from tests.learners.catalogue import EXAMPLES
from tests.learners.streams import ACTIONS, BEHAVIOUR, GAMMA, SPACE, STATES, generated, learn, make, table

EPISODES, TERMINATED = generated(4), generated(5, truncates=False)
FORWARD = {"view": "forward"}


def learned(kind, keys, episodes=EPISODES):
    return table(learn({"kind": kind, "initial": 0.7} | keys, episodes))


@pytest.mark.parametrize("kind", ["td", "sarsa", "expected-sarsa", "q-learning"])
@pytest.mark.parametrize("trace", ["accumulating", "replacing", "true-online"])
def test_lambda_of_zero_is_the_one_step_rule_bit_for_bit(kind, trace):
    assert_array_equal(learned(kind, {"lambda": 0, "trace": trace}), learned(kind, {}))


@pytest.mark.parametrize("kind", ["td", "sarsa", "expected-sarsa"])
def test_n_of_one_is_the_one_step_rule(kind):
    assert_array_equal(learned(kind, {"n": 1}), learned(kind, {}))


@pytest.mark.parametrize("kind", ["tree-backup", "retrace"])
def test_one_step_backup_of_a_greedy_target_is_q_learning(kind):
    assert_allclose(learned(kind, {"n": 1}), learned("q-learning", {}))


@pytest.mark.parametrize(("kind", "whole"), [("td", "mc"), ("sarsa", "mc-control")])
@pytest.mark.parametrize("horizon", [{"n": 10**9}, {"lambda": 1} | FORWARD])
def test_an_endless_horizon_is_every_visit_monte_carlo(kind, whole, horizon):
    assert_allclose(learned(kind, horizon, TERMINATED), learned(whole, {"visits": "every"}, TERMINATED))


ONE_HOT = {name: keys for name, keys in EXAMPLES.items() if "features" not in keys and name != "fitted-q"}


@pytest.mark.parametrize("keys", ONE_HOT.values(), ids=ONE_HOT)
def test_one_hot_features_are_the_table(keys):
    keys = keys | {"initial": 0.7}
    assert_array_equal(table(learn(keys | {"features": "one-hot"}, EPISODES)), table(learn(keys, EPISODES)))


@pytest.mark.parametrize(
    ("kind", "keys"),
    [(kind, {"target": "target"}) for kind in ("td", "sarsa", "expected-sarsa", "tree-backup", "retrace")]
    + [(kind, {}) for kind in ("td", "sarsa", "expected-sarsa", "q-learning")],
)
def test_with_values_held_still_both_views_make_the_same_change(kind, keys):
    start = np.random.default_rng(0).normal(size=STATES * (1 if kind == "td" else ACTIONS))
    keys = {"kind": kind, "alpha": 1e-8, "lambda": 0.8} | keys
    backward, forward = (table(learn(keys | view, EPISODES, start=start)).ravel() - start for view in ({}, FORWARD))
    assert abs(forward).max() > 1e-8
    assert_allclose(backward, forward, atol=1e-13)


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        (kind, horizon)
        for kind in ("td", "sarsa")
        for horizon in ({}, {"n": 3}, {"lambda": 0.7}, {"lambda": 0.7} | FORWARD)
    ]
    + [(kind, {"alpha": alpha}) for kind in ("mc", "mc-control") for alpha in (0.2, "1/n")],
)
def test_a_target_equal_to_the_behaviour_is_the_on_policy_rule(kind, keys):
    episodes = EPISODES if kind in ("td", "mc") else TERMINATED
    assert_allclose(learned(kind, keys | {"target": "behaviour"}, episodes), learned(kind, keys, episodes))


def test_linear_td_approaches_the_fixed_point_of_lstd():
    keys = {"features": {"kind": "matrix", "path": "matrix"}}
    episodes = [[evolve(move, reward=move.reward + move.state - 2) for move in episode] for episode in EPISODES]
    fixed_point = table(learn({"kind": "lstd"} | keys, episodes))
    falling = {"kind": "td", "alpha": {"kind": "harmonic", "start": 0.2, "scale": 60, "by": "episodes"}} | keys
    early, late = (abs(table(learn(falling, episodes * passes)) - fixed_point).max() for passes in (2, 200))
    assert late < early / 10
    assert late < 0.01 * abs(fixed_point).max()


@pytest.mark.parametrize("seed", range(5))
def test_epsilon_greedy_improvement_never_lowers_a_soft_policys_value(seed):
    rng, legal = np.random.default_rng(seed), SPACE.legal()
    moves, rewards = rng.dirichlet(np.ones(STATES), (STATES, ACTIONS)), rng.normal(size=(STATES, ACTIONS))

    def exact(policy):
        chain = np.einsum("sa,san->sn", policy, moves)
        return np.linalg.solve(np.eye(STATES) - GAMMA * chain, (policy * rewards).sum(axis=1))

    soft = 0.2 * legal / legal.sum(axis=1, keepdims=True) + 0.8 * BEHAVIOUR
    learner, setup = make({"kind": "sarsa"})
    learner.values.restore(rewards + GAMMA * moves @ exact(soft))
    policy = setup.policy("policy", {"kind": "epsilon-greedy", "epsilon": 0.2}, learner.values)
    situations = (Situation(state, np.where(legal[state], 0, -np.inf), 0, 0.0) for state in range(STATES))
    improved = np.array([policy.weigh(learner.values, situation).copy() for situation in situations])
    assert (exact(improved) > exact(soft)).all()
