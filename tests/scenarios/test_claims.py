"""What each learning scenario says that it shows, and the textbook's figures."""

import numpy as np
import polars as pl
import pytest

import sim
from sim.environments.grid_drawing import greedy_path

N, ALPHA, LAMBDA = (f"learners.td.{key}" for key in ("n", "alpha", "lambda"))


def run(name, changes=()):
    return sim.run(sim.Scenario.load(name, dict(changes)))


def by_name(finished):
    return {result.name: result for result in finished.results}


def values(finished, learner):
    """Return a learner's final values, a row for each seed."""
    return np.array([finished.array(learner, stream.seed) for stream in finished.streams if learner in stream.learners])


def least_errors(finished, key):
    """Return, for each value of a swept key, the mean error over all episodes at the best α."""
    means = finished.measures.group_by(key, ALPHA).agg(pl.col("error").mean())
    return dict(means.group_by(key).agg(pl.col("error").min()).iter_rows())


def test_returns_on_the_cliff_are_the_textbooks():
    expected_sarsa = {"kind": "expected-sarsa", "alpha": 0.5, "epsilon": 0.1}
    results = by_name(run("cliff-walking", {"seeds": 450, "learners.expected": expected_sarsa}))
    for name, mean, deviation in [("sarsa", -27.0, 6.4), ("q-learning", -49.9, 7.2), ("expected", -20.9, 2.0)]:
        assert results[name].recent_return.value == pytest.approx(mean, abs=4 * deviation / 450**0.5)


def test_td_beats_monte_carlo_on_the_random_walk():
    finished = run("random-walk")
    truth = np.arange(1, 6) / 6
    td, mc = (np.sqrt(((values(finished, name) - truth) ** 2).mean(axis=1)).mean() for name in ("td", "mc"))
    assert td < 0.045 < 0.07 < mc


@pytest.mark.parametrize(("n", "alpha", "error"), [(1, 0.8, 0.345), (2, 0.6, 0.277), (4, 0.4, 0.264), (32, 0.1, 0.365)])
def test_errors_on_the_19_state_walk_are_the_textbooks(n, alpha, error):
    errors = run("n-step-walk", {"seeds": 1000, N: n, ALPHA: alpha}).measures["error"]
    assert errors.mean() == pytest.approx(error, abs=0.01)


def test_a_middling_n_learns_fastest():
    errors = least_errors(run("n-step-walk"), N)
    assert errors[4] < min(errors[1], errors[32]) - 0.05


@pytest.mark.parametrize("changes", [{}, {"learners.td.view": "backward", "learners.td.trace": "true-online"}])
def test_a_middling_lambda_learns_fastest(changes):
    errors = least_errors(run("lambda-walk", changes), LAMBDA)
    assert errors[0.8] < min(errors[0], errors[0.99]) - 0.05


def test_greedy_keeps_the_first_door_that_pays():
    finished = run("two-doors")
    greedy, exploring = (values(finished, name)[:, 0] for name in ("greedy", "epsilon-greedy"))
    assert (greedy.min(axis=1) == 0).all()
    assert (greedy[:, 0] > 0).mean() == pytest.approx(0.4 / (0.4 + 0.8), abs=0.1)
    assert (exploring[:, 1] > exploring[:, 0]).all()


def test_glie_closes_in_on_the_best_blackjack():
    best = sim.solve("blackjack").start_value
    early, late = by_name(run("blackjack", {"episodes": 20_000})), by_name(run("blackjack"))
    assert best == pytest.approx(-0.0466, abs=1e-4)
    assert early["averages"].greedy_value.value < best - 0.02
    assert best - 0.01 < late["averages"].greedy_value.value < late["robbins-monro"].greedy_value.value
    assert late["robbins-monro"].greedy_value.value > best - 0.004


def test_sarsa_crosses_the_windy_gridworld_in_15_steps():
    finished = run("windy-gridworld")
    paths = [greedy_path(finished.results[0].model, finished.array(seed=seed)) for seed in range(20)]
    assert sum(len(path.actions) == 15 and not path.loops for path in paths) >= 17


def test_one_reward_changes_one_value_or_the_whole_path():
    finished = sim.run("one-path", log="parquet")
    path = set(finished.steps.select("state", "action").iter_rows())
    changed = finished.values.filter(pl.col("value") != 0)
    assert len(path) > 10
    assert len(changed.filter(learner="sarsa")) == 1
    assert set(changed.filter(learner="sarsa-lambda").select("state", "action").iter_rows()) == path


def test_q_learning_is_drawn_to_losing_bets_and_double_q_is_not():
    episodes = run("maximisation-bias", {"seeds": 200}).episodes.filter(pl.col("episode").is_between(20, 60))
    went_left = dict(episodes.group_by("actor").agg((pl.col("steps") == 2).mean()).iter_rows())
    assert went_left["q-learning"] > 0.7
    assert went_left["double-q"] < 0.4


def test_off_policy_monte_carlo_varies_more_than_td():
    finished = run("off-policy-variance")
    ordinary, weighted, td = (values(finished, name) for name in ("ordinary", "weighted", "td"))
    gamblers_ruin = (1 - 0.25 ** np.arange(1, 10)) / (1 - 0.25**10)
    assert ordinary.var(axis=0).sum() > 10 * weighted.var(axis=0).sum() > 30 * td.var(axis=0).sum()
    assert td.mean(axis=0) == pytest.approx(gamblers_ruin, abs=0.05)


def test_one_behaviour_teaches_many_targets():
    def exact(right):
        moves = right * np.eye(5, k=1) + (1 - right) * np.eye(5, k=-1)
        return np.linalg.solve(np.eye(5) - 0.9 * moves, [0, 0, 0, 0, right])

    finished = run("many-targets")
    assert values(finished, "as-it-walks").mean(axis=0) == pytest.approx(exact(0.5), abs=0.02)
    assert values(finished, "lean-left").mean(axis=0) == pytest.approx(exact(0.2), abs=0.02)
    assert values(finished, "lean-right").mean(axis=0) @ [0.2, 0.8] == pytest.approx(exact(0.8))
    assert values(finished, "best").mean(axis=0).max(axis=1) == pytest.approx(exact(1))


def test_monte_carlo_fits_the_long_walk_closer_than_td():
    finished = run("thousand-state-walk")
    errors = {name: result.error.value for name, result in by_name(finished).items() if result.error}
    assert errors["fourier"] < errors["mc"] < 0.6 * errors["td"]
    assert values(finished, "td") == pytest.approx(values(finished, "lstd"), abs=0.03)


def test_the_car_learns_to_climb_the_mountain():
    episodes = run("mountain-car").episodes
    assert episodes.filter(episode=0)["steps"].mean() > 500
    assert episodes.filter(pl.col("episode") >= 400)["steps"].mean() < 115


def test_td_diverges_on_bairds_counterexample_and_tdc_does_not():
    shorter, longer = run("baird"), run("baird", {"steps": 10_000})
    assert values(longer, "td").min() > 10 * values(shorter, "td").max() > 10_000
    assert abs(values(longer, "tdc")).max() < abs(values(shorter, "tdc")).max() < 2


def test_linear_values_have_one_optimum_and_a_network_several():
    finished = run("local-optima")
    # The valley is symmetric, so the best straight fit is flat, at its mean.
    assert values(finished, "linear-from-above") == pytest.approx(0.6, abs=0.03)
    assert values(finished, "linear-from-below") == pytest.approx(0.6, abs=0.03)
    tilts = values(finished, "network") @ np.array([1, *[0] * 8, -1])
    assert tilts.min() < -0.4
    assert tilts.max() > 0.4
