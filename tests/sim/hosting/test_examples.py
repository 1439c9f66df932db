"""The bundled models, against answers worked out from their equations."""

import math
import runpy
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import simpy

import sim
from sim.scenario.bundle import FOLDER

ARRIVAL, SERVICE, ROOM, FARES = 1.0, 0.8, 8, (2, 8)


def queue_equations(admits):
    """Return the generator and reward rates of the queue that admits as told, by fare and length."""
    admitted = np.array(admits).T
    rates = np.diag(ARRIVAL * admitted.mean(axis=1)[:-1], 1) + np.diag([SERVICE] * ROOM, -1)
    return rates - np.diag(rates.sum(axis=1)), ARRIVAL * (admitted * FARES).mean(axis=1) - np.arange(ROOM + 1)


def discounted(admits):
    generator, rewards = queue_equations(admits)
    return np.linalg.solve(-math.log(0.9) * np.eye(ROOM + 1) - generator, rewards)[0]


def average(admits):
    generator, rewards = queue_equations(admits)
    balance = np.vstack([generator.T, np.ones(ROOM + 1)])
    return np.linalg.lstsq(balance, np.eye(ROOM + 2)[-1])[0] @ rewards


@pytest.fixture(scope="module")
def queue():
    return sim.run(sim.Scenario.load("queue", {"behaviours": {}}), jobs=1)


@pytest.mark.parametrize("worth", [discounted, average])
def test_the_queues_learned_policy_is_within_one_per_cent_of_the_optimum(queue, worth):
    agent = sim.load_policy(queue, learner=worth.__name__)
    admits = [[agent.decide((n, fare)) == "admit" for n in range(ROOM)] for fare in FARES]
    # A policy is scored as its decisions stand, whether or not they form thresholds.
    exact = worth([np.array([*row, False]) for row in admits])
    best = max(worth([np.arange(ROOM + 1) < limit for limit in pair]) for pair in product(range(ROOM + 1), repeat=2))
    assert 0.99 * best <= exact <= best + 1e-9


def test_the_measured_reward_rate_is_the_exact_one(queue):
    best = max(average([np.arange(ROOM + 1) < limit for limit in pair]) for pair in product(range(ROOM), repeat=2))
    assert queue.results[1].measures["reward_rate"].value == pytest.approx(best, rel=0.03)


@pytest.fixture(scope="module")
def shop():
    return sim.run(sim.Scenario.load("repair-shop", {"evaluation.until": 1_000}), jobs=1)


def test_the_repair_shops_rule_is_beaten_with_an_interval_above_zero(shop):
    learned, rule = ({key: mean.value for key, mean in result.measures.items()} for result in shop.results)
    assert 0 < learned["gain_over_first-come_low"] < learned["gain_over_first-come_high"]
    assert learned["gain_over_first-come"] == pytest.approx(learned["reward_rate"] - rule["reward_rate"])


def test_the_exported_policy_runs_the_users_own_environment(shop, tmp_path):
    model, totals = runpy.run_path(str(FOLDER / "models/repair_shop.py"))["model"], []
    for policy in (shop, sim.export(shop, "policy", tmp_path / "policy.csv")):
        env = simpy.Environment()
        env.process(model(env, agent := sim.load_policy(policy, env), sim.Streams(1)))
        env.run(until=10_000)
        totals.append(agent.total_reward / env.now)
    assert totals[0] == totals[1] == pytest.approx(shop.results[0].measures["reward_rate"].value, rel=0.15)


def test_an_unseen_state_falls_back_and_nothing_heavy_is_imported(shop, tmp_path):
    script = f"""
import sys, sim
file = {str(sim.export(shop, "policy", tmp_path / "policy.csv"))!r}
by_chance = sim.load_policy(file)
assert {{by_chance.decide("new", legal=["saw", "mill"]) for _ in range(50)}} == {{"saw", "mill"}}
assert sim.load_policy(file, fallback=lambda state, legal: legal[-1]).decide("new", ["saw", "mill"]) == "mill"
assert not {{"numba", "numpy", "polars"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
