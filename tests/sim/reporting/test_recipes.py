"""The command on the page of a solution or an evaluation makes the same result again."""

import hashlib
import json
import shlex
from pathlib import Path

import polars as pl
import pytest

import sim
from tests.sim.reporting.pages import block
from tests.sim.studies import SARSA, Q, cliff

LOG = "Who,Age group,Grade,Choice,Gain\n" + "".join(
    f"p{n % 7},{n % 2},{n % 3},{'ab'[n % 5 % 2]},{n % 11 or ''}\n" for n in range(80)
)


def repeated(tdlab, folder="first"):
    """Follow the page, and return what that printed as JSON, and the page."""
    page = sim.report(folder)
    *remarks, command = block(page, "commands").splitlines()
    if remarks:
        Path("scenario.toml").write_text(block(page, "settings"), "utf-8")
    done = tdlab(*shlex.split(command)[1:], "--json")
    assert done.code == 0, done.err
    return json.loads(done.out), page.read_text("utf-8")


def sha256(name):
    return hashlib.sha256(Path(name).read_bytes()).hexdigest()


def test_a_solution_keeps_its_overrides_and_names_its_files(tdlab):
    Path("loop.csv").write_text("state,action,next_state,probability,reward,terminated\na,x,a,1,3,false\n")
    Path("my study.toml").write_text('gamma = 0.9\nenvironment = { kind = "table", path = "none.csv", start = "a" }')
    tdlab("solve", "my study.toml", "--set", "environment.path=loop.csv", "--set", "gamma=0.5", "--out", "first")
    again, page = repeated(tdlab)
    assert again["start_value"] == pytest.approx(6)  # 3 / (1 − 0.5)
    assert sha256("loop.csv") in page
    assert sha256("my study.toml") in page


def test_a_solution_names_the_run_and_the_learner_whose_policy_it_followed(tdlab):
    run = sim.run(cliff(seeds=2, learners={"q": Q, "sarsa": SARSA}), "run")
    options = "--set gamma=0.9 --policy run --learner sarsa --seed 1 --method policy-iteration --out first --json"
    first = json.loads(tdlab("solve", "cliff-walking", *options.split()).out)
    again, page = repeated(tdlab)
    assert again == first | {"out": None}
    assert run.digest in page


def test_a_solution_from_python_is_repeated_from_its_settings(tdlab):
    sim.solve(cliff(max_steps=5), "modified-policy-iteration", gamma=0.5, evaluations=2, out="first")
    again, _ = repeated(tdlab)
    assert (again["method"], again["max_steps"]) == ("modified-policy-iteration", 5)
    assert again["start_value"] == pytest.approx(-2 * (1 - 0.5**13))  # 13 steps along the edge


def test_an_evaluation_keeps_its_source_options_and_names_its_files(tdlab):
    files = {"a.csv": LOG, "b c.csv": LOG + "p9,0,0,a,1\n", "policy.csv": "state,action\n*,a\n"}
    files["behaviour.csv"] = "state,action,probability\n*,a,0.6\n*,b,0.4\n"
    for name, text in files.items():
        Path(name).write_text(text)
    roles = {"state": ["Age group", "Grade"], "action": "Choice", "reward": "Gain - 1"}
    options = {"ends": "every-row", "blank_reward": -2, "where": "Who <> 'p3'", "by": ["Who"], "holdout": 0.7}
    sim.evaluate(
        ["a.csv", "b c.csv"], "policy.csv", 0.9, column=roles, behaviour="behaviour.csv", out="first", **options
    )
    again, page = repeated(tdlab)
    assert again | {"format": 1} == json.loads(Path("first/evaluation.json").read_bytes()) | {"out": None}
    assert all(sha256(name) in page for name in files)


def test_an_evaluation_names_the_runs_that_it_read(tdlab):
    judged, logged = (
        sim.run(cliff(seeds=2), "out of.time"),
        sim.run(cliff(learners={"q": Q, "b": SARSA}, seed=9), "log"),
    )
    options = "--seed 1 --actor b --resamples 100 --out first --json"
    first = json.loads(tdlab("evaluate", "log", "--policy", "out of.time", *options.split()).out)
    again, page = repeated(tdlab)
    assert again == first | {"out": None}
    assert judged.digest in page
    assert logged.digest in page


def test_what_was_given_in_python_gets_no_command(tmp_path):
    rows = pl.DataFrame({"state": 0, "action": [0, 1], "reward": 1})
    sim.evaluate(rows, "uniform", 1.0, ends="every-row", behaviour="uniform", out=tmp_path / "judged")
    sim.solve(sim.solve(cliff()).model, gamma=0.9, out=tmp_path / "solved")
    assert not any("tdlab" in block(sim.report(folder), "commands") for folder in tmp_path.iterdir())
