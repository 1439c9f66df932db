"""A policy gets no verdict from the episodes that it was learned from."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import sim
from learners.errors import BadInput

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
    found = evaluate(log(seed=1), run := learn(log()))
    separation = "unchecked" if sim.open_run(run).log.header.log == "summary" else "independent"
    assert (found.separation, found.episodes) == (separation, 1200)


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
    assert verdict("other.csv") == ("unchecked", "better")
    for reading in (("--where", "episode > 0"), ("--column", "reward=reward * 100")):
        assert verdict("log.csv", *reading) == ("none", CANNOT_TELL)


def test_cross_fitting_a_plug_in_needs_trust(tdlab):
    Path("rule.py").write_text("from learners.kinds import LEARNERS\n\nMine = LEARNERS['q-learning']\n")
    log(states=3).write_csv("log.csv")
    assert tdlab("replay", "log.csv", "--learner", "rule.py:Mine", "--out", "run").code == 0
    refused = tdlab("evaluate", "log.csv", "--policy", "run")
    assert (refused.code, "--trust-code" in refused.err) == (2, True)
    assert "cross-fitted" in tdlab("evaluate", "log.csv", "--policy", "run", "--trust-code").out


def test_an_exported_policy_is_held_out_only_by_its_own_split():
    frame = log(states=3).with_columns(person=pl.col("episode") % 50)
    policy = sim.replay(frame, "fitted-q", holdout=0.5, passes=2).policy
    assert evaluate(frame.reverse(), policy, holdout=0.5).separation == "held-out"
    assert evaluate(frame, policy, holdout=0.5, by="person").separation == "none"
    assert evaluate(frame.with_columns(pl.col("episode") + 1), policy, holdout=0.5).separation == "none"


def test_a_run_in_memory_finds_its_episodes_in_a_part_of_its_frame():
    frame = log()
    run = sim.replay(frame, "fitted-q")
    assert evaluate(frame[1:], run).separation == "cross-fitted"
    assert evaluate(frame, run, column={"reward": "100 * reward"}).separation == "cross-fitted"
    found = evaluate(frame[500:], sim.replay(frame[:700], "fitted-q"))
    assert (found.separation, found.episodes) == ("held-out", 500)


def test_a_verdict_says_when_independence_cannot_be_checked():
    found = evaluate(log(states=3)[1:], sim.replay(log(states=3), "fitted-q").policy)
    assert (found.separation, "cannot be checked" in found.why) == ("unchecked", True)


def test_a_participants_policy_is_chosen_and_named_as_such():
    frame = log(states=3).with_columns(person=pl.format("P{}", pl.col("episode") % 2))
    run = sim.replay(frame, "fitted-q", by="person")
    with pytest.raises(BadInput, match=r"2 participants.*--seed 1 for P1"):
        evaluate(frame, run)
    found = evaluate(frame, run, seed=1)
    assert (found.policy, found.episodes) == ("fitted-q (participant P1) of a run", 600)


def test_a_loss_and_its_interval_have_the_same_sign():
    policy = pl.DataFrame({"state": [0, 1, 2], "action": [1, 2, 0]})
    found = evaluate(log(states=3, signal=1.0), policy)
    assert (found.verdict, "-" in found.why) == ("worse", False)
