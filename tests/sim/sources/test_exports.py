"""Exports of steps as tdlab writes them, typed out here so that the reader is tested on its own."""

import pytest

from learners.errors import BadInput
from tests.sim.sources.logs import column, loaded

HEADER = (
    "actor,seed,episode,step,time,duration,state,action,reward,discount,"
    "next_state,next_action,terminated,truncated,probability"
)
EXPORT = f"""{HEADER},actions
    q,4,0,0,0,1,'=1+1,b,1,0.5,-1,,false,false,0.5,"[""b"",""a"",""c""]"
    q,4,0,1,1,2,-1,a,1,0.25,''=1,,true,false,0.5,
    q,4,1,0,3,1,''=1,a,1,0.5,1.0,b,false,false,0.5,
    q,9,0,0,0,1,1,a,1,0.5,1,,false,true,0.5,"[""b"",""a"",""c""]"
"""


def test_each_seed_is_a_trial_with_its_labels_and_discounts_as_they_were(tmp_path):
    source = loaded(tmp_path, EXPORT, None)
    assert ([one.seed for one in source.recordings], source.gamma) == ([4, 9], 0.5)
    assert column(source, "state") == ["=1+1", "-1", "'=1"]
    assert column(source, "next_state")[-1] == "1.0"
    assert column(source, "next_action") == [None, None, "b"]
    assert column(source, "discount") == [0.5, 0.25, 0.5]
    assert source.recordings[0].space.actions == ("b", "a", "c")
    assert source.recordings[0].space.supported is None


def test_the_episode_that_the_budget_stopped_stays_open(tmp_path):
    assert column(loaded(tmp_path, EXPORT), "end") == ["", "terminated", ""]


def test_another_gamma_follows_the_durations(tmp_path):
    assert column(loaded(tmp_path, EXPORT, 0.25), "discount") == [0.25, 0.0625, 0.25]


def test_another_gamma_is_refused_where_rewards_fall_inside_steps(tmp_path):
    text = f"{HEADER},undiscounted\nq,0,0,0,0,2.5,a,x,0.9,{0.9**2.5!r},a,,false,true,1,1"
    assert loaded(tmp_path, text, None).gamma == 0.9
    with pytest.raises(BadInput, match="discounted inside each step"):
        loaded(tmp_path, text, 0.5)


def test_several_actors_need_one_to_be_chosen(tmp_path):
    text = EXPORT.replace("q,9", "sarsa,9")
    with pytest.raises(BadInput, match=r"q, sarsa.*--actor"):
        loaded(tmp_path, text)
    with pytest.raises(BadInput, match='Did you mean "sarsa"'):
        loaded(tmp_path, text, actor="sars")
    assert [one.seed for one in loaded(tmp_path, text, actor="sarsa").recordings] == [9]


def test_several_points_of_a_sweep_need_one_to_be_chosen(tmp_path):
    rows = [f"q,0,{alpha},0,0,0,1,a,x,{alpha},1,a,,true,false,1" for alpha in (0.1, 0.5)]
    text = "\n".join([HEADER.replace("seed", "seed,learners.q.alpha"), *rows])
    with pytest.raises(BadInput, match=r"row 3: .*sweep.*--where"):
        loaded(tmp_path, text)
    assert column(loaded(tmp_path, text, where='"learners.q.alpha" = 0.5'), "reward") == [0.5]


def test_lanes_stay_interleaved(tmp_path):
    text = f"""{HEADER},lane
        q,0,1,0,0,1,a,x,1,1,b,,false,false,1,right
        q,0,0,0,0,2,a,x,2,1,b,,true,false,1,left
        q,0,1,1,1,2,b,x,4,1,b,,true,false,1,right
    """
    source = loaded(tmp_path, text, None)
    assert (column(source, "episode"), column(source, "lane")) == ([1, 0, 1], [1, 0, 1])
    assert next(source.recordings[0].blocks()).episodes["return"].tolist() == [2, 5]
