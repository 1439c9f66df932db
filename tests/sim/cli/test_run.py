import csv
import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import sim
from tests.sim.studies import cliff

SMALL = ("--set", "seeds=2", "--set", "episodes=30")
PUBLIC = Path(__file__).parents[4] / "shared" / "data" / "seldonian_gridworld" / "gridworld_100episodes.csv"


def test_the_cliff_shows_a_safe_path_and_the_edge(tdlab):
    text = tdlab("run", "cliff-walking").out
    sarsa, q_learning = (
        text.split(f"\n{name}: the most common")[1].splitlines()[1:5] for name in ("sarsa", "q-learning")
    )
    assert sarsa[2].count("→") == 0
    assert q_learning[2] == "→ " * 11 + "↓"
    (folder,) = Path("logs").iterdir()
    assert str(folder) in text
    # The means of 2,000 trials, with three standard errors of 50.
    returns = [result.recent_return.value for result in sim.open_run(folder).results]
    assert returns == [pytest.approx(-27.0, abs=3 * 6.4 / 50**0.5), pytest.approx(-49.9, abs=3 * 7.2 / 50**0.5)]


@pytest.mark.parametrize("through", [None, "csv", "jsonl", "parquet"])
def test_replaying_a_run_or_its_export_gives_each_seeds_values_bit_for_bit(tdlab, through):
    report = json.loads(tdlab("run", "cliff-walking", *SMALL, "--out", "run", "--json").out)
    assert (report["out"], report["steps"]) == ("run", len(sim.open_run("run").steps))
    source = f"steps.{through}" if through else "run"
    if through:
        assert tdlab("export", "run", "steps", "--out", source).code == 0
    options = ("--actor", "q-learning", "--learner", "q-learning", "--set", "alpha=0.5", "--gamma", "1")
    assert tdlab("replay", source, *options, "--out", "again").code == 0
    live, again = sim.open_run("run").table("values", learner="q-learning"), sim.open_run("again").values
    assert again.filter(pl.col("visits") > 0).equals(live.filter(pl.col("visits") > 0))


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public data is not here")
def test_a_public_log_gives_its_known_start_value(tdlab):
    header = "episode,state,action,reward,probability"
    options = ("--header", header, "--column", "terminated=reward = 1", "--gamma", "0.9", "--passes", "50")
    report = json.loads(tdlab("replay", PUBLIC, "--learner", "q-learning", *options, "--json").out)
    assert report["findings"][0]["start_value"]["value"] == pytest.approx(0.9**3)


def test_a_replay_says_where_it_disagrees_and_recommends_only_what_was_tried(tdlab):
    Path("log.csv").write_text("state,action,reward\n" + "s,x,-2\n" * 3 + "s,y,-1\nt,z,-1\n")
    text = tdlab(
        "replay", "log.csv", "--learner", "q-learning", "--learner", "sarsa", "--ends", "every-row", "--out", "run"
    ).out
    assert "alpha = 0.1" in text
    assert "sarsa is on-policy: it evaluates the logged behaviour" in text
    assert ["s", "x", "75%", "y", "25%", "4"] in [line.split() for line in text.splitlines()]
    run = sim.open_run("run")
    assert run.table("policy", learner="q-learning").select("state", "action", "visits").rows() == [
        ("s", "y", 1),
        ("t", "z", 1),
    ]
    assert run.table("values", learner="q-learning", state="t")["value"].to_list() == [None, None, -0.1]


def test_going_through_a_log_again_adds_nothing_to_its_counts():
    log = pl.DataFrame({"state": ["s"] * 3, "action": ["x"] * 3, "reward": [1.0] * 3})
    assert sim.replay(log, ends="every-row", passes=7).policy["visits"].to_list() == [3]


def test_a_runs_probabilities_can_be_estimated_from_its_choices():
    run = sim.run(cliff(), log="parquet")
    steps = sim.replay(run, behaviour="estimate", log="parquet").steps
    shares = steps.select(pl.len().over("state", "action") / pl.len().over("state")).to_series()
    assert steps["probability"].to_list() == pytest.approx(shares.to_list())


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (["run", "clif-walking"], 'Did you mean "cliff-walking"?'),
        (
            ["run", "cliff-walking", "--set", "episods=5"],
            'episods: there is no such key here. Did you mean "episodes"?',
        ),
        (
            ["run", "cliff-walking", "--set", "learners.sarsa.alfa=1"],
            'learners.sarsa.alfa: there is no such key here. Did you mean "alpha"?',
        ),
        (["run", "cliff-walking", "--set", "learners.sarsaa.alpha=1"], 'Did you mean "sarsa"?'),
        (["run", "cliff-walking", "--set", "gamma=1.5"], "gamma: 1.5 will not do. Set it to a number from 0 to 1."),
        (["run", "cliff-walking", "--set", "gamma=nan"], "Set it to a finite number"),
        (["run", "cliff-walking", "--set", "seeds=true"], "Set it to a whole number"),
        (
            ["run", "cliff-walking", "--set", "learners.sarsa.policy.epsilon=2"],
            "learners.sarsa.policy.epsilon: 2.0 will not do",
        ),
        (["run", "cliff-walking", "--set", "learners.sarsa.watches=nobody"], "Choose from q-learning."),
        (["run", "cliff-walking", "--set", "environment={kind='table', path='no.csv'}"], "there is no file"),
        (["run", "cliff-walking", "--set", "seeds"], "Write KEY=VALUE"),
        (["run", "cliff-walking", "--log", "xml"], '"parquet" or "jsonl" or "summary"'),
        (["run", "cliff-walking", "--resume"], "Give its folder with --out"),
        (["run", "cliff-walking", "--out", "taken"], "Choose another --out"),
        (["replay", "no.csv", "--learner", "q-learning"], "no.csv"),
        (["export", "taken", "steps"], "is not a run"),
    ],
)
def test_bad_input_names_the_mend_and_writes_nothing(tdlab, arguments, mend):
    Path("taken").mkdir()
    Path("taken/mine.txt").touch()
    code, out, err = tdlab(*arguments)
    assert (code, out) == (2, "")
    assert mend in err
    assert sorted(map(str, Path().rglob("*"))) == ["taken", "taken/mine.txt"]


def test_divergence_fails_the_command_with_a_message(tdlab):
    code, _, err = tdlab("run", "cliff-walking", *SMALL, "--set", "learners.q-learning.alpha=1e30", "--out", "run")
    assert code == 1
    assert "q-learning, seed 0: a value overflowed" in err
    assert tdlab("export", "run", "updates").code == 0


def test_export_filters_and_has_a_column_for_each_swept_key(tdlab):
    tdlab("run", "cliff-walking", *SMALL, "--set", "sweep.learners.sarsa.alpha=[0.1, 1]", "--out", "run")
    text = tdlab(
        "export", "run", "updates", "--learner", "sarsa", "--seed", "1", "--episode", "3-4", "--state", "36"
    ).out
    rows = list(csv.DictReader(io.StringIO(text)))
    chosen = {(row["learner"], row["seed"], row["state"], row["episode"], row["learners.sarsa.alpha"]) for row in rows}
    assert chosen == {("sarsa", "1", "36", episode, alpha) for episode in "34" for alpha in ("0.1", "1.0")}
    assert all(row["alpha"] == row["learners.sarsa.alpha"] for row in rows)


def test_awkward_labels_stay_text_and_come_back_the_same(tdlab):
    labels = ["=1+1", "-1", "'=1", "[bold]", "<script>", "\x1b[31m"]
    pl.DataFrame({"state": labels, "action": labels[::-1], "reward": np.arange(6.0)}).write_parquet("log.parquet")
    assert (
        "\x1b"
        not in tdlab("replay", "log.parquet", "--learner", "q-learning", "--ends", "every-row", "--out", "run").out
    )
    tdlab("export", "run", "steps", "--out", "steps.csv")
    rows = csv.DictReader(Path("steps.csv").read_text().splitlines())
    assert [row["state"] for row in rows][:3] == [
        "'=1+1",
        "-1",
        "''=1",
    ]
    assert sim.replay("steps.csv", log="parquet").steps["state"].to_list() == labels


def test_verbose_prints_each_step_before_its_update(tdlab):
    err = tdlab("run", "cliff-walking", "--set", "seeds=1", "--set", "steps=2", "-v").err
    events = [line.split()[0] for line in err.splitlines() if "actor='sarsa'" in line]
    assert events == ["episode-start", "step", "update", "step", "update"]


def test_list_names_scenarios_and_kinds(tdlab):
    listed = json.loads(tdlab("list", "--json").out)
    assert "cliff-walking" in listed["scenarios"]
    assert all(description for entries in listed.values() for description in entries.values())
