import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from learners.errors import BadInput
from sim.sources.opening import load
from tests.sim.sources.logs import column, loaded, returns, steps, written

TWO_EPISODES = [(0, "a", "x", 0, "b", ""), (0, "b", "y", 1, "b", "terminated"), (1, "a", "y", 2, "a", "terminated")]
COLUMNS = {"episode": [7, 7, 3], "state": list("aba"), "action": list("xyy"), "reward": [0.0, 1.0, 2.0]}


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, pd.DataFrame])
def test_data_frames_load(frame):
    assert steps(load(frame(COLUMNS), 1, ends="terminated")) == TWO_EPISODES


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.json", "a.jsonl", "a.xlsx", "a.csv.gz"])
def test_every_format_gives_the_same_steps_and_fingerprint(tmp_path, name):
    frame, path = pl.DataFrame(COLUMNS), tmp_path / name
    if name.endswith("gz"):
        path.write_bytes(gzip.compress(frame.write_csv().encode()))
    else:
        getattr(frame, "write_" + {"jsonl": "ndjson", "xlsx": "excel"}.get(name[2:], name[2:]))(path)
    source = load(path, 1, ends="terminated")
    assert steps(source) == TWO_EPISODES
    assert source.fingerprint == load(frame.reverse(), 1, ends="terminated").fingerprint
    assert source.fingerprint != load(frame.with_columns(reward=3), 1, ends="terminated").fingerprint


def test_each_file_can_be_a_participant_named_only_by_the_file(tmp_path):
    written(tmp_path, "choice,gain,loss\nx,5,-1\ny,2,0", "p10.csv")
    written(tmp_path, "loss;gain;choice\n-2;0,5;x", "p2.csv")
    roles = {"state": 0, "action": "choice", "reward": "gain + loss"}
    source = load(str(tmp_path / "p*.csv"), column=roles, by="file", ends="every-row")
    assert [(one.seed, one.label) for one in source.recordings] == [(0, "p10.csv"), (1, "p2.csv")]
    assert (column(source, "reward", 0), column(source, "reward", 1)) == ([4, 2], [-1.5])
    assert source.recordings[0].space.supported is None
    assert source.recordings[1].space.supported.tolist() == [[True, False]]


def test_an_id_in_two_files_is_not_silently_one_episode(tmp_path):
    paths = [written(tmp_path, "episode,state,action,reward\n1,a,x,1", name) for name in ("a.csv", "b.csv")]
    with pytest.raises(BadInput, match=r"b.csv, row 2: .*episode=file,episode"):
        load(paths, 1, ends="terminated")
    source = load(paths, 1, ends="terminated", column={"episode": "file,episode"})
    assert source.recordings[0].episode_ids() == ["a.csv,1", "b.csv,1"]


def test_interleaved_participants_keep_their_own_episodes(tmp_path):
    text = "who,episode,state,action,reward\n10,1,a,x,1\n9,1,a,x,2\n10,1,b,x,3\n9,2,b,x,4"
    source = loaded(tmp_path, text, by="who", ends="terminated")
    assert [one.label for one in source.recordings] == ["9", "10"]
    assert (column(source, "episode", 0), column(source, "episode", 1)) == ([0, 1], [0, 0])


def test_a_row_can_hold_two_steps_and_missed_trials_are_counted(tmp_path):
    text = "choice1,second_state,choice2,reward\n1,B,2,1\n-1,B,-1,0\n2,C,1,0"
    roles = {"state": "'A';second_state", "action": "choice1;choice2", "reward": "0;reward"}
    source = loaded(tmp_path, text, steps_per_row=2, column=roles, where="choice1 <> -1", ends="terminated")
    assert steps(source) == [
        (0, "A", "1", 0, "B", ""),
        (0, "B", "2", 1, "B", "terminated"),
        (1, "A", "2", 0, "C", ""),
        (1, "C", "1", 0, "C", "terminated"),
    ]
    assert column(source, "row") == [2, 2, 4, 4]
    assert "--where: 1 (" in source.notes[0]


@pytest.mark.parametrize(
    "first",
    ['"[""a"",""b""]","[""x"",""y""]","[0,1]"', "\"['a', 'b']\",\"['x', 'y']\",[0. 1.]", "a;b,x;y,0;1", "a b,x y,0 1"],
)
def test_a_row_can_hold_an_episode_in_list_cells(tmp_path, first):
    assert (
        steps(loaded(tmp_path, f"state,action,reward\n{first}\na,y,2", lists=True, ends="terminated")) == TWO_EPISODES
    )


def test_a_list_of_states_may_end_with_where_the_episode_led():
    frame = pl.DataFrame({"state": [[1, 2, 3]], "action": [[0, 1]], "cost": [[4, 5]], "terminated": [False]})
    source = load(frame, 1, lists=True, column={"reward": "-cost"})
    assert steps(source) == [(0, "1", "0", -4, "2", ""), (0, "2", "1", -5, "3", "truncated")]


def test_one_reward_for_a_list_of_steps_must_be_placed(tmp_path):
    text = "state,action,won\na;b,x;y,5"
    with pytest.raises(BadInput, match="row 2: won is 5, one value for several steps"):
        loaded(tmp_path, text, lists=True, ends="terminated", column={"reward": "won"})
    roles = {"reward": "CASE WHEN is_last THEN won ELSE 0 END"}
    assert column(loaded(tmp_path, text, lists=True, ends="terminated", column=roles), "reward") == [0, 5]


def test_lists_of_unequal_length_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"row 2: reward is .* one item for each action"):
        loaded(tmp_path, "state,action,reward\na;b,x;y,1;2;3", lists=True, ends="terminated")


def test_an_episode_can_end_where_the_chain_breaks(tmp_path):
    text = "state,action,next_state\na,x,b\nb,x,c\na,x,c"
    source = loaded(tmp_path, text, chain=True, ends="terminated", column={"reward": -1})
    assert returns(source) == [-2, -1]


@pytest.mark.parametrize(("name", "values"), [("terminated", [False, True, True]), ("step", [1, 2, 1])])
def test_flags_or_steps_that_start_again_part_episodes_with_no_id(name, values):
    assert steps(load(pl.DataFrame(COLUMNS | {name: values}).drop("episode"), 1, ends="terminated")) == TWO_EPISODES


def test_several_columns_are_a_label_or_a_vector(tmp_path):
    text, roles = "x,v,action,reward\n10,0.5,a,0\n9, 2.0,a,0", {"state": "x,v"}
    assert loaded(tmp_path, text, column=roles, ends="terminated").recordings[0].space.labels == ("9,2", "10,0.5")
    source = loaded(tmp_path, text, column=roles, ends="terminated", vector=True)
    assert column(source, "next_state") == [[9, 2], [9, 2]]
    assert (source.recordings[0].space.low, source.recordings[0].space.high) == ((9, 0.5), (10, 2))


def test_rllib_episodes_may_span_lines_and_a_limit_is_not_termination(tmp_path):
    def line(ids, times, dones):
        obs = [[0.5 * time] for time in times]
        rest = {"obs": obs, "new_obs": [[x + 0.5] for (x,) in obs], "actions": times, "rewards": [1.0] * len(ids)}
        return json.dumps({"type": "SampleBatch", "eps_id": ids, "t": times, "dones": dones, **rest})

    text = line([5, 8], [0, 0], [True, False]) + "\n" + line([8], [1], [True])
    source = load(written(tmp_path, text, "out.json"), 1, max_steps=2)
    assert column(source, "end") == ["terminated", "", "truncated"]
    assert column(source, "row") == [1, 1, 2]


@pytest.mark.filterwarnings("ignore")
def test_minari_data_sets_load_from_their_folder_or_as_objects(tmp_path, monkeypatch):
    minari, spaces = pytest.importorskip("minari"), pytest.importorskip("gymnasium.spaces")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    episode = minari.data_collector.EpisodeBuffer(
        observations=np.array([0, 1, 2]),
        actions=np.array([1, 0]),
        rewards=[0.0, 3.0],
        terminations=[False, False],
        truncations=[False, True],
    )
    data_set = minari.create_dataset_from_buffers(
        "walk-v0", [episode], observation_space=spaces.Discrete(3), action_space=spaces.Discrete(2)
    )
    for data in (data_set, tmp_path / "walk-v0"):
        assert steps(load(data, 1)) == [(0, "0", "1", 0, "1", ""), (0, "1", "0", 3, "2", "truncated")]
    path = tmp_path / "walk-v0/data/metadata.json"
    path.write_text(
        json.dumps({key: value for key, value in json.loads(path.read_text()).items() if "space" not in key})
    )
    with pytest.raises(BadInput, match="does not give the spaces"):
        load(tmp_path / "walk-v0", 1)


def test_a_participant_can_be_a_part_of_the_file_name(tmp_path):
    path = written(tmp_path, "state,action,gain,cost,gain_cost\na,x,5,2,99", "p07_day1.csv")
    source = load(path, by="substr(file, 1, 3)", column={"reward": "gain - cost"}, ends="every-row")
    assert (source.recordings[0].label, column(source, "reward")) == ("p07", [3])


def test_pandas_types_need_no_conversion():
    times = pd.to_datetime(["2024-01-01", "2024-01-03"], utc=True)
    frame = pd.DataFrame({"time": times, "state": pd.Categorical(["a", "b"]), "action": pd.array([1, 2], "Int64")})
    source = load(frame.assign(reward=1, other=[{1: 2}, {}]), 1, time_unit="day", ends="terminated")
    assert (column(source, "state"), column(source, "action"), column(source, "time")) == (
        ["a", "b"],
        ["1", "2"],
        [0, 2],
    )


def test_many_json_lines_of_mixed_types_lose_nothing(tmp_path):
    records = [{"state": 1, "action": 0, "reward": 1}] * 1200 + [{"state": "007", "action": 0, "reward": 0.5}]
    source = load(
        written(tmp_path, "\n".join(map(json.dumps, [*records, records[0]])).encode() + b"\n", "a.jsonl"),
        ends="every-row",
    )
    assert (column(source, "state")[-3:], column(source, "reward")[-3:]) == (["1", "007", "1"], [1, 0.5, 1])
