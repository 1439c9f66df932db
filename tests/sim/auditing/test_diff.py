import json

import polars as pl

import sim
from tests.sim.studies import SARSA, Q, cliff


def bandit(rewards, actions="xy", **keys):
    rows = pl.DataFrame({"state": "s", "action": list(actions), "reward": rewards})
    return sim.replay(rows, "q-learning", ends="every-row", gamma=1.0, alpha=1.0, log="parquet", **keys)


def test_runs_that_differ_only_in_how_they_were_logged_are_the_same(tdlab):
    sim.run(cliff(), "one")
    sim.run(cliff(stretch=7, learners={"q": Q | {"initial": 0}}), "other", log="jsonl")
    sim.run(cliff(), "brief", log="summary")
    done = tdlab("diff", "one", "other", "--json")
    assert (done.code, [each["key"] for each in json.loads(done.out)["settings"]]) == (0, ["log", "stretch"])
    brief = tdlab("diff", "one", "brief")
    assert (brief.code, "Steps and updates were not compared" in brief.out) == (0, True)


def test_another_step_size_parts_at_the_first_update(tdlab):
    sim.run(cliff(), "one")
    sim.run(cliff(learners={"q": Q | {"alpha": 0.25}}), "other")
    found, done = sim.diff("one", "other"), tdlab("diff", "one", "other")
    assert [(each.key, each.first, each.second) for each in found.settings] == [("learners.q.alpha", 0.5, 0.25)]
    assert (found.first_update.number, found.first_update.field) == (0, "alpha")
    assert (done.code, "The first update that differs is number 0 of q, seed 0, in its alpha" in done.out) == (1, True)


def test_the_first_step_and_the_largest_differences_are_found():
    found = sim.diff(bandit([1.0, 2.0]), bandit([1.0, -3.0]))
    assert (found.first_step.number, found.first_step.field, found.first_step.second["reward"]) == (1, "reward", -3)
    assert [(gap.state, gap.action, gap.first, gap.second) for gap in found.values] == [("s", "y", 2, -3)]
    assert [(gap.first, gap.second, gap.stake) for gap in found.policies] == [(("y",), ("x",), 4)]


def test_runs_are_compared_by_their_labels_and_not_their_numbers():
    found = sim.diff(bandit([1.0, 2.0], "xy"), bandit([0.0, 1.0, 2.0], "axy"))
    assert (found.first_step.field, found.values, found.policies) == ("action", (), ())


def test_a_longer_run_parts_where_the_shorter_ends(tdlab):
    sim.run(cliff(steps=30), "one")
    sim.run(cliff(steps=40, seeds=2), "other")
    text = tdlab("diff", "one", "other").out
    assert "number 30 of q, seed 0: the first run ends before it" in text
    assert '"q", seed 1, in the second run' in text


def test_a_replay_is_paired_with_the_actor_that_it_repeats():
    run = sim.run(cliff(learners={"q-learning": Q, "sarsa": SARSA}), log="parquet")
    found = sim.diff(run, sim.replay(run, Q, actor="q-learning", log="parquet"))
    assert (found.trials, found.first_step, found.first_update, found.values) == (1, None, None, ())


def test_it_says_which_point_of_a_sweep_it_took_and_which_it_left_out(tdlab):
    sim.run(cliff(seeds=2), "one")
    sim.run(cliff(seeds=2, sweep={"learners.q.alpha": [0.1, 0.5]}), "swept")
    paired, left_out = tdlab("diff", "one", "swept").out.split("Left out")
    assert '"q", seeds 0, 1  ↔  "q" at point 0 (learners.q.alpha = 0.1), seeds 0, 1' in paired
    assert '"q" at point 1 (learners.q.alpha = 0.5), seeds 0, 1, in the second run' in left_out


def test_it_says_whom_it_paired_by_name_or_in_order():
    run = sim.run(cliff(learners={"q-learning": Q, "sarsa": SARSA}), log="parquet")
    (by_name,) = sim.diff(run, sim.replay(run, Q, actor="sarsa")).paired
    assert (by_name.first, by_name.second) == ('"q-learning", seed 0', '"q-learning" replaying "sarsa", seed 0')
    (in_order,) = sim.diff(sim.run(cliff()), sim.run(cliff(seed=7, learners={"s": SARSA}))).paired
    assert (in_order.first, in_order.second) == ('"q", seed 0', '"s", seed 7')
