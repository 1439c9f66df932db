import os
import subprocess
import sys
import tracemalloc
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import learners.q_learning
import sim
from learners import Learner, bootstrap
from sim.journal import recorder
from tests.sim.studies import SARSA, Q, Ring, cliff

WATCHED = {"q": Q, "sarsa": SARSA | {"watches": "q"}, "far": Q | {"watches": "q", "gamma": 0.5}}


class Sampler:
    """A SimPy process of the user's, which looks at a learner every so often."""

    def __init__(self, period):
        self.period, self.seen = period, []

    def process(self, clock, learners):
        while True:
            yield clock.timeout(self.period)
            self.seen.append((clock.now, int(next(iter(learners.values())).values.visits.sum())))


@pytest.mark.parametrize("stretch", [None, 1, 7])
def test_another_process_sees_exactly_the_steps_begun_before_its_time(stretch):
    live, replayed = Sampler(10), Sampler(10)
    run = sim.run(cliff(steps=45, stretch=stretch), log="parquet", observers=[live])
    sim.replay(run, stretch=stretch, observers=[replayed])
    assert live.seen == replayed.seen == [(10, 10), (20, 20), (30, 30), (40, 40)]


@pytest.mark.parametrize("stretch", [None, 1, 7])
def test_the_clock_holds_with_steps_of_fractional_length(stretch):
    sampler = Sampler(0.7)
    steps = sim.run(cliff(environment=Ring, until=30, stretch=stretch), log="parquet", observers=[sampler]).steps
    assert len(sampler.seen) >= 42
    assert [count for _, count in sampler.seen] == [(steps["time"] < now).sum() for now, _ in sampler.seen]
    assert steps["time"][-1] < 30 <= steps["time"][-1] + steps["duration"][-1]
    assert steps["time"].to_list() == [0.0, *np.cumsum(steps["duration"].to_numpy())[:-1]]


@pytest.mark.parametrize("environment", ["cliff-walking", Ring])
def test_stretch_format_and_segments_leave_the_digest_as_it_is(environment, tmp_path, monkeypatch):
    keys = {"environment": environment, "learners": WATCHED, "seeds": 2, "steps": 700, "gamma": 0.9, "max_steps": 50}
    digests = {sim.run(cliff(**keys, stretch=stretch), log="parquet").digest for stretch in (None, 1, 13)}
    digests |= {sim.run(cliff(**keys), tmp_path / log, log=log).digest for log in ("parquet", "jsonl")}
    monkeypatch.setattr(recorder, "SEGMENT_ROWS", 64)
    digests.add(sim.run(cliff(**keys), tmp_path / "small").digest)
    assert len(list((tmp_path / "small" / "steps").iterdir())) > 5
    assert len(digests) == 1
    assert sim.run(cliff(**keys, seed=1), log="parquet").digest not in digests


def test_watchers_and_logging_leave_the_actor_as_it_is():
    alone = sim.run(cliff())
    watched = sim.run(cliff(learners=WATCHED), log="parquet")
    assert np.array_equal(alone.array("q"), watched.array("q"))


def test_a_watcher_of_the_same_kind_learns_the_same_bits():
    run = sim.run(cliff(learners={"acts": SARSA, "watches": SARSA | {"watches": "acts"}}, max_steps=30))
    assert np.array_equal(run.array("acts"), run.array("watches"))


def test_a_trial_does_not_depend_on_the_trials_before_it():
    assert np.array_equal(sim.run(cliff(seeds=4)).array(seed=3), sim.run(cliff(seed=3)).array())


def test_chance_follows_from_the_seed_and_not_from_names_or_the_process():
    script = "import sim; from tests.sim.studies import cliff; print(sim.run(cliff()).digest)"
    other = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    assert other.strip() == sim.run(cliff()).digest
    assert np.array_equal(sim.run(cliff(learners={"renamed": Q})).array(), sim.run(cliff()).array())


def test_the_environment_draws_the_same_whatever_the_policy():
    def rewards(epsilon):
        keys = cliff(environment=Ring, steps=50, learners={"q": Q | {"epsilon": epsilon}})
        return sim.run(keys, log="parquet").steps

    timid, bold = rewards(0.1), rewards(0.9)
    assert timid["reward"].equals(bold["reward"])
    assert not timid["action"].equals(bold["action"])


def test_plain_floats_recompute_the_logged_updates_bit_for_bit():
    run = sim.run(
        cliff(environment=Ring, gamma=0.9, max_steps=9, episodes=200, learners={"q": Q | {"alpha": 0.3}}), log="parquet"
    )
    q = {state: {"stay": 0.0, "go": 0.0} for state in "abcde"}
    assert set(run.steps["truncated"]) == set(run.steps["terminated"]) == {True, False}
    for step, update in zip(run.steps.to_dicts(), run.updates.to_dicts(), strict=True):
        assert step["discount"] == pytest.approx(0.9 ** step["duration"], rel=1e-15)
        future = 0.0 if step["terminated"] else step["discount"] * max(q[step["next_state"]].values())
        row = q[step["state"]]
        row[step["action"]] += 0.3 * (step["reward"] + future - row[step["action"]])
        assert update["after"] == row[step["action"]]


def test_a_drawn_next_action_is_the_one_taken_and_a_time_limit_draws_one():
    steps = sim.run(cliff(learners={"sarsa": SARSA}, max_steps=9), log="parquet").steps.to_dicts()
    assert all(one["next_action"] == two["action"] for one, two in pairwise(steps) if two["step"])
    cut = sim.run(cliff(max_steps=9), log="parquet").steps.filter(pl.col("truncated") & ~pl.col("terminated"))
    assert len(cut) == 20
    assert cut["next_action"].null_count() == 0


def test_a_rule_gives_the_same_bits_as_python_and_as_machine_code():
    class Plain(Learner):
        def on_step(self, step):
            self.values.move_toward(step, bootstrap(step, self.values.best_next(step)))

    plain = sim.run(cliff(learners={"q": Q | {"kind": Plain}}), log="parquet")
    assert plain.updates.equals(sim.run(cliff(), log="parquet").updates)


def test_a_built_in_learner_works_unchanged_as_a_plug_in():
    plugged = cliff(learners={"q": Q | {"kind": f"{learners.q_learning.__file__}:q_learning"}})
    assert np.array_equal(sim.run(plugged).array(), sim.run(cliff()).array())


@pytest.mark.parametrize("job", ["run", "replay", "audit", "export"])
def test_memory_does_not_grow_with_the_steps(job, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "SEGMENT_ROWS", 2**14)
    monkeypatch.setattr("sim.runs.tables._ROWS", 2**14)

    def peak(steps):
        folder = tmp_path / str(steps)
        work = {
            "run": lambda: sim.run(cliff(steps=steps), folder),
            "replay": lambda: sim.replay(folder, out=tmp_path / f"replay{steps}"),
            "audit": lambda: sim.audit(folder),
            "export": lambda: sim.export(folder, "updates", tmp_path / "updates.csv"),
        }
        if job != "run":
            work["run"]()
        tracemalloc.start()
        try:
            work[job]()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(800_000) - peak(100_000) < 2 * 700_000  # The narrowest column of numbers takes 4 bytes a step.


def test_no_command_runs_code_that_a_log_names(tdlab, tmp_path):
    (tmp_path / "sim.py").write_text(
        "import pathlib, learners\npathlib.Path('ran').touch()\nclass Idle(learners.Learner): pass\n"
    )
    assert (
        tdlab(
            "run", "cliff-walking", "--out", "run", "--set", "learners={a={kind='sim.py:Idle'}}", "--set", "steps=5"
        ).code
        == 0
    )
    (tmp_path / "ran").unlink()
    for command in (["export", "run", "values"], ["replay", "run", "--learner", "q-learning"], ["diff", "run", "run"]):
        assert tdlab(*command).code == 0
    assert "--trust-code" in "".join(tdlab("audit", "run")[1:])
    assert sim.open_run("run").results[0].error is None
    assert not (tmp_path / "ran").exists()


def test_learners_whose_rows_are_interleaved_in_the_log_are_exported_one_after_another(tmp_path, monkeypatch):
    keys = {"learners": WATCHED, "steps": 700, "seeds": 2}
    whole = sim.run(cliff(**keys), log="parquet").updates
    monkeypatch.setattr(recorder, "SEGMENT_ROWS", 256)
    assert sim.run(cliff(**keys, stretch=50), tmp_path / "run").updates.equals(whole)
    assert whole["learner"].rle().struct.field("len").to_list() == [700, 699, 700] * 2
