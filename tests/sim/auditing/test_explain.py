import json
import shlex

import polars as pl
import pytest

import sim
from sim.auditing import retracing
from sim.engine import checkpoints
from sim.journal import recorder
from tests.sim.journal.forging import plant
from tests.sim.studies import SARSA, cliff

CORRIDOR = pl.DataFrame(
    {"episode": [0, 0, 0, 1, 1], "state": list("abcbc"), "action": ["go"] * 5, "reward": [1, 2, 4, 0, 16]}
)


@pytest.fixture
def replay(tdlab):
    CORRIDOR.write_csv("corridor.csv")
    return lambda kind, **keys: sim.replay(
        "corridor.csv", kind, out="run", gamma=0.5, alpha=0.5, ends="terminated", **keys
    )


def test_an_update_is_its_equation_with_the_numbers_filled_in(tdlab, replay):
    replay("q-learning")
    # Q(b) = 1 and Q(c) = 2 after the first episode.
    text = tdlab("explain", "run", "--update", 3).out
    assert "In state b, action go earned 0 and led to c. The next action was go. It is row 5 of corridor.csv." in text
    assert "γ·max Q(s′,·)" in text
    assert "target = 0 + 0.5 × 2 = 1\n  error  = 1 − 1 = 0\n  Q(b, go) ← 1 + 0.5 × 0 = 1" in text


def test_each_cell_that_a_trace_touched_is_shown(replay):
    found = sim.explain(replay("sarsa", lambda_=0.5), update=2)
    # δ = 4 and α = ½, with traces of 1, γλ and (γλ)².
    assert [(cell.state, cell.after - cell.before) for cell in found.cells] == [("c", 2), ("b", 0.5), ("a", 0.125)]


def test_an_update_in_a_burst_shows_its_whole_return_and_only_its_own_cell(replay):
    found = sim.explain(replay("mc"), update=1)
    assert (found.terms.rewards, found.terms.next_value, found.target) == ((2, 4), None, 4)
    assert [(cell.state, cell.action, cell.before, cell.after) for cell in found.cells] == [("b", None, 0, 2)]


def test_an_n_step_update_shows_its_rewards_and_the_value_after_them(tdlab, replay):
    replay("td", n=2, initial=8)
    assert "target = 1 + 0.5 × 2 + 0.25 × 8 = 4" in tdlab("explain", "run", "--update", 0).out


def test_an_update_over_tiles_touches_one_weight_in_each_tiling(tdlab):
    keys = {"kind": "sarsa", "alpha": 0.125, "features": {"kind": "tiles", "tilings": 4}}
    sim.run(cliff(environment="mountain-car", steps=5, learners={"car": keys}), "run")
    found = json.loads(tdlab("explain", "run", "--update", 0, "--json").out)
    assert [cell["after"] for cell in found["cells"]] == [-0.125] * 4
    assert "went from 0 to -0.5" in tdlab("explain", "run", "--update", 0).out
    assert tdlab("explain", "run", "--state", 0).code == 2


def test_a_value_is_traced_to_the_episodes_and_rows_that_moved_it_most(tdlab, replay):
    # Q(c): 0 → 2 → 9 in the first pass, and → 6.5 → 11.25 in the second.
    (found,) = sim.explain(replay("q-learning", passes=2), state="c").actions
    assert [point.value for point in found.course] == [2, 9, 6.5, 11.25]
    assert [(mover.episode, mover.change) for mover in found.episodes] == [(1, 11.75), (0, -0.5)]
    assert [(mover.file, mover.row) for mover in found.rows] == [("corridor.csv", 6), ("corridor.csv", 4)]
    assert "Q(c, go) went from 0 to 11.25" in tdlab("explain", "run", "--state", "c", "--action", "go").out


def test_a_history_says_how_much_came_through_traces(replay):
    (found,) = sim.explain(replay("sarsa", lambda_=0.5), state="a").actions
    assert (found.final, found.indirect) == (0.5 + 0.25 + 0.125, 0.25 + 0.125)


def test_a_late_update_is_reached_from_a_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "SEGMENT_ROWS", 64)
    scenario = cliff(steps=1000, stretch=50, learners={"sarsa": SARSA | {"lambda": 0.9}})
    plain = sim.run(scenario, tmp_path / "plain")
    monkeypatch.setattr(checkpoints, "SPACING", 200)
    monkeypatch.setattr(checkpoints, "_BYTES_A_STEP", 10**6)
    saved, starts, read = sim.run(scenario, tmp_path / "saved"), [], retracing.logged_steps
    monkeypatch.setattr(retracing, "logged_steps", lambda *given: starts.append(given[2]) or read(*given))
    for update in (799, 800, 950):
        found = sim.explain(saved.out, update=update)
        assert (found, found.recomputed) == (sim.explain(plain.out, update=update), {})
    assert starts == [600, 0, 800, 0, 800, 0]
    assert sim.explain(saved, state=36) == sim.explain(sim.run(scenario, log="parquet"), state=36)


def test_a_wrong_update_is_shown_beside_the_right_one(tdlab, replay):
    plant(replay("q-learning").out, "updates", 2, "after", lambda _: 3.0)
    assert "NOT what the logged steps give. Recomputed: after = 2.0" in tdlab("explain", "run", "--update", 2).out


@pytest.mark.parametrize(
    ("options", "mend"),
    [
        ([], "--update N"),
        (["--update", 5], "made 5 updates"),
        (["--state", "d"], "Choose from"),
        (["--state", "a", "--action", "og"], "go"),
    ],
)
def test_a_bad_question_names_its_mend(tdlab, replay, options, mend):
    replay("q-learning")
    done = tdlab("explain", "run", *options)
    assert (done.code, mend in done.err) == (2, True)


def test_the_command_that_an_audit_suggests_runs_as_it_stands(tdlab):
    sim.run(cliff(), "my run")
    verdict = tdlab("audit", "my run", "--against", "q-learning", "--learner", "q", "--set", "alpha=0.1").out
    command = verdict.splitlines()[1].partition("tdlab ")[2]
    assert tdlab(*shlex.split(command)).out.startswith("Update 0 of q")


def test_a_value_that_was_solved_for_is_not_put_down_to_the_last_row():
    rows = pl.DataFrame({"state": ["a", "b"], "action": "x", "reward": [5, 1]})
    run = sim.replay(rows, "fitted-q", ends="every-row", gamma=1.0, log="parquet")
    (found,) = sim.explain(run, state="a").actions
    assert (found.final, found.episodes, found.rows) == (5, (), ())
