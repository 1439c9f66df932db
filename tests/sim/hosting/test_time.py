import math
import os
import subprocess
import sys

import pytest

import sim
from learners.errors import Failure
from tests.sim.hosting.models import Q, run, scenario, wander


@pytest.mark.parametrize(("duration", "target"), [(2.5, 8.684335), (0, 11)])
def test_the_next_value_is_discounted_by_elapsed_time(duration, target):
    def model(env, agent, rng):
        agent.decide("first")
        agent.reward(1)
        yield env.timeout(duration)
        agent.decide("second")

    updates = run(model, steps=1, learners={"q": Q | {"initial": 10}}).updates
    assert updates["target"].to_list() == pytest.approx([target])


@pytest.mark.parametrize(("gamma", "reward"), [(math.exp(-0.1), 3.534826), (1, 4), (0, 0)])
def test_reward_rates_are_integrated_exactly(gamma, reward):
    def model(env, agent, rng):
        agent.decide(0)
        for rate in (1, 3):
            agent.reward_rate(rate)
            yield env.timeout(1)
        agent.end()

    done = run(model, episodes=1, gamma=gamma)
    assert done.steps.select("reward", "undiscounted", "duration").row(0) == pytest.approx((reward, 4, 2))
    assert done.episodes.select("return", "terminated").rows() == [(4, True)]


@pytest.mark.parametrize(("is_paid_first", "rewards"), [(True, [0.9**10, 0]), (False, [0, 1])])
def test_a_reward_at_the_moment_of_a_decision_is_credited_once(is_paid_first, rewards):
    def pay(env, agent):
        yield env.timeout(10)
        if not is_paid_first:
            yield env.timeout(0)
        agent.reward(1)

    def decide(env, agent):
        while True:
            agent.decide(env.now)
            yield env.timeout(10)

    def model(env, agent, rng):
        env.process(pay(env, agent))
        env.process(decide(env, agent))

    steps = run(model, until=20).steps  # The decision due exactly at `until` completes the second step.
    assert steps["time"].to_list() == [0, 10]
    assert steps["reward"].to_list() == pytest.approx(rewards)


@pytest.mark.parametrize(("first", "value"), [(1, 0.081), (2, 0.0729)])
def test_traces_fade_by_elapsed_time(first, value):
    def model(env, agent, rng):
        for state, duration in zip("ABC", (first, 1, 1), strict=True):
            agent.decide(state)
            agent.reward(state == "C")
            yield env.timeout(duration)

    learned = run(model, episodes=1, learners={"td": {"kind": "td", "alpha": 0.1, "lambda": 1}})
    assert learned.array() == pytest.approx([value, 0.09, 0.1])


def test_neither_exploration_nor_a_name_moves_the_models_chance():
    one, other = (run(wander, steps=50, learners={n: Q | {"epsilon": e}}).steps for n, e in (("x", 0.1), ("y", 1.0)))
    assert one["time"].equals(other["time"])
    assert not one["action"].equals(other["action"])


def test_the_hash_seed_changes_nothing():
    script = """
from tests.sim.hosting.models import run
def model(env, agent, rng):
    while True:
        agent.reward(agent.decide(frozenset("wxyz"[: int(env.now) % 5]), legal={"a", "b"}) == "a")
        yield env.timeout(rng.stream("gaps").exponential())
print(run(model, steps=50).digest)
"""
    digests = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(digests) == 1


def ticks(env, agent, rng):
    while True:
        agent.decide(0)
        agent.reward(env.now)
        yield env.timeout(1)


def test_the_warm_up_is_neither_logged_nor_learned_from():
    done = run(ticks, until=8, warm_up=5)
    assert done.steps["reward"].to_list() == [5, 6, 7]
    assert len(done.updates) == 3


def test_a_continuing_model_is_not_cut_by_the_default_time_limit():
    done = run(ticks, steps=40_000)
    assert (done.step_count, done.steps["step"].max(), len(done.episodes)) == (40_000, 39_999, 0)


def test_a_time_limit_truncates_and_starts_the_model_again():
    steps = run(ticks, episodes=2, max_steps=2).steps
    assert steps.select("time", "reward", "truncated").rows() == [(0, 0, 0), (1, 1, 1), (2, 0, 0), (3, 1, 1)]


def test_a_budget_of_episodes_ends_though_the_model_never_does():
    assert run(ticks, episodes=1).step_count == 10_000


def test_a_process_of_the_trial_sees_the_model_at_its_own_times():
    class Sampler:
        def process(self, clock, learners):
            self.seen = []
            while True:
                yield clock.timeout(2.5)
                self.seen.append(int(learners["q"].values.visits.sum()))

    sim.run(scenario(ticks, until=9), observers=[sampler := Sampler()])
    assert sampler.seen == [2, 4, 7]


@pytest.mark.parametrize(("delay", "decides", "budget"), [(1, False, "steps"), (0, True, "until")])
def test_a_model_that_gets_nowhere_is_stopped(monkeypatch, delay, decides, budget):
    monkeypatch.setattr("sim.hosting.clock._PATIENCE", 20_000)

    def model(env, agent, rng):
        while True:
            decides and agent.decide(0)
            yield env.timeout(delay)

    with pytest.raises(Failure, match="no nearer"):
        run(model, **{budget: 5})
