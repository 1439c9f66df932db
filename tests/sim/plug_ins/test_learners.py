import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sim
from learners import Learner, bootstrap, compiled
from learners.errors import Failure
from sim.testing import LearnerContract
from tests.sim.studies import SARSA, Q, cliff

GUIDE = (Path(__file__).parents[3] / "docs/plug-ins.md").read_text("utf-8")


def saved_from_guide(name):
    text = re.search(f"<!-- file: {name} -->\n```\\w+\n(.*?)```", GUIDE, re.S)[1]
    Path(name).write_text(text)
    return text


def test_the_guides_learner_is_short_and_is_run_replayed_and_audited(tdlab):
    source = saved_from_guide("hopeful.py")
    saved_from_guide("hopeful.toml")
    assert len(source.splitlines()) <= 30
    assert tdlab("run", "hopeful.toml", "--out", "run").code == 0
    assert set(sim.open_run("run").updates["alpha"]) == {0.5, 0.5 * 0.8}
    assert tdlab("audit", "run", "--trust-code").out.startswith("verified")
    keys = ("--set", "alpha=0.5", "--set", "initial=-50", "--set", "doubt=0.8")
    assert tdlab("replay", "run", "--learner", "hopeful.py:Hopeful", *keys, "--out", "again").code == 0
    assert np.array_equal(sim.open_run("again").array(), sim.open_run("run").array())


@pytest.mark.parametrize("mark", ["", "import learners\n@learners.compiled\n"])
def test_editing_the_file_changes_the_next_run(tdlab, mark):
    source = saved_from_guide("hopeful.py").replace("class ", f"{mark}class ")
    saved_from_guide("hopeful.toml")
    for weight in (1.0, 0.25):
        Path("hopeful.py").write_text(source.replace("1.0 if", f"{weight} if"))
        assert set(sim.run("hopeful.toml", log="parquet").updates["alpha"]) == {0.5 * weight, 0.5 * 0.8}


class PlainQ(Learner):
    def on_step(self, step):
        self.values.move_toward(step, bootstrap(step, self.values.best_next(step)))


class PlainSarsa(Learner):
    looks_ahead = True

    def on_step(self, step):
        following = 0.0 if step.terminated else self.values.value(step.next_state, step.next_action)
        self.values.move_toward(step, bootstrap(step, following))


@compiled
class Allocating(Learner):
    def on_step(self, step):
        row = np.zeros(self.values.actions) + self.values.row(step.next_state)
        self.values.move_toward(step, bootstrap(step, row.max()))


@pytest.mark.parametrize(
    ("kind", "built_in", "environment"),
    [
        (PlainQ, Q, "cliff-walking"),
        (PlainQ, Q, "gambler"),
        (PlainSarsa, SARSA, "cliff-walking"),
        (Allocating, Q, "cliff-walking"),
    ],
)
def test_a_plug_in_gives_the_bits_of_the_built_in_acting_or_watching(kind, built_in, environment):
    def updates(keys):
        learners = {"acts": keys, "q": Q, "watches": keys | {"watches": "q"}}
        return sim.run(cliff(environment=environment, learners=learners), log="parquet").updates

    assert updates(built_in | {"kind": kind}).equals(updates(built_in))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda values, step: values.value(48, 0), "IndexError"),
        (lambda values, step: values.move_toward(1.0, step), "AttributeError"),
        (lambda values, step: values.move_toward(step, None), "TypeError"),
        (lambda values, step: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_mistake_in_a_hook_shows_its_own_line(mistake, words):
    class Mistaken(Learner):
        def on_step(self, step):
            mistake(self.values, step)

    with pytest.raises(Failure, match=f"(?s)in <lambda>.*{words}"):
        sim.run(cliff(learners={"m": {"kind": Mistaken}}))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import missing_thing\n", "line 1, in <module>"),
        ("class Hopeful(\n", "SyntaxError"),
        ("class Hopeful:\n    def __init__(self, setup, doubt):\n        1 / 0\n", "line 3, in __init__"),
    ],
)
def test_a_mistake_in_the_file_shows_only_the_users_traceback(tdlab, source, words):
    saved_from_guide("hopeful.toml")
    Path("hopeful.py").write_text(source)
    code, _, err = tdlab("run", "hopeful.toml")
    assert (code, words in err, "library.py" in err) == (1, True, False)


class ByHand(Learner):
    def on_step(self, step):
        self.values.weights[0] += 1


def test_a_learner_that_logs_nothing_is_pointed_out():
    run = sim.run(cliff(episodes=1, learners={"m": {"kind": ByHand}}), log="parquet")
    assert "logged no update" in run.streams[0].learners["m"].notes[0]


class TestPlainQ(LearnerContract):
    kind = PlainQ


class NeverEnds(Learner):
    def on_step(self, step):
        self.values.move_toward(step, step.reward + step.discount * self.values.best_next(step))


class EndsTooSoon(Learner):
    def on_step(self, step):
        self.values.move_toward(step, bootstrap(step, 0 if step.truncated else self.values.best_next(step)))


class Lawless(Learner):
    def on_step(self, step):
        self.values.move_toward(step, bootstrap(step, max(self.values.row(step.next_state))))


class Unseeded(Learner):
    def on_step(self, step):
        self.values.move_toward(step, np.random.default_rng().random())


@pytest.mark.parametrize(
    ("faulty", "clause"),
    [
        (ByHand, "test_every_change_to_a_value_is_logged"),
        (NeverEnds, "test_termination_never_bootstraps"),
        (EndsTooSoon, "test_a_time_limit_still_bootstraps"),
        (Lawless, "test_an_illegal_action_has_no_part_in_a_target"),
        (Unseeded, "test_a_seed_gives_the_same_run_again"),
        (Unseeded, "test_a_replay_teaches_it_the_same"),
        (Unseeded, "test_nothing_carries_over_from_one_trial_to_the_next"),
    ],
)
def test_the_contract_catches_a_faulty_learner(faulty, clause):
    with pytest.raises(AssertionError):
        getattr(type("Contract", (LearnerContract,), {"kind": faulty})(), clause)()


def test_a_compiled_plug_in_still_runs_after_its_file_has_moved(tmp_path):
    rule = "from learners import *\n@compiled\nclass R(Learner):\n    def on_step(self, step):\n"
    for folder in (tmp_path / "old", tmp_path / "new"):
        folder.mkdir()
        (folder / "r.py").write_text(rule + "        self.values.move_toward(step, 7.0)\n")
        learner = {"kind": "r.py:R", "alpha": 1}
        keys = {"environment": "cliff-walking", "gamma": 1, "steps": 1, "learners": {"r": learner}}
        script = f"import sim; print(sim.run({keys}).array().max())"
        assert subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True) == "7.0\n"
