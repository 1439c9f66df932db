import json
import math

import pytest

from learners.errors import BadInput
from sim.cli import main
from sim.environments.grid import grid
from sim.solution_file import load_solution
from sim.solving import solve


@pytest.fixture
def tdlab_solve(capsys, tmp_path, monkeypatch):
    """Run the command in a folder where staying costs 1 and leaving 5."""
    monkeypatch.chdir(tmp_path)
    rows = "state,action,next_state,probability,reward,terminated\nhere,stay,here,1,-1,0\nhere,leave,out,1,-5,1\n"
    (tmp_path / "model.csv").write_text(rows)
    (tmp_path / "stay.csv").write_text("state,action,probability\nhere,stay,1\n")
    (tmp_path / "room.toml").write_text('gamma = 1\n[environment]\nkind = "table"\npath = "model.csv"\nstart = "here"')

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["solve", *arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ((), -5),
        (("--policy", "uniform"), -6),
        (("--policy", "stay.csv", "--method", "policy-iteration"), -5),
        (("--policy", "stay.csv", "--set", "gamma=0.5"), -2),
        (("--policy", "uniform", "--set", "solve.method=value-iteration"), -6),
        (("--method", "value-iteration", "--set", "solve.policy=uniform"), -5),
    ],
)
def test_json_holds_the_values_by_label_within_the_bound(tdlab_solve, options, value):
    code, out, _ = tdlab_solve("room.toml", "--json", *options)
    found = json.loads(out)
    assert code == 0
    assert abs(found["start_value"] - value) <= found["error_bound"] <= 1e-6
    assert found["values"] == {"here": found["start_value"], "out": 0}


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (("--policy", "stay.csv"), 2, 'never ends once it is in state "here"'),
        (("--method", "value-iteratoin"), 2, '"value-iteration"'),
        (("--method", "value-iteration", "--policy", "uniform"), 2, "would ignore it"),
        (("--method", "policy-evaluation"), 2, "needs a policy"),
        (("--set", "solve.tolerence=1"), 2, 'solve.tolerence: there is no such key here. Did you mean "tolerance"'),
        (("--set", "solve.initial={her = 1}"), 2, 'Did you mean "here"'),
        (("--set", "environment.start=hall"), 2, "environment.start"),
        (("--out", "."), 2, "never overwritten"),
        (("--method", "value-iteration", "--set", "solve.max_sweeps=2"), 1, "Raise max_sweeps"),
    ],
)
def test_what_cannot_be_solved_says_why(tdlab_solve, options, code, message):
    found, out, err = tdlab_solve("room.toml", *options)
    assert (found, out) == (code, "")
    assert message in err


def test_the_text_says_whether_the_time_limit_is_counted(tdlab_solve):
    out = tdlab_solve("room.toml", "--policy", "uniform", "--set", "max_steps=2")[1]
    assert "with no time limit" in out
    assert "Start value: -6," in out
    assert "limit of 2 steps, this policy earns -4.5" in out


def test_a_grid_is_drawn_with_its_ties(tdlab_solve):
    out = tdlab_solve("gridworld", "--method", "value-iteration")[1]
    assert " G -1 -2 -3\n" in out
    assert out.split("Policy\n")[1].splitlines()[0].split() == ["G", "←", "←", "↓←"]


def test_a_saved_solution_loads_without_its_model(tmp_path):
    solution = solve(grid("S.G#."), "value-iteration", gamma=1, initial=[0, 5], out=tmp_path / "out")
    saved = load_solution(tmp_path / "out")
    assert saved.values.tolist() == [-2, -1, 0, 0, -math.inf]
    assert saved.residuals.tolist() == solution.residuals.tolist()
    assert (saved.space.picture, [attempt.initial for attempt in saved.attempts]) == (("S.G#.",), ["0", "5"])
    (tmp_path / "out" / "solution.json").write_text("[1]")
    with pytest.raises(BadInput, match="no saved solution"):
        load_solution(tmp_path / "out")


def test_gamma_has_no_default():
    with pytest.raises(BadInput, match="gamma: the discount has no default"):
        solve(grid("SG"))


def test_a_policy_file_that_lacks_a_state_is_named(tmp_path):
    (tmp_path / "policy.csv").write_text("state,action\n24,0\n")  # The start is 36.
    with pytest.raises(BadInput, match=r'policy.csv does not list every state .* "\d+" .* List that state'):
        solve("cliff-walking", policy=tmp_path / "policy.csv")
