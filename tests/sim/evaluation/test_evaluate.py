import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import sim
from learners.errors import BadInput
from sim.evaluation.result import TITLES, load_evaluation

CANNOT_TELL = "this data cannot tell"


@pytest.fixture
def policy(tmp_path):
    def write(*rows):
        (path := tmp_path / "policy.csv").write_text("\n".join(["state,action,probability", *rows]))
        return path

    return write


def bandit(actions, rewards, **more):
    return pl.DataFrame({"state": "s", "action": list(actions), "reward": rewards, "terminated": True, **more})


def noisy(rows=600):
    rng = np.random.default_rng(0)
    is_y = np.arange(rows) % 2 == 0
    return bandit(np.where(is_y, "y", "x"), is_y + rng.normal(size=rows), episode=np.arange(rows), probability=0.5)


def test_missing_probabilities_are_asked_for_and_then_estimated(policy):
    log, always_y = bandit("xxxy", [0, 0, 0, 1]), policy("s,y,1")
    with pytest.raises(BadInput, match="--behaviour estimate"):
        sim.evaluate(log, always_y)
    found = sim.evaluate(log, always_y, behaviour="estimate")
    assert [found.estimates[name].value for name in ("is", "wis", "pdis", "wpdis", "fqe")] == [1.0] * 5
    assert any("No hidden cause" in note for note in found.notes)


@pytest.mark.parametrize("bad", [0, 1.5, -1])
def test_an_impossible_probability_names_its_row(tdlab, bad):
    Path("log.csv").write_text(f"state,action,reward,probability\ns,x,1,0.5\ns,y,1,{bad}\n")
    done = tdlab("evaluate", "log.csv", "--ends", "every-row", "--policy", "uniform")
    assert (done.code, "row 3" in done.err) == (2, True)


def test_a_policy_that_the_log_never_follows_is_undefined(policy):
    found = sim.evaluate(bandit("xx", [1, 1], probability=0.5), policy("s,y,1"))
    assert (found.estimates, found.reasons.keys()) == (dict.fromkeys(TITLES), TITLES.keys())
    assert (found.verdict, found.unsupported, found.ess) == (CANNOT_TELL, 1, 0)


def test_unsupported_mass_adds_up_over_an_episode_and_bars_a_verdict(policy):
    steps = {"episode": np.arange(600) // 3, "state": "s", "action": "x", "reward": 1.0, "probability": 1.0}
    found = sim.evaluate(pl.DataFrame(steps), policy("s,x,0.9", "s,y,0.1"), 1.0, ends="truncated", actions="x,y")
    assert (found.unsupported, found.unsupported_episodes) == pytest.approx((0.1, 1 - 0.9**3))
    assert (found.ess, found.verdict, found.reliable) == (200, CANNOT_TELL, False)


@pytest.mark.parametrize("ends", ["truncated", "terminated"])
def test_no_estimator_looks_past_the_logs_own_ends(ends):
    steps = {"episode": np.arange(30) // 3, "state": "s", "action": "x", "reward": 1.0, "probability": 1.0}
    found = sim.evaluate(pl.DataFrame(steps), "uniform", 0.5, ends=ends)
    assert [estimate.value for estimate in found.estimates.values()] == pytest.approx([1.75] * 7)
    assert found.truncated == (ends == "truncated")


def test_episodes_cut_at_uneven_lengths_keep_the_behaviours_return():
    steps = {"episode": [0, 1, 1, 1], "state": "s", "action": "x", "reward": 1.0, "probability": 1.0}
    found = sim.evaluate(pl.DataFrame(steps), "uniform", 1.0, ends="truncated").estimates
    assert [found[name].value for name in ("is", "wis", "pdis", "wpdis", "fqe")] == pytest.approx([2] * 5)


@pytest.mark.parametrize(("row", "verdict"), [("s,y,1", "better"), ("s,x,1", "worse"), (None, CANNOT_TELL)])
def test_the_verdict_follows_the_paired_difference(policy, row, verdict):
    found = sim.evaluate(noisy(), policy(row) if row else "uniform")
    assert (found.verdict, found.reliable) == (verdict, True)


def test_a_few_participants_cannot_tell_however_many_their_episodes(policy):
    found = sim.evaluate(noisy().with_columns(who=pl.col("episode") % 4), policy("s,y,1"), by="who")
    assert (found.verdict, found.participants, "participants" in found.why) == (CANNOT_TELL, 4, True)


def test_the_order_of_rows_changes_nothing(policy):
    one, other = (
        sim.evaluate(log, policy("s,y,1"), behaviour="estimate")
        for log in (noisy(), noisy().sample(600, shuffle=True, seed=1))
    )
    for name in TITLES:
        assert other.estimates[name].low == pytest.approx(one.estimates[name].low, rel=1e-9)


def test_uniform_ranges_over_each_rows_legal_actions():
    log = bandit("xyxz", [0, 2, 0, 6], legal=['["x","y"]'] * 2 + ['["x","z"]'] * 2, probability=0.5)
    found = sim.evaluate(log, "uniform")
    assert (found.estimates["is"].value, found.unsupported) == (2, 0)


def test_a_policy_file_that_lacks_a_logged_state_is_refused(policy):
    with pytest.raises(BadInput, match='lacks the state "t"'):
        sim.evaluate(bandit("xx", [1, 1], state=["s", "t"], probability=1.0), policy("s,x,1"))


def test_a_deterministic_behaviour_over_vectors_leaves_a_uniform_policy_unsupported():
    x = np.random.default_rng(0).normal(size=400)
    log = bandit(np.where(x > 0, "x", "y"), np.abs(x), state=x, probability=1.0)
    found = sim.evaluate(log, "uniform", vector=True)
    assert (found.unsupported, found.verdict, found.estimates["fqe"]) == (0.5, CANNOT_TELL, None)


def test_the_command_prints_json_and_saves_a_record_that_loads(tdlab):
    noisy().write_csv("log.csv")
    printed = json.loads(tdlab("evaluate", "log.csv", "--policy", "uniform", "--json", "--out", "saved").out)
    assert printed.keys() >= {"verdict", "episodes", "ess", "unsupported", "behaviour", "estimates"}
    assert printed["estimates"]["wdr"].keys() == {"value", "low", "high"}
    assert load_evaluation("saved") == sim.evaluate("log.csv", "uniform")
    assert tdlab("evaluate", "log.csv", "--policy", "uniform", "--out", "saved").code == 2


def test_a_replay_of_many_passes_counts_each_episode_once(tmp_path):
    sim.replay(noisy(), "q-learning", passes=3, out=tmp_path / "run")
    assert sim.evaluate(tmp_path / "run", "uniform").episodes == 600


def test_a_handful_of_rewards_cannot_tell(policy):
    found = sim.evaluate(
        noisy().with_columns(reward=pl.col("episode").is_in([0, 2, 4, 6, 8, 10]) * 1.0), policy("s,y,1")
    )
    assert (found.difference.low > 0, found.verdict, found.reliable) == (True, CANNOT_TELL, False)


def test_a_little_unsupported_mass_widens_the_verdicts_interval_by_what_it_could_hide(policy):
    log = bandit("x" * 400, [0, 10] * 200, probability=1.0)
    gain = sim.evaluate(log, policy("s,x,0.98", "s,y,0.02"), actions="x,y").difference
    assert (gain.low, gain.high) == pytest.approx((-0.2, 0.2), abs=0.01)  # 2% of the returns' range.
