import math

import numpy as np
import polars as pl
import pytest

from learners.errors import BadInput
from sim.sources.opening import load, open_source
from sim.sources.options import SourceOptions
from tests.sim.sources.logs import column, loaded, returns, steps, written

PLAIN = "episode,state,action,reward\n1,a,x,1\n1,b,y,2\n2,a,x,4"
CHOICES = "state,action,reward\ns,x,0\ns,x,0\ns,x,0\ns,y,1"


def test_shuffled_and_interleaved_rows_give_what_the_sorted_file_gives(tmp_path):
    rows = ["A,1,007,x,1", "A,2,7,y,2", "A,10,10,x,3", "B,1,7,y,4", "B,2,9,x,5"]
    texts = [
        "\n".join(["episode,step,state,action,reward", *(rows[at] for at in order)])
        for order in (range(5), (2, 4, 0, 3, 1))
    ]
    ordered, shuffled = (loaded(tmp_path, text, ends="terminated") for text in texts)
    assert steps(shuffled) == steps(ordered)
    assert column(shuffled, "reward") == [1, 2, 3, 4, 5]
    assert column(shuffled, "row") == [4, 6, 2, 5, 3]
    assert shuffled.recordings[0].space.labels == ("007", "7", "9", "10")


def test_episode_ids_007_and_7_differ(tmp_path):
    source = loaded(tmp_path, "episode,state,action,reward\n007,a,x,1\n7,a,x,2\n7.0,a,x,4", ends="terminated")
    assert returns(source) == [1, 6]
    assert source.recordings[0].episode_ids() == ["007", "7"]


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_file_of_many_pieces_gives_every_step_in_its_place(tmp_path, monkeypatch, shuffled):
    for name, size in {"tables.text.PIECE_BYTES": 900, "tables.delimited.LARGE_BYTES": 100}.items():
        monkeypatch.setattr(f"sim.{name}", size)
    for name in ("ordering.BATCH_ROWS", "log.PAGE_ROWS", "spool.MEMORY_BYTES", "opening.LOADED_ROWS"):
        monkeypatch.setattr(f"sim.sources.{name}", 70)
    lengths = [3, 1, 400, 1, 1, 90, 60, 44]
    episode, step = np.repeat(range(8), lengths), np.concatenate([np.arange(length) for length in lengths])
    states = [str(at % 11) for at in range(599)] + ["007"]
    rewards = [at if at < 300 else at + 0.5 for at in range(600)]
    lines = [f"{90 - e},{t},{s},{t % 2},{r}" for e, t, s, r in zip(episode, step, states, rewards, strict=True)]
    if shuffled:
        lines.append(lines.pop(2))
    source = loaded(tmp_path, "\n".join(["episode,step,state,action,reward", *lines]), ends="terminated")
    assert (column(source, "episode"), column(source, "step")) == (episode.tolist(), step.tolist())
    assert (column(source, "state"), column(source, "reward")) == (states, rewards)
    assert column(source, "time") == list(range(600))
    assert returns(source) == np.bincount(episode, rewards).tolist()


def test_the_following_row_gives_the_next_state_and_action(tmp_path):
    source = loaded(tmp_path, PLAIN, ends="truncated")
    assert steps(source) == [(0, "a", "x", 1, "b", ""), (0, "b", "y", 2, "b", "blind"), (1, "a", "x", 4, "a", "blind")]
    assert column(source, "next_action") == ["y", None, None]
    assert returns(source) == [3, 4]
    assert "do not bootstrap: 2 (" in source.notes[0]
    assert not source.has_probabilities
    assert np.isnan(column(source, "probability")).all()


def test_an_episode_without_its_terminated_flag_is_truncated(tmp_path):
    source = loaded(tmp_path, "episode,state,action,reward,next_state,terminated\n1,a,x,0,b,no\n2,a,x,0,,YES")
    assert column(source, "end") == ["truncated", "terminated"]
    assert any('no logged action, which keep their initial values: 1 (the first: "b")' in note for note in source.notes)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (PLAIN, {"ends": None}, "--ends terminated"),
        (PLAIN, {"gamma": None}, "--gamma"),
        (CHOICES, {"ends": None}, "--column episode=NAME"),
        (PLAIN + "\n2,a,x,", {}, "row 5: reward is blank.*--blank-reward 0"),
        (PLAIN + "\n\n2,a,x,lots", {}, 'row 6: reward is "lots"'),
        (PLAIN + "\n2,a,x,inf", {}, 'row 5: reward is "inf"'),
        (PLAIN + "\n2,a,x,lots", {"column": {"reward": "reward + reward"}}, 'row 5: reward is "lots"'),
        (PLAIN + "\n2, ,x,1", {}, "row 5: state is blank"),
        (PLAIN + "\n,a,x,1", {}, "row 5: episode is blank"),
        (PLAIN, {"column": {"terminated": "reward = 1"}}, "row 2: terminated is true, but the episode has later"),
        (PLAIN, {"column": {"step": 1}}, "row 3: its episode has this step already"),
        (PLAIN, {"column": {"rewrd": 1}}, 'Did you mean "reward"'),
        (PLAIN, {"column": {"reward": "rewrd"}}, 'no column "rewrd".*Did you mean "reward"'),
        (PLAIN, {"column": {"reward": "reward +"}}, "neither a column nor SQL"),
        (PLAIN, {"column": {"reward": "reward - avg(reward)"}}, "one row at a time"),
        (PLAIN, {"actions": "x,z"}, 'row 3: action is "y", which --actions does not list'),
        (PLAIN, {"max_steps": 1}, "row 3: its episode is longer"),
        (PLAIN, {"where": "reward > 9"}, "no row of"),
        (PLAIN, {"behaviour": "unifrom"}, "uniform, estimate or a policy file"),
        ("1,a,x,1\n1,b,y,2", {}, "--header"),
        ("state,action,reward", {}, "no rows"),
    ],
)
def test_nothing_is_guessed_and_errors_name_the_row_and_the_mend(tmp_path, text, options, message):
    with pytest.raises(BadInput, match=message):
        loaded(tmp_path, text, **{"ends": "terminated"} | options)


@pytest.mark.parametrize("chance", ["0", "1.5", "-0.1", ""])
def test_an_impossible_probability_names_its_row(tmp_path, chance):
    text = f"state,action,reward,probability\ns,x,0,0.5\ns,y,1,{chance}"
    with pytest.raises(BadInput, match=f"row 3: probability is {chance or 'blank'}.*--behaviour estimate"):
        loaded(tmp_path, text, ends="every-row")
    assert column(loaded(tmp_path, text, ends="every-row", behaviour="estimate"), "probability") == [0.5, 0.5]


def test_estimated_probabilities_are_shares_of_the_state(tmp_path):
    source = loaded(tmp_path, CHOICES + "\nt,x,0", None, ends="every-row", behaviour="estimate")
    assert column(source, "probability") == [0.75, 0.75, 0.75, 0.25, 1]
    assert source.behaviour == "estimated"


def test_uniform_ranges_over_all_actions_and_maxima_over_those_seen(tmp_path):
    options = {"ends": "every-row", "behaviour": "uniform", "actions": "y,x"}
    source = loaded(tmp_path, "state,action,reward\ns,x,-1", **options)
    assert column(source, "probability") == [0.5]
    assert source.recordings[0].space.actions == ("y", "x")
    assert source.recordings[0].space.supported.tolist() == [[False, True]]
    assert loaded(tmp_path, "state,action,reward\ns,x,-1", legal="all", **options).recordings[0].space.supported is None


def test_a_behaviour_file_must_explain_every_row(tmp_path):
    policy = written(tmp_path, "state,action,probability\ns,x,0.2\ns,y,0.5\ns,unseen,0.3", "policy.csv")
    options = {"ends": "every-row", "behaviour": str(policy)}
    assert column(loaded(tmp_path, CHOICES, **options), "probability") == [0.2, 0.2, 0.2, 0.5]
    with pytest.raises(BadInput, match=r'row 6: .* lacks state "t"'):
        loaded(tmp_path, CHOICES + "\nt,x,0", **options)


def test_stated_legal_actions_are_kept_and_checked(tmp_path):
    text = "episode,state,action,reward,legal\n1,a,x,0,x;y;z\n1,b,y,0,y"
    source = loaded(tmp_path, text, ends="terminated", behaviour="uniform")
    space = source.recordings[0].space
    assert space.supported is None
    assert space.legal().tolist() == [[True, True, True], [False, True, False]]
    assert column(source, "next_legal")[0] == column(source, "legal")[1]
    assert column(source, "probability") == [1 / 3, 1]
    with pytest.raises(BadInput, match="row 4: the action is not among the legal"):
        loaded(tmp_path, text + "\n1,b,x,0,y", ends="terminated")


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (("2024-01-03 12:00", "2024-01-01 00:00"), {"time_unit": "day"}),
        (("2024-01-01T03:15:00+02:00", "2024-01-01T00:00:00+00:00"), {"time_unit": "30 minutes"}),
        (("06/02/2024", "01/02/2024"), {"time_unit": "2 days", "time_format": "%d/%m/%Y"}),
        (("35", "10"), {"time_unit": 10}),
    ],
)
def test_elapsed_time_orders_and_discounts(tmp_path, times, options):
    text = "episode,time,state,action,reward\n1,{},b,x,0\n1,{},a,x,1".format(*times)
    source = loaded(tmp_path, text, ends="terminated", **options)
    assert (column(source, "state"), column(source, "time")) == (["a", "b"], [0, 2.5])
    assert 1 + 10 * column(source, "discount")[0] == pytest.approx(8.684335)


def test_a_date_that_can_be_read_two_ways_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r'row 2: time is "01/02/2024".*--time-format'):
        loaded(tmp_path, "time,state,action,reward\n01/02/2024,a,x,0", ends="terminated", time_unit="day")


def test_holding_out_splits_by_id_whatever_the_order():
    frame = pl.DataFrame({"episode": [f"e{at}" for at in range(400)], "state": 0, "action": 0, "reward": 1})
    options = SourceOptions(ends="terminated", holdout=0.25)
    kept, held = open_source(frame, options, 1), open_source(frame.reverse(), options, 1, held_out=True)
    kept_ids, held_ids = (list(source.recordings[0].episode_ids()) for source in (kept, held))
    assert sorted(kept_ids + held_ids) == sorted(frame["episode"])
    assert abs(len(held_ids) - 100) < 3 * math.sqrt(400 * 0.25 * 0.75)
    assert kept.fingerprint == held.fingerprint


def test_participants_are_held_out_whole():
    frame = pl.DataFrame({"who": np.arange(200) % 40, "state": 0, "action": 0, "reward": 1})
    source = load(frame, ends="every-row", by="who", holdout=0.5)
    assert 10 < len(source.recordings) < 30
    assert {recording.steps for recording in source.recordings} == {5}
