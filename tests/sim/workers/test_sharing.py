import json
import os
import subprocess
import sys
import time

import pytest

import sim
from learners.errors import BadInput
from tests.sim.studies import cliff

RULE = """
import os
from learners import Learner, bootstrap
from neighbour import SCALE


class Mortal(Learner):
    '''Q-learning whose worker dies once, part-way through a trial, if the fuse is there.'''

    def on_step(self, step):
        if step.time == 150 and os.getpid() != {parent}:
            try:
                os.remove({fuse!r})
                os._exit(1)
            except FileNotFoundError:
                pass
        self.values.move_toward(step, SCALE * bootstrap(step, self.values.best_next(step)))


if os.getpid() != {parent} and os.path.exists({fuse!r}):
    from sim.journal import recorder
    recorder.PATIENCE = 0  # So that the doomed trial has logged some of its steps.
"""
STUDY = """
seeds = 4
steps = 300
stretch = 50
gamma = 1.0
environment = "cliff-walking"
learners.mortal.kind = "rule.py:Mortal"
sweep."learners.mortal.alpha" = [0.1, 0.5]
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "neighbour", raising=False)
    (folder := tmp_path / "study").mkdir()
    (folder / "rule.py").write_text(RULE.format(parent=os.getpid(), fuse=str(tmp_path / "fuse")))
    (folder / "neighbour.py").write_text("SCALE = 0.5\n")
    (folder / "study.toml").write_text(STUDY)
    return folder / "study.toml"


def test_two_processes_give_the_digest_of_one(tmp_path):
    scenario = cliff(seeds=6, sweep={"learners.q.alpha": [0.1, 0.5]})
    one, two = (sim.run(scenario, tmp_path / str(jobs), jobs=jobs) for jobs in (1, 2))
    assert len(two.log.segments) > len(one.log.segments)
    assert one.digest == two.digest
    assert one.updates.equals(sim.open_run(two.out).updates)


def test_a_killed_workers_trials_go_on_from_what_it_logged(study, tmp_path):
    alone = sim.run(study, tmp_path / "alone", jobs=1)
    (tmp_path / "fuse").touch()
    shared = sim.run(study, tmp_path / "shared", jobs=2)
    assert not (tmp_path / "fuse").exists()
    assert shared.digest == alone.digest
    assert sim.audit(shared.out, trust_code=True).verdict == "verified"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, started as the docs say, in a folder that holds no study."""
    pytest.importorskip("distributed")
    (home := tmp_path / "cluster").mkdir()
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "at.json",
    ]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *command, *common], cwd=home) for command in commands]
    try:
        for _ in range(600):
            if (home / "at.json").exists() and (text := (home / "at.json").read_text()).endswith("}"):
                break
            time.sleep(0.1)
        yield json.loads(text)["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_digest_with_no_shared_disk_and_a_worker_killed(study, cluster, tmp_path):
    alone = sim.run(study, tmp_path / "alone", jobs=1)
    (tmp_path / "fuse").touch()
    remote = sim.run(study, tmp_path / "remote", cluster=cluster)
    assert not (tmp_path / "fuse").exists()
    assert remote.digest == alone.digest
    assert remote.updates.equals(alone.updates)


def test_jobs_and_a_cluster_are_not_both_taken():
    with pytest.raises(BadInput, match="Give one of them"):
        sim.run(cliff(), jobs=2, cluster="tcp://127.0.0.1:1")
