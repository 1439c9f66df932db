"""Values, and not only policies, are within the reported bound of a reference that shares no code with planning."""

from itertools import product

import numpy as np
import pytest

from learners.errors import BadInput
from learners.model import Model, Outcomes
from learners.planning import plan, uniform_policy
from learners.space import Space, numbered
from sim.environments.grid import grid
from sim.environments.textbook import random_walk

METHODS = ("auto", "value-iteration", "policy-iteration", "modified-policy-iteration")


def tangle(rng, states=4, actions=2):
    """Return P and R of a model rich in loops, free and costly. The last state is the end; only reaching it can pay."""
    chances = np.zeros((states + 1, actions, states + 1))
    for state, action in product(range(states), range(actions)):
        for share in [[1], [0.5, 0.5], [0.875, 0.125]][rng.integers(3)]:
            chances[state, action, rng.integers(states + 1)] += share
    rewards = -rng.choice([0.0, 0, 1, 2], (states + 1, actions, 1)).repeat(states + 1, axis=2)
    rewards[..., -1] = rng.integers(-3, 4, (states + 1, actions))
    return chances, rewards


def total_reward(chances, rewards, policy, gamma):
    """Sum 2⁴⁰ steps by doubling. A sum that is still falling by then is −∞."""
    step, total = gamma * np.einsum("sa,sat->st", policy, chances), (policy * (chances * rewards).sum(2)).sum(1)
    for _ in range(40):
        step, total = step @ step, total + step @ total
    return np.where(total < -1e7, -np.inf, total)


def check_against_every_policy(seed, gamma):
    chances, rewards = tangle(np.random.default_rng(seed))
    policies = (np.eye(2)[[*choice, 0]] for choice in product(range(2), repeat=4))
    best = np.max([total_reward(chances, rewards, policy, gamma) for policy in policies], axis=0)
    model = Model.from_dense(chances, rewards, terminal=[4])
    for method in METHODS:
        if best[0] == -np.inf:
            with pytest.raises(BadInput, match="never ends"):
                plan(model, gamma, method=method)
            continue
        solved = plan(model, gamma, method=method, tolerance=1e-2, initial=seed % 3 * 10 - 10)
        assert solved.values == pytest.approx(best, abs=solved.error_bound + 1e-11), (seed, method)
        assert solved.error_bound <= 1e-2
    if best[0] > -np.inf:
        earned = total_reward(chances, rewards, plan(model, gamma).policy, gamma)
        assert earned == pytest.approx(best, abs=1e-9), seed


@pytest.mark.parametrize(("gamma", "models"), [(0.9, 10), (1, 60)])
def test_small_models_agree_with_the_best_of_all_policies(gamma, models):
    for seed in range(models):
        check_against_every_policy(seed, gamma)


@pytest.mark.parametrize("ending", [0, 0.02])
@pytest.mark.parametrize("method", ["auto", "policy-iteration", "modified-policy-iteration"])
def test_a_large_random_model_agrees_with_plain_value_iteration(method, ending):
    rng, shape = np.random.default_rng(0), (1200, 3, 4)
    after, chance, reward = rng.integers(1200, size=shape), rng.dirichlet(np.ones(4), shape[:2]), rng.normal(size=shape)
    ends = rng.random(shape) < ending
    truth = np.zeros(1200)
    for _ in range(350):
        truth = (chance * (reward + 0.9 * ~ends * truth[after])).sum(2).max(1)
    outcomes = Outcomes(*np.indices(shape)[:2], after, chance, reward, ends)
    model = Model.from_outcomes(Space(actions=numbered(3), states=1200), outcomes, 0)
    for tolerance in (1e-1, 1e-8):
        solved = plan(model, 0.9, method=method, tolerance=tolerance)
        assert abs(solved.values - truth).max() <= solved.error_bound <= tolerance


def test_a_long_walk_that_sweeps_cannot_finish_is_still_solved():
    solved = plan(random_walk(3001), 1)
    assert abs(solved.values - np.arange(1, 3002) / 3002).max() <= solved.error_bound <= 1e-6


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_a_large_grid_is_worth_its_distances(gamma):
    model = grid("S" + "." * 39 + "\n" + ("." * 40 + "\n") * 38 + "." * 39 + "G")
    steps = (78 - np.indices((40, 40)).sum(0)).ravel()
    solved = plan(model, gamma)
    truth = -steps if gamma == 1 else -(1 - gamma**steps) / (1 - gamma)
    assert abs(solved.values - truth).max() <= solved.error_bound <= 1e-6


def test_a_goal_that_absorbs_without_ending_keeps_paying():
    states = np.arange(2000)
    outcomes = Outcomes(states, 0, (states + 1).clip(max=1999), 1, states == 1999, False)
    solved = plan(Model.from_outcomes(Space(actions=["on"], states=2000), outcomes, 0), 0.999)
    assert abs(solved.values - 0.999 ** (1999 - states) / (1 - 0.999)).max() <= solved.error_bound <= 1e-6


def test_epsilon_greedy_improvement_never_lowers_a_soft_policys_values():
    model = grid("S..#\n.C..\n...G", slip=0.2)
    policy, before = uniform_policy(model), -np.inf
    for _ in range(4):
        solved = plan(model, 0.95, policy)
        assert (solved.values >= before - 1e-9).all()
        policy, before = 0.05 + 0.8 * np.eye(4)[solved.action_values.argmax(axis=1)], solved.values
    assert solved.start_value > plan(model, 0.95, uniform_policy(model)).start_value + 1
