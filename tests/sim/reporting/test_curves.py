import numpy as np
import polars as pl
import pytest

import sim
from sim.reporting.curves import Bins, Rows, mean_curve
from sim.runs.launch import TrialWarning
from tests.sim.reporting.pages import lines, words
from tests.sim.studies import SARSA, Q, cliff


def test_a_band_is_students_interval_over_trials():
    curve = mean_curve((np.zeros(1), np.array([mean])) for mean in (1.0, 2.0, 3.0))
    assert (curve.mean[0], curve.half_width[0]) == pytest.approx((2, 2.484), abs=1e-3)


def test_bins_do_not_depend_on_how_rows_are_cut_into_blocks():
    rows = np.arange(10)
    blocks = [Rows(part, 2.0 * part) for part in (rows[:3], rows[3:])]
    assert np.array(Bins(5, 2).gather(blocks)).tolist() == [[2, 7], [4, 14]]


def test_the_learning_curve_is_the_mean_of_the_logged_returns():
    run = sim.run(cliff(seeds=3, episodes=200))
    expected = run.episodes.group_by(pl.col("episode") // 5).agg(pl.col("return").mean()).sort("episode")["return"]
    figure = run.figures()["returns"]
    assert lines(figure)["q"][:, 1] == pytest.approx(expected.to_numpy())
    assert "Each point averages 5 episodes" in words(figure)


def test_the_cliffs_first_episodes_do_not_flatten_the_rest():
    figure = sim.run("cliff-walking", jobs=1).figures()["returns"]
    low, high = figure.axes[0].get_ylim()
    curves = lines(figure)
    assert curves["sarsa"][0, 1] < -130 < low < -60 < -25 < high < 0
    assert curves["sarsa"][-20:, 1].mean() > curves["q-learning"][-20:, 1].mean() + 15
    assert "beyond the axis" in words(figure)


def test_with_a_budget_of_steps_the_curve_ends_where_the_shortest_trial_does():
    run = sim.run(cliff(seeds=4, steps=2_000))
    counts = [stream.episodes for stream in run.streams]
    figures = run.figures()
    assert lines(figures["returns"])["q"][-1, 0] <= min(counts) < max(counts)
    assert lines(figures["pace"])["q"][-1].tolist() == [2_000, np.mean(counts)]


def test_greedy_evaluation_is_drawn_apart_from_training():
    keys = {"seeds": 3, "episodes": 200, "max_steps": 200, "evaluation": {"episodes": 1, "every": 50}}
    figures = sim.run(cliff(learners={"q": Q, "sarsa": SARSA}, **keys)).figures()
    assert lines(figures["greedy-returns"])["q"][-1].tolist() == [200, -13]
    assert lines(figures["returns"])["q"][-10:, 1].mean() < -20
    assert "sarsa − q" in words(figures["evaluation"])


def test_a_continuing_run_shows_reward_per_unit_of_time():
    endless = {"kind": "grid", "map": "S.", "step_reward": -3.0}
    figures = sim.run(cliff(environment=endless, gamma=0.5, steps=1_001), log="parquet").figures()
    assert lines(figures["reward-rates"])["q"][:, 1] == pytest.approx(-3)


def test_a_sweep_has_a_line_for_each_other_value_against_alpha():
    sweep = {"learners.q.alpha": [0.1, 0.3, 0.5, 0.9], "learners.q.epsilon": [0.0, 0.1, 0.2]}
    run = sim.run(cliff(seeds=2, sweep=sweep))
    drawn = lines(run.figures()["sweep-return"])
    means = run.episodes.filter(pl.col("learners.q.epsilon") == 0.1).group_by("learners.q.alpha").agg(pl.mean("return"))
    assert list(drawn) == ["ε = 0.0", "ε = 0.1", "ε = 0.2"]
    assert drawn["ε = 0.1"] == pytest.approx(means.sort("learners.q.alpha").to_numpy())


def test_a_learner_that_the_sweep_does_not_touch_is_drawn_once():
    run = sim.run(cliff(learners={"q": Q, "sarsa": SARSA}, sweep={"learners.q.alpha": [0.1, 0.5]}))
    assert list(lines(run.figures()["returns"])) == ["q, α = 0.1", "q, α = 0.5", "sarsa"]


def test_diverged_trials_are_counted_wherever_they_are_missing_from_a_mean(tmp_path):
    with pytest.warns(TrialWarning):
        run = sim.run(cliff(seeds=3, sweep={"learners.q.initial": [0.0, -1.7e308], "learners.q.alpha": [0.5, 3.0]}))
    lost = [result for result in run.results if result.diverged]
    figures = run.figures()
    assert lost
    for result in lost:
        assert f"α = {result.swept['learners.q.alpha']} ({result.diverged} of 3 diverged)" in words(figures["returns"])
    crosses = [line for line in figures["sweep-return"].axes[0].lines if line.get_marker() == "x"]
    assert sum(len(line.get_xdata()) for line in crosses) == len(lost)
    assert f"Diverged or failed: {len(run.problems)}." in sim.report(run, tmp_path).read_text("utf-8")
