"""A policy gets no verdict from the episodes that it was learned from."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import sim

CANNOT_TELL = "this data cannot tell"


def log(seed=0, rows=1200, states=100, signal=0.0):
    """With no signal every policy is worth 0, and the best-looking one about 0.4 on its own rows."""
    rng = np.random.default_rng(seed)
    state, action = rng.integers(states, size=rows), rng.integers(3, size=rows)
    reward = signal * (action == state % 3) + rng.normal(size=rows)
    steps = {"episode": np.arange(rows), "state": state, "action": action, "reward": reward.round(6)}
    return pl.DataFrame(steps | {"terminated": True, "probability": 1 / 3})


def evaluate(source, policy, **options):
    return sim.evaluate(source, policy, resamples=200, **options)


@pytest.fixture(params=["parquet", "summary"])
def learn(request, tmp_path):
    def replay(frame, **options):
        frame.write_csv(tmp_path / "log.csv")
        return sim.replay(tmp_path / "log.csv", "fitted-q", out=tmp_path / "run", log=request.param, **options).out

    return replay


def test_a_policy_fitted_to_noise_is_cross_fitted_even_on_a_shuffled_copy(learn):
    found = evaluate(log().sample(1200, shuffle=True, seed=0), learn(log()))
    assert (found.separation, found.verdict, found.episodes) == ("cross-fitted", CANNOT_TELL, 1200)
    for name in ("wis", "wdr", "fqe"):
        assert abs(found.estimates[name].value) < 0.2


def test_cross_fitting_finds_a_real_gain(learn):
    frame = log(states=3, signal=1.0)
    found = evaluate(frame, learn(frame))
    assert (found.separation, found.verdict) == ("cross-fitted", "better")
    assert found.difference.low < 2 / 3 < found.difference.high


def test_only_the_held_out_episodes_judge(learn):
    run = learn(log(), holdout=0.3, passes=2)
    found = evaluate(log().reverse(), run)
    learned = sim.open_run(run).step_count // 2
    assert (found.separation, found.episodes) == ("held-out", 1200 - learned)
    total = log()["reward"].sum() - sim.open_run(run).episodes["return"].sum() / 2
    assert found.behaviour.value == pytest.approx(total / found.episodes)


def test_another_log_is_used_whole(learn):
    found = evaluate(log(seed=1), learn(log()))
    assert (found.separation, found.episodes) == ("independent", 1200)


def test_the_same_file_read_another_way_is_still_the_runs_own(learn, tmp_path):
    assert evaluate(tmp_path / "log.csv", learn(log()), column={"reward": "2 * reward"}).separation == "cross-fitted"


def test_a_log_that_has_grown_is_judged_on_its_new_episodes(tmp_path):
    run = sim.replay(log()[:800], "fitted-q", out=tmp_path / "run")
    found = evaluate(log(), run)
    assert (found.separation, found.episodes) == ("held-out", 400)


def test_other_rows_of_the_same_file_are_independent(tmp_path):
    log().write_csv(path := tmp_path / "log.csv")
    run = sim.replay(path, "fitted-q", where="episode < 800", out=tmp_path / "run")
    assert evaluate(path, run, where="episode >= 800").separation == "independent"


def test_a_live_learner_is_cross_fitted_on_its_own_steps(tmp_path):
    learners = {"q": {"kind": "q-learning", "alpha": 0.5, "epsilon": 0.2}}
    scenario = {"environment": "gridworld", "gamma": 1.0, "episodes": 200, "learners": learners}
    run = sim.run(scenario, tmp_path / "run").out
    assert evaluate(run, run).separation == "cross-fitted"


def test_a_learner_over_vectors_is_cross_fitted():
    rng = np.random.default_rng(0)
    x, action = rng.uniform(-1, 1, 1000), rng.integers(2, size=1000)
    frame = pl.DataFrame({"state": x, "action": action, "reward": x * (2 * action - 1), "probability": 0.5})
    options = {"vector": True, "ends": "every-row"}
    found = evaluate(frame, sim.replay(frame, "q-learning", features="raw", **options), **options)
    assert (found.separation, found.verdict) == ("cross-fitted", "better")
    assert found.estimates["wdr"].value == pytest.approx(0.5, abs=0.05)  # The mean of |x|.


def test_an_exported_policy_remembers_its_log(tdlab):
    log(states=3, signal=1.0).write_csv("log.csv")
    log(seed=1, states=3, signal=1.0).write_csv("other.csv")
    tdlab("replay", "log.csv", "--learner", "fitted-q", "--holdout", "0.4", "--out", "run")
    tdlab("export", "run", "policy", "--out", "policy.csv")

    def verdict(*arguments):
        found = json.loads(tdlab("evaluate", *arguments, "--policy", "policy.csv", "--json").out)
        return found["separation"], found["verdict"]

    assert verdict("log.csv") == ("none", CANNOT_TELL)
    assert verdict("log.csv", "--holdout", "0.4") == ("held-out", "better")
    assert verdict("other.csv") == ("independent", "better")


def test_cross_fitting_a_plug_in_needs_trust(tdlab):
    Path("rule.py").write_text("from learners.kinds import LEARNERS\n\nMine = LEARNERS['q-learning']\n")
    log(states=3).write_csv("log.csv")
    assert tdlab("replay", "log.csv", "--learner", "rule.py:Mine", "--out", "run").code == 0
    refused = tdlab("evaluate", "log.csv", "--policy", "run")
    assert (refused.code, "--trust-code" in refused.err) == (2, True)
    assert "cross-fitted" in tdlab("evaluate", "log.csv", "--policy", "run", "--trust-code").out
