"""Runs that are stopped and carried on. TDLAB_THOROUGH=1 makes 50 kills in place of 3."""

import errno
import json
import multiprocessing
import os
import random
import signal
import time
from contextlib import contextmanager
from itertools import count

import numpy as np
import pytest

import sim
from learners import Learner
from learners.errors import BadInput, Failure
from sim.engine import checkpoints
from sim.journal import recorder, writer
from sim.trials import running
from tests.sim.studies import SARSA, Q, cliff

TRACES = SARSA | {"lambda": 0.9, "alpha": "1/n", "epsilon": "1/k"}
WATCHERS = {name: {"kind": name, "watches": "traces"} for name in ("mc", "double-q", "fitted-q")}
OFTEN_SAVED = """
import sim.cli, sim.engine.checkpoints, sim.journal.recorder
sim.journal.recorder.SEGMENT_ROWS = sim.engine.checkpoints.SPACING = 4000
sim.cli.main(arguments)
"""
KILLS = 50 if os.environ.get("TDLAB_THOROUGH") else 3


@pytest.fixture
def small_segments(monkeypatch):
    monkeypatch.setattr(recorder, "SEGMENT_ROWS", 64)


@pytest.fixture
def restored(monkeypatch, small_segments):
    """Save checkpoints often, and list the steps at which trials go on from one."""
    monkeypatch.setattr(checkpoints, "SPACING", 50)
    monkeypatch.setattr(checkpoints, "_BYTES_A_STEP", 10**9)
    found, restore = [], running.restore_trial
    monkeypatch.setattr(
        running, "restore_trial", lambda rig, saved: restore(rig, saved) or found.append(rig.streams[0].steps)
    )
    return found


def assert_same(resumed, straight):
    assert resumed.digest == straight.digest
    assert resumed.values.equals(straight.values)
    assert resumed.streams == straight.streams
    assert sim.audit(resumed, rerun=resumed.scenario.settings.source is None)


def test_forty_episodes_and_sixty_resumed_equal_a_hundred_straight(tmp_path):
    def scenario(episodes):
        return cliff(episodes=episodes, seeds=2, max_steps=100, learners={"traces": TRACES})

    sim.run(scenario(40), tmp_path / "parts")
    resumed, straight = (
        sim.run(scenario(100), tmp_path / "parts", resume=True),
        sim.run(scenario(100), tmp_path / "whole"),
    )
    assert_same(resumed, straight)
    assert resumed.updates.equals(straight.updates)


@pytest.mark.parametrize("log", ["parquet", "jsonl"])
def test_a_stop_inside_an_episode_goes_on_from_a_checkpoint_with_its_traces(tmp_path, restored, log):
    def scenario(steps):
        return cliff(
            steps=steps, stretch=32, gamma=0.9, max_steps=90, measure=True, learners={"traces": TRACES} | WATCHERS
        )

    last = sim.run(scenario(210), tmp_path / "parts", log=log).steps.row(-1, named=True)
    assert last["step"] > 0
    assert (last["terminated"], last["truncated"]) == (False, False)
    sim.run(scenario(300), tmp_path / "parts", resume=True)
    resumed = sim.run(scenario(500), tmp_path / "parts", resume=True)
    assert len(restored) == 2
    assert_same(resumed, straight := sim.run(scenario(500), tmp_path / "whole", log=log))
    assert resumed.updates.equals(straight.updates)


def test_a_replay_is_extended_by_more_passes(tmp_path, restored):
    source = sim.run(cliff(steps=100), tmp_path / "source")
    sim.replay(source, SARSA, out=tmp_path / "parts", passes=2, stretch=32)
    resumed = sim.replay(source, SARSA, out=tmp_path / "parts", passes=5, stretch=32, resume=True)
    assert restored
    assert_same(resumed, sim.replay(source, SARSA, out=tmp_path / "whole", passes=5, stretch=32))


class Counting(Learner):
    """Keeps its count where no checkpoint could find it."""

    bonus = 0.0

    def __init__(self, setup):
        self.values, self.counter = setup.action_values(), count()

    def on_step(self, step):
        self.values.move_toward(step, step.reward + next(self.counter) + self.bonus)


def test_a_python_learner_is_simulated_again_and_held_to_its_log(tmp_path, restored, monkeypatch):
    def scenario(steps):
        return cliff(steps=steps, stretch=32, learners={"counting": {"kind": Counting}})

    sim.run(scenario(100), tmp_path / "parts")
    assert_same(sim.run(scenario(200), tmp_path / "parts", resume=True), sim.run(scenario(200), tmp_path / "whole"))
    assert not restored
    monkeypatch.setattr(Counting, "bonus", 1.0)
    with pytest.raises(Failure, match="simulated again, seed 0 does not give"):
        sim.run(scenario(300), tmp_path / "parts", resume=True)


@contextmanager
def failing(nth, error):
    """Fail the writer's nth write half way, or its nth sync or rename."""
    calls = count()

    def unless_due(act, instead=lambda *_: None):
        def guarded(*arguments):
            if next(calls) == nth:
                instead(*arguments)
                raise error
            return act(*arguments)

        return guarded

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            writer,
            "write_durably",
            unless_due(writer.write_durably, lambda file, data: file.write(data[: len(data) // 2])),
        )
        patch.setattr(os, "fsync", unless_due(lambda _: None))
        patch.setattr(os, "replace", unless_due(os.replace))
        yield


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()], ids=repr)
def test_failing_each_write_in_turn_leaves_a_prefix_that_resumes_to_the_same_digest(tmp_path, restored, error):
    scenario = cliff(steps=80, stretch=32, max_steps=50)
    digest, verdicts = sim.run(scenario, log="parquet").digest, []
    for nth in count(step=1 if isinstance(error, OSError) else 4):
        try:
            with failing(nth, error):
                sim.run(scenario, folder := tmp_path / str(nth), jobs=1)
            break
        except type(error):
            verdicts.append(sim.audit(folder).verdict)
        assert sim.run(scenario, folder, resume=True, jobs=1).digest == digest
        assert sim.audit(folder)
    # Only the last, the sync of a seal that was written whole, can leave a finished run.
    assert set(verdicts[:-1]) == {"incomplete"}
    assert len(verdicts) > 6
    assert restored


def test_kills_at_random_moments_each_resume_to_the_same_digest(tdlab, tmp_path):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["sim.runs.launch", "sim.journal.segments", "sim.cli"])
    keys = ["episodes=10000", "steps=20000", "seeds=1", "stretch=1000"]
    arguments = ["run", "cliff-walking", "--jobs", "1", "--json", *(f"--set={key}" for key in keys)]
    digest = json.loads(tdlab(*arguments, "--out", "whole").out)["digest"]
    chance, verdicts = random.Random(0), []
    for kill in range(KILLS):
        journal, size = tmp_path / str(kill) / "journal.jsonl", chance.randrange(12_000)
        process = processes.Process(
            target=exec, args=(OFTEN_SAVED, {"arguments": [*arguments, "--out", str(journal.parent)]})
        )
        process.start()
        while process.is_alive() and not (journal.exists() and journal.stat().st_size >= size):
            time.sleep(0.002)
        time.sleep(chance.random() / 100)
        if process.is_alive():
            os.kill(process.pid, signal.SIGINT if kill % 3 == 2 else signal.SIGKILL)
        process.join()
        verdicts.append(sim.audit(journal.parent).verdict)
        assert tdlab(*arguments, "--out", kill, "--resume").code == 0
        assert sim.audit(journal.parent, expect=digest)
    assert verdicts.count("incomplete") > KILLS / 2
    assert set(verdicts) <= {"incomplete", "verified"}


def test_two_writers_cannot_share_a_folder(tmp_path):
    class Intruder:
        def on_episode_start(self, _):
            with pytest.raises(BadInput, match="another process is writing"):
                sim.run(cliff(episodes=1), tmp_path, resume=True)

    assert sim.audit(sim.run(cliff(episodes=1), tmp_path, observers=[Intruder()]))


def test_resuming_a_finished_run_changes_nothing(tmp_path):
    values, journal = sim.run(cliff(), tmp_path).array(), (tmp_path / "journal.jsonl").read_bytes()
    assert np.array_equal(sim.run(cliff(), tmp_path, resume=True).array(), values)
    assert (tmp_path / "journal.jsonl").read_bytes() == journal


@pytest.mark.parametrize(
    ("keys", "named"),
    [({"episodes": 5}, "episodes was 20"), ({"learners": {"q": Q | {"alpha": 0.1}}}, "alpha was 0.5")],
)
def test_only_a_budget_may_be_raised(tmp_path, keys, named):
    sim.run(cliff(), tmp_path)
    with pytest.raises(BadInput, match=named):
        sim.run(cliff(**keys), tmp_path, resume=True)
