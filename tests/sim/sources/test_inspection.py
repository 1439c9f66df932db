import json

import pytest

from sim.cli import main
from sim.sources.inspection import Coverage, Spread, inspect
from tests.sim.sources.logs import written

LOG = "Episode,State,Action,Gain,Terminated\n1,a,x,1,0\n1,b,y,2,1\n2,a,x,7,0"


def test_inspection_counts_episodes_returns_and_coverage(tmp_path):
    found = inspect(written(tmp_path, LOG), column={"reward": "gain"})
    assert (found.steps, found.terminated, found.truncated) == (3, 1, 1)
    assert (found.returns, found.lengths) == (Spread(3, 5, 7), Spread(1, 1.5, 2))
    assert (found.actions, found.coverage) == ({"x": 2, "y": 1}, Coverage(pairs=4, seen=2, rare=2))
    assert (found.columns["reward"], found.problems) == ("gain", ())


def test_the_command_prints_json(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", str(written(tmp_path, LOG)), "--column", "reward=-gain", "--json"])
    assert json.loads(capsys.readouterr().out)["returns"]["mean"] == -5


def test_the_command_lists_every_problem_with_its_row(tmp_path, capsys):
    path = written(tmp_path, LOG + "\n3,,x,1,1\n4,a,\x1b[2Jx,oops,1\n5,a,x,1,maybe")
    with pytest.raises(SystemExit, match="2"):
        main(["inspect", str(path), "--column", "reward=gain"])
    shown = capsys.readouterr()
    for problem in ("row 5: state is blank", 'row 6: reward is "oops"', 'row 7: terminated is "maybe"'):
        assert problem in shown.err
    assert "\\x1b[2Jx" in shown.out
