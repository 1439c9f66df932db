import json
import subprocess
import sys
from pathlib import Path

import polars as pl

import sim
from tests.sim.studies import SARSA, Q, cliff

RULE = """
import learners
from tuning import SHIFT

class Rule(learners.Learner):
    def on_step(self, step):
        self.values.move_toward(step, SHIFT())
"""
STUDY = 'environment = "cliff-walking"\ngamma = 1\nsteps = 5\nlearners.r.kind = "rule.py:Rule"\n'


def command(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-P", "-B", "-m", "sim.cli", *arguments], cwd=folder, capture_output=True, text=True
    )


def study(folder, shift):
    (folder / "rule.py").write_text(RULE)
    (folder / "tuning.py").write_text(f"import random\nSHIFT = {shift}\n")
    (folder / "study.toml").write_text(STUDY)
    return json.loads(command(folder, "run", "study.toml", "--out", "run", "--json").stdout)["digest"]


def test_a_plug_ins_neighbour_is_kept_with_the_run_and_held_to_its_hash(tmp_path):
    study(tmp_path, "lambda: 1.0")
    (tmp_path / "tuning.py").write_text("SHIFT = lambda: 2.0\n")
    assert command(tmp_path, "audit", "run", "--rerun", "--trust-code").returncode == 0
    assert "has changed" in command(tmp_path, "run", "study.toml", "--out", "run", "--resume").stderr


def test_a_refused_extension_leaves_the_run_sealed(tmp_path):
    digest = study(tmp_path, "random.random")
    assert command(tmp_path, "run", "study.toml", "--out", "run", "--resume", "--set", "steps=9").returncode == 1
    assert sim.open_run(tmp_path / "run").digest == digest


def test_segments_of_different_actors_open_together(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.journal.recorder.SEGMENT_ROWS", 64)
    sim.run(cliff(steps=200, learners={"q": Q, "sarsa": SARSA}), tmp_path / "run")
    assert pl.read_parquet(tmp_path / "run/steps/*.parquet")["actor"].to_list() == ["q"] * 200 + ["sarsa"] * 200


def test_a_cut_log_is_not_taken_for_a_whole_one(tdlab):
    for name in ("whole", "cut"):
        sim.run(cliff(), name)
    journal = Path("cut/journal.jsonl")
    journal.write_bytes(journal.read_bytes()[:-10])
    assert tdlab("diff", "whole", "cut").code == 1
    assert "incomplete" in tdlab("export", "cut", "updates").err


def test_a_watcher_that_prefers_what_it_never_saw_is_pointed_out(tmp_path):
    (tmp_path / "up.csv").write_text("state,action,probability\n*,0,1\n")
    keys = {"behaviours": {"up": {"kind": tmp_path / "up.csv"}}, "learners": {"q": Q | {"watches": "up"}}}
    assert "q: In 4 states it prefers an action that it never saw" in sim.run(cliff(steps=9, **keys)).notes[0]
