import numpy as np
import polars as pl
import pytest

import sim
from learners.space import Space, numbered
from sim.environments.grid import MOVES
from sim.reporting.layouts import familiar
from sim.reporting.page import document_of
from sim.reporting.sheets import Sheet
from tests.sim.reporting.pages import lines, words


def figures_of(folder):
    return {chart.name: chart.figure for chart in document_of(folder).charts}


def bundled(name, **changes):
    return sim.run(sim.Scenario.load(name, changes), log="parquet", jobs=1)


def test_a_solved_grid_shows_its_values_in_place(tmp_path):
    sim.solve("gridworld", out=tmp_path / "solved")
    figures = figures_of(tmp_path / "solved")
    top_row = figures["values"].axes[0].images[-1].get_array()[0]
    assert top_row[1:].tolist() == pytest.approx([-14, -20, -22], abs=1e-5)
    assert figures["residuals"].axes[0].get_yscale() == "log"


def test_the_blackjack_table_has_the_textbooks_strategy(tmp_path):
    sim.solve({"environment": "blackjack", "gamma": 1.0}, out=tmp_path / "solved")
    no_ace = figures_of(tmp_path / "solved")["values"].axes[1]
    hits_on_12 = [text.get_position()[0] + 1 for text in no_ace.texts if text.get_position()[1] == 0]
    assert hits_on_12 == [1, 2, 3, 7, 8, 9, 10]


def test_a_chain_is_drawn_against_its_true_values():
    figures = bundled("random-walk", seeds=3).figures()
    (truth,) = (line for line in figures["values"].axes[0].lines if line.get_linestyle() == "--")
    assert truth.get_ydata() == pytest.approx(np.arange(1, 6) / 6, abs=1e-6)
    assert next(iter(figures)) == "errors"


def test_one_path_shows_one_cell_for_sarsa_and_all_for_a_trace():
    run = bundled("one-path")
    shaded = [axes.images[-1].get_array().count() for axes in run.figures()["trace"].axes[:2]]
    assert shaded == [1, run.steps["state"].n_unique()]


def test_first_choices_are_the_share_of_the_logged_ones():
    run = bundled("two-doors", seeds=5, episodes=20)
    left = run.table("steps", learner="greedy").group_by("episode").agg((pl.col("action") == "left").mean())
    assert lines(run.figures()["first-actions"])["greedy"][:, 1] == pytest.approx(left.sort("episode")["action"])


def test_the_cars_plane_is_lowest_at_rest_in_the_valley():
    image = bundled("mountain-car", seeds=1, episodes=100).figures()["plane"].axes[0].images[0]
    values = image.get_array()
    row, column = np.unravel_index(values.argmin(), values.shape)
    assert -0.8 < -1.2 + 1.8 * column / values.shape[1] < -0.3
    assert abs(-0.07 + 0.14 * row / values.shape[0]) < 0.02


CHOICES = pl.DataFrame(
    {"state": ["new"] * 4 + ["old"] * 2, "action": list("xxxyxx"), "reward": [0, 0, 0, 1, 1, 1], "terminated": True}
).with_row_index("episode")


def test_a_replay_shows_coverage_and_disagreement():
    figures = sim.replay(CHOICES, "q-learning", gamma=1.0).figures()
    assert figures["coverage"].axes[0].images[0].get_array().tolist() == [[3, 1], [2, None]]
    assert [bar.get_width() for bar in figures["disagreement-1"].axes[0].patches] == [0.75, 0.25]
    assert "1 of 2 states" in words(figures["disagreement-1"])


def test_an_evaluation_shows_each_estimate_with_its_interval(tmp_path):
    found = sim.evaluate(CHOICES.with_columns(probability=0.5), "uniform", 1.0, out=tmp_path / "judged")
    bar, dot = figures_of(tmp_path / "judged")["estimates"].axes[0].lines[2:4]
    assert dot.get_xdata() == pytest.approx([0.5])
    assert list(bar.get_xdata()) == [found.estimates["is"].low, found.estimates["is"].high]
    assert f"Verdict: {found.verdict}" in sim.report(tmp_path / "judged").read_text("utf-8")


def test_a_policy_over_two_parts_is_a_table_in_their_natural_order():
    rows = [(f"{n},{fee}", action) for n in (10, 2) for fee in ("high", "low") for action in ("admit", "refuse")]
    pays = (pl.col("state") == "10,low") == (pl.col("action") == "refuse")
    log = pl.DataFrame(rows, ["state", "action"], orient="row").with_columns(reward=pays * 1.0, terminated=True)
    axes = sim.replay(log.with_row_index("episode"), "q-learning", gamma=1.0).figures()["policy"].axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["2", "10"]
    assert axes.collections[0].get_array().tolist() == [[0, 0], [0, 1]]


def test_gymnasiums_lake_and_blackjack_take_their_familiar_forms():
    left_everywhere = np.tile([1.0, 0, 0, 0], (16, 1))
    lake = Sheet(title="", space=Space(actions=numbered(4), states=16), values=np.zeros(16), policy=left_everywhere)
    assert MOVES[familiar(lake, "FrozenLake-v1").policy[0].argmax()].tolist() == [0, -1]
    hands = Space(actions=numbered(2), states=2, labels=["13,1,1", "20,10,0"])
    table = familiar(Sheet(title="", space=hands, values=np.array([0.25, 0.5])), "Blackjack-v1")
    known = {label: value for label, value in zip(table.space.labels, table.values, strict=True) if value > 0}
    assert known == {"13,A,ace": 0.25, "20,10,no-ace": 0.5}


def test_a_simpy_model_shows_its_gain_over_the_rule():
    run = bundled("repair-shop", steps=1_000, evaluation={"episodes": 3, "until": 200})
    measures = run.streams[0].learners["learned"].measures
    bar = run.figures()["evaluation-rate"].axes[1].lines[0]
    assert list(bar.get_xdata()) == [measures[f"gain_over_first-come_{end}"] for end in ("low", "high")]


def test_participants_are_pooled_and_a_value_is_averaged_over_those_who_tried_it():
    log = CHOICES.with_columns(who=pl.Series(list("abcaab")), reward=pl.Series([2.0, 4, 6, 1, 3, 5]))
    figures = sim.replay(log, "q-learning", gamma=1.0, alpha=1.0, by="who").figures()
    assert figures["coverage"].axes[0].images[0].get_array().tolist() == [[3, 1], [2, None]]
    assert list(figures["values"].axes[0].lines[0].get_xdata()) == [4, 1, 4]
