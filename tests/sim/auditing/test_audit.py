import json
import shutil

import numpy as np
import polars as pl
import pytest

import sim
from learners import Learner
from learners.errors import BadInput
from sim.journal import recorder
from sim.journal.digest import run_digest
from tests.sim.journal.forging import edit_journal, edit_lines, plant, streams
from tests.sim.studies import SARSA, Q, Ring, cliff

STUDENT = """
from pathlib import Path
from learners import Learner

Path("ran").touch()

class Mine(Learner):
    def on_step(self, step):
        {body}
"""
RIGHT = (
    "self.values.move_toward(step, step.reward + step.discount * (not step.terminated) * self.values.best_next(step))"
)
FORGETS_GAMMA = "self.values.move_toward(step, step.reward + (not step.terminated) * self.values.best_next(step))"
WATCHED = {"behaviours": {"wander": {"kind": "uniform"}}, "learners": {"q": Q | {"watches": "wander"}}, "max_steps": 20}


@pytest.fixture(params=["parquet", "jsonl"])
def folder(request, tmp_path):
    return sim.run(cliff(episodes=3, seeds=2, max_steps=40), tmp_path / "run", log=request.param).out


def student_run(tmp_path, body):
    (tmp_path / "mine.py").write_text(STUDENT.format(body=body))
    run = sim.run(
        cliff(gamma=0.9, episodes=3, max_steps=50, learners={"mine": {"kind": "mine.py:Mine", "alpha": 0.5}}), "run"
    )
    (tmp_path / "ran").unlink()
    return run


def test_a_run_is_verified_with_its_digest_and_count_of_updates(tdlab, folder):
    done, run = tdlab("audit", folder, "--json"), sim.open_run(folder)
    found = json.loads(done.out)
    assert done.code == 0
    assert [found[key] for key in ("verdict", "digest", "updates", "first_fault")] == [
        "verified",
        run.digest,
        run.step_count,
        None,
    ]
    assert "unkeyed chain" in tdlab("audit", folder).out


def test_a_run_in_memory_is_verified():
    assert sim.audit(sim.run(cliff(learners={"q": Q, "sarsa": SARSA}), log="parquet"), rerun=True)


def test_the_command_names_the_first_wrong_update(tdlab, folder):
    plant(folder, "updates", 50, "target", lambda value: value + 1)
    plant(folder, "updates", 7, "after", lambda value: value + 1)
    done = tdlab("audit", folder)
    assert done.code == 1
    assert done.out.startswith("diverged: q, seed 0, update 7, episode 0, step 7: after is logged as")


@pytest.mark.parametrize(
    ("table", "row", "field", "change", "named"),
    [
        ("steps", 5, "probability", lambda p: p / 2, "probability"),
        ("steps", 5, "state", lambda state: (state + 1) % 48, "state"),
        ("steps", 5, "step", lambda step: step + 1, "step"),
        ("steps", 5, "episode", lambda episode: episode + 1, "episode"),
        ("steps", 5, "time", lambda time: time + 0.5, "time"),
        ("steps", 5, "discount", lambda _: 0.99, "discount"),
        ("steps", 39, "truncated", lambda _: False, "truncated"),
        ("episodes", 1, "return", lambda total: total + 1, "return"),
        ("values", 3, "value", lambda value: value + 1, "value"),
        ("values", 3, "visits", lambda visits: visits + 1, "visits"),
    ],
)
def test_a_number_that_does_not_follow_is_named(folder, table, row, field, change, named):
    plant(folder, table, row, field, change)
    found = sim.audit(folder)
    assert (found.verdict, found.first_fault.table, found.first_fault.field) == ("diverged", table, named)


@pytest.mark.parametrize("keys", [{"learners": {"sarsa": SARSA}}, WATCHED], ids=["drawn ahead", "behaviour"])
def test_a_probability_is_held_to_the_policy(tmp_path, keys):
    chance = sim.run(cliff(episodes=2, **keys), tmp_path).steps["probability"][9]
    assert sim.audit(tmp_path)
    plant(tmp_path, "steps", 9, "probability", lambda p: np.nextafter(p, 0))
    fault = sim.audit(tmp_path).first_fault
    assert (fault.step, fault.field, fault.expected) == (9, "probability", chance)


@pytest.mark.parametrize(
    ("field", "value"), [("mean_return", 0.0), ("recent_return", 0.0), ("time", 1.0), ("gamma", 0.5)]
)
def test_the_reported_summary_is_held_to_the_steps(folder, field, value):
    edit_journal(folder, lambda entries: streams(entries)[-1].update({field: value}))
    fault = sim.audit(folder).first_fault
    assert (fault.seed, fault.field, fault.logged) == (1, field, value)


def test_a_seed_that_is_left_out_is_named(folder):
    edit_journal(folder, lambda entries: entries[0]["scenario"].update(seeds=3))
    assert sim.audit(folder).first_fault.message == "q, seed 2, point 0: the log is sealed without this trial"


def test_a_trial_that_stops_short_of_its_budget_is_named(folder):
    edit_journal(folder, lambda entries: entries[0]["scenario"].update(episodes=4))
    assert "budget" in sim.audit(folder).first_fault.message


@pytest.mark.parametrize(
    "change", [lambda e: e[-1].update(digest="0" * 64), lambda e: streams(e)[-1].update(digest="0")]
)
def test_a_digest_that_is_not_the_rows_own_is_damage(folder, change):
    edit_journal(folder, change)
    assert sim.audit(folder).verdict == "damaged"


@pytest.mark.parametrize(("field", "value"), [("seed", 7), ("trial", 1)])
def test_rows_that_claim_another_owner_are_damage(folder, field, value):
    plant(folder, "updates", 3, field, lambda _: value)
    assert f"its {field} is not" in sim.audit(folder).first_fault.message


@pytest.mark.parametrize(
    "change",
    [lambda lines: lines[0].update(state=1), lambda lines: lines.pop(0), lambda lines: lines.insert(3, lines[0])],
)
def test_episode_start_lines_must_match_their_steps(tmp_path, change):
    edit_lines(sim.run(cliff(episodes=1), tmp_path, log="jsonl").out, "steps", change)
    assert "episode-start" in sim.audit(tmp_path).first_fault.message


def test_a_complete_rewrite_is_exposed_only_by_the_digest_or_a_rerun(tdlab, tmp_path):
    honest = sim.run(cliff(episodes=2), "honest")
    # An honest run in an easier world, passed off under the settings of the real one.
    sim.run(cliff(episodes=2, max_steps=5), "forged")
    edit_journal(tmp_path / "forged", lambda entries: entries[0]["scenario"].pop("max_steps"))
    log = sim.open_run("forged").log
    edit_journal(tmp_path / "forged", lambda entries: entries[-1].update(digest=run_digest(log.header, log.ordered())))
    assert tdlab("audit", "forged").code == 0
    assert tdlab("audit", "forged", "--expect", honest.digest).code == 1
    assert tdlab("audit", "honest", "--expect", honest.digest.upper()).code == 0
    fault = sim.audit("forged", rerun=True).first_fault
    assert (fault.table, fault.step) == ("steps", 4)


def test_a_summary_log_is_verified_only_by_a_rerun(tdlab, tmp_path):
    sim.run(cliff(episodes=3, measure=True, evaluation={"episodes": 1}, max_steps=50), "run", log="summary")
    assert (tdlab("audit", "run").code, tdlab("audit", "run", "--rerun").code) == (3, 0)
    edit_journal(tmp_path / "run", lambda e: streams(e)[-1]["learners"]["q"]["measures"].update(evaluation_return=1.0))
    assert sim.audit("run", rerun=True).first_fault.field == "measures"


def test_a_plug_in_runs_only_when_trusted(tdlab, tmp_path):
    student_run(tmp_path, RIGHT)
    refused = tdlab("audit", "run")
    assert (refused.code, "--trust-code" in refused.err) == (2, True)
    for command in (["explain", "run", "--update", 3], ["diff", "run", "run"], ["export", "run", "values"]):
        assert tdlab(*command).code == 0
    assert tdlab("audit", "run", "--against", "q-learning").code == 0
    assert not (tmp_path / "ran").exists()
    assert tdlab("audit", "run", "--trust-code", "--rerun").code == 0
    assert (tmp_path / "ran").exists()
    edit_journal(tmp_path / "run", lambda entries: entries[0]["code"].update({"mine.py:Mine": "0" * 64}))
    assert "source of" in sim.audit("run", trust_code=True).first_fault.message


def test_a_teacher_finds_a_students_first_wrong_update(tdlab, tmp_path):
    run = student_run(tmp_path, FORGETS_GAMMA)
    # γ first matters where the next state's best value is not 0, and so the target is not the reward.
    first = (run.updates["target"] != run.steps["reward"]).arg_true()[0]
    fault = json.loads(tdlab("audit", "run", "--against", "q-learning", "--json").out)["first_fault"]
    assert (fault["learner"], fault["update"], fault["field"]) == ("mine", first, "target")
    fault = sim.audit("run", against="q-learning", keys={"alpha": 0.25}).first_fault
    assert (fault.update, fault.field) == (0, "alpha")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "mend"),
    [
        (["--against", "sarza"], '"sarsa"'),
        (["--set", "alpha=1"], "--against"),
        (["--against", "sarsa", "--set", "lamda=1"], '"lambda"'),
        (["--source", "x.csv"], "--rerun"),
    ],
)
def test_a_bad_option_names_its_mend(tdlab, options, mend):
    done = tdlab("audit", sim.run(cliff(episodes=1), "run").out, *options)
    assert (done.code, mend in done.err) == (2, True)


def test_an_environment_given_in_python_is_needed_only_for_a_rerun(tmp_path):
    learners = {"q": Q, "shadow": Q | {"watches": "q", "gamma": 0.5}}
    sim.run(cliff(environment={"kind": Ring}, gamma=0.9, learners=learners), tmp_path)
    assert sim.audit(tmp_path)
    with pytest.raises(BadInput, match="given in Python"):
        sim.audit(tmp_path, rerun=True)
    assert sim.audit(tmp_path, rerun=True, objects=[Ring])


def test_a_replay_is_rerun_only_from_data_that_the_user_names(tdlab, tmp_path):
    rows = pl.DataFrame(
        {"episode": [0, 0, 1], "state": ["a", "b", "a"], "action": ["x", "y", "y"], "reward": [0, 1, 2]}
    )
    rows.write_csv("visits.csv")
    rows.with_columns(pl.col("reward") * 2).write_csv("other.csv")
    sim.replay("visits.csv", "q-learning", out="run", gamma=0.9, passes=3, ends="terminated")
    assert tdlab("audit", "run").code == 0
    assert "--source" in tdlab("audit", "run", "--rerun").err
    assert tdlab("audit", "run", "--rerun", "--source", "visits.csv").code == 0
    assert sim.audit("run", rerun=True, source="other.csv").first_fault.field == "reward"


def test_another_platform_is_held_to_a_stated_tolerance_only_where_a_rule_needs_one(tmp_path):
    learners = {"decaying": Q | {"alpha": {"kind": "harmonic", "power": 0.7}}, "q": Q}
    for name, keys in learners.items():
        folder = sim.run(cliff(episodes=2, learners={name: keys}), tmp_path / name).out
        edit_journal(folder, lambda entries: entries[0].update(platform="elsewhere"))
        assert any("tolerance of 1e-09" in line for line in sim.audit(folder).checked) == (name == "decaying")
        plant(folder, "updates", 5, "after", lambda value: value * (1 + 1e-13))
        # Within the tolerance, it is the stream's digest that objects.
        assert sim.audit(folder).verdict == ("damaged" if name == "decaying" else "diverged")
        plant(folder, "updates", 5, "after", lambda value: value * (1 + 1e-6))
        assert sim.audit(folder).first_fault.update == 5


@pytest.mark.filterwarnings("ignore::sim.runs.launch.TrialWarning")
def test_a_trial_that_diverged_is_verified(tmp_path):
    run = sim.run(
        cliff(learners={"q": Q | {"alpha": 1e30}, "shadow": Q | {"alpha": 1e60, "watches": "q"}}), tmp_path, log="jsonl"
    )
    assert run.streams[0].status == "diverged"
    assert sim.audit(tmp_path, rerun=True)


class Fragile(Learner):
    def __init__(self, setup):
        self.values, self.breaks = setup.action_values(), setup.seed == 1

    def on_step(self, step):
        self.values.move_toward(step, step.reward)
        if self.breaks and step.number == 5:
            raise RuntimeError("broken")


@pytest.mark.filterwarnings("ignore::sim.runs.launch.TrialWarning")
def test_an_update_from_a_step_that_never_ended_is_not_called_verified(tmp_path):
    sim.run(cliff(seeds=2, episodes=1, max_steps=10, learners={"fragile": {"kind": Fragile}}), tmp_path)
    found = sim.audit(tmp_path, objects=[Fragile])
    assert (found.verdict, found.updates) == ("incomplete", 10 + 5)
    assert sim.audit(tmp_path, objects=[Fragile], rerun=True)


@pytest.mark.filterwarnings("ignore::sim.runs.launch.TrialWarning")
def test_a_watcher_that_failed_leaves_its_trial_incomplete_and_not_wrong(tmp_path):
    learners = {"q": Q, "fragile": {"kind": Fragile, "watches": "q"}}
    sim.run(cliff(seeds=2, episodes=3, max_steps=10, learners=learners), tmp_path)
    assert sim.audit(tmp_path, objects=[Fragile]).verdict == "incomplete"


def test_a_sweep_is_verified_across_many_segments(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "SEGMENT_ROWS", 64)
    learners = {"q": Q, "shadow": SARSA | {"watches": "q"}}
    run = sim.run(
        cliff(steps=500, stretch=37, seeds=2, learners=learners, sweep={"gamma": [0.5, 1]}), tmp_path / "run", jobs=1
    )
    assert len(run.log.segments) > 50
    assert sim.audit(run.out, rerun=True).updates == len(run.updates)
    shutil.copy(first := min((run.out / "steps").iterdir()), first.with_name("again.parquet"))
    assert sim.audit(run.out).first_fault.message == "steps/again.parquet: the journal does not name it"


def two_tills(env, agent, rng):
    def till(name):
        maker, waits = agent.named(name), rng.stream(name)
        for customer in range(10**9):
            action = maker.decide(state=customer % 3, legal=["fast", "slow"][: 1 + customer % 2], suggested="fast")
            yield env.timeout(waits.exponential(1.0))
            maker.reward(waits.random() + (action == "slow"))
            if customer % 7 == 6:
                maker.end()

    for name in ("left", "right"):
        env.process(till(name))


def test_a_models_interleaved_decision_makers_are_audited_without_the_model(tmp_path):
    environment = {"kind": "simpy", "model": two_tills, "actions": ["fast", "slow"]}
    behaviours = {"advice": {"kind": "suggested"}, "wander": {"kind": "uniform"}}
    keys = {"learners": {"sarsa": SARSA | {"lambda": 0.5}}, "behaviours": behaviours}
    steps = sim.run(cliff(environment=environment, gamma=0.9, steps=200, **keys), tmp_path).table(
        "steps", learner="sarsa"
    )
    found = sim.audit(tmp_path)
    assert (found.verdict, found.updates) == ("verified", 200)
    assert any("probabilities of advice" in line for line in found.not_checked)
    assert sim.audit(tmp_path, rerun=True, objects=[two_tills])
    assert sim.explain(tmp_path, update=150).recomputed == {}
    row = ((steps["lane"] == "right") & (steps["step"] == 3)).arg_true()[1]
    plant(tmp_path, "steps", row, "probability", lambda p: p / 2)
    fault = sim.audit(tmp_path).first_fault
    assert (fault.episode, fault.step, fault.field) == (steps["episode"][row], 3, "probability")
