"""Logs that could be misread without a word."""

import pandas as pd
import pytest

from learners.errors import BadInput
from sim.sources.inspection import inspect
from sim.sources.opening import load
from tests.sim.sources.logs import column, loaded, steps, written

TIMED = "episode,time,state,action,reward\n1,{},b,x,0\n1,{},a,x,1"
FINAL = """episode,time,state,action,reward,probability,terminated
1,0,a,x,1,0.5,no
1,1,b,y,2,0.5,no
1,3,end,,{},,yes
2,0,a,x,4,0.5,no
2,3,b,,,,"""


def test_dates_named_time_order_the_rows_but_do_not_discount(tmp_path):
    source = loaded(tmp_path, TIMED.format("2024-01-09 10:00", "2024-01-02 10:00"), ends="terminated")
    assert (column(source, "state"), column(source, "discount")) == (["a", "b"], [0.9, 0.9])


@pytest.mark.parametrize("times", [(9, 2), ("14:05", "09:30")])
def test_other_times_that_run_backwards_get_two_mends_that_work(tmp_path, times):
    text = TIMED.format(*times)
    with pytest.raises(BadInput, match=r"row 3: time is earlier.*step=time.*time=0"):
        loaded(tmp_path, text, ends="terminated")
    assert column(loaded(tmp_path, text, ends="terminated", column={"time": 0}), "state") == ["b", "a"]
    assert column(loaded(tmp_path, text, ends="terminated", column={"step": "time"}), "state") == ["a", "b"]


def test_a_time_that_is_no_time_is_ignored(tmp_path):
    assert column(loaded(tmp_path, TIMED.format("night", ""), ends="terminated"), "state") == ["b", "a"]


def test_a_date_that_misses_the_given_format_is_told_so(tmp_path):
    with pytest.raises(BadInput, match='does not fit the format "%d/%m/%Y"'):
        loaded(tmp_path, TIMED.format("01/02/2024 10:00", ""), ends="terminated", time_format="%d/%m/%Y")


@pytest.mark.parametrize("ids", ["episode", "unnamed"])
def test_a_final_row_gives_the_last_step_its_next_state_end_and_duration(tmp_path, ids):
    source = loaded(tmp_path, FINAL.format("").replace("episode", ids), final_rows="state", time_unit=1)
    assert steps(source) == [
        (0, "a", "x", 1, "b", ""),
        (0, "b", "y", 2, "end", "terminated"),
        (1, "a", "x", 4, "b", "truncated"),
    ]
    assert column(source, "duration") == [1, 2, 3]


def test_a_final_rows_reward_is_neither_lost_nor_guessed_at(tmp_path):
    with pytest.raises(BadInput, match=r"row 4: action is blank.*--final-rows state"):
        loaded(tmp_path, FINAL.format(10))
    with pytest.raises(BadInput, match=r"row 4: this final row has a reward.*--final-rows reward"):
        loaded(tmp_path, FINAL.format(10), final_rows="state")
    assert column(loaded(tmp_path, FINAL.format(10), final_rows="reward"), "reward") == [1, 12, 4]


def test_a_blank_action_within_an_episode_is_no_final_row(tmp_path):
    with pytest.raises(BadInput, match="row 3: action is blank, but the episode has later rows"):
        loaded(tmp_path, FINAL.format("").replace("b,y", "b,"), final_rows="state")


def test_inspection_shows_letter_case_states_and_unused_columns(tmp_path):
    path = written(tmp_path, "Risk Level,action,reward,Done\nLow,x,1,1\nlow,x,2,1")
    found = inspect(path, column={"state": "Risk Level"}, ends="every-row")
    assert (found.first_states, found.unused) == (("Low", "low"), ("Done",))
    assert """--column 'state=lower("Risk Level")'""" in found.notes[0]
    mended = inspect(path, column={"state": 'lower("Risk Level")'}, ends="every-row")
    assert (mended.first_states, mended.notes) == (("low",), ())


@pytest.mark.parametrize("twin", ["wait.", "ｗａｉｔ", "wait\0", "wait\u200b"])
def test_labels_that_look_alike_are_pointed_out(tmp_path, twin):
    found = inspect(written(tmp_path, f"state,action,reward\n1.5,wait,1\n15,{twin},2"), ends="every-row")
    assert [note.split(" look alike")[0] for note in found.notes] == [f"The actions 'wait' and {twin!r}"]


def test_pandas_intervals_are_labels():
    frame = pd.DataFrame({"state": pd.cut([1, 7], [0, 5, 10]), "action": "x", "reward": 0})
    assert column(load(frame, ends="every-row"), "state") == ["(0, 5]", "(5, 10]"]


def test_rows_that_time_cannot_order_are_counted(tmp_path):
    source = loaded(tmp_path, TIMED.format("2024-01-02", "2024-01-02"), ends="terminated")
    assert "keep the file's order: 1 " in source.notes[0]


def test_dates_that_cannot_be_read_are_not_also_called_repeats(tdlab, tmp_path):
    path = written(tmp_path, "episode,step,state,action,reward\n1,01/06/2025,a,x,1\n1,08/06/2025,a,x,1")
    out = "".join(tdlab("inspect", path, "--ends", "terminated")[1:])
    assert ("Problems: 2." in out, "has this step already" in out) == (True, False)


def test_ends_that_a_column_overrules_are_pointed_out(tmp_path):
    found = inspect(written(tmp_path, "episode,state,action,reward,terminated\n1,a,x,1,no"), ends="terminated")
    assert any(note.startswith("--ends is ignored") for note in found.notes)
