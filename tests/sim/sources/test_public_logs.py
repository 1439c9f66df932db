"""Published logs, read where they lie. The answers were computed from them with pandas and NumPy."""

from pathlib import Path

import numpy as np
import pytest

from sim.sources.opening import load
from tests.sim.sources.logs import column, returns

DATA = Path(__file__).parents[4] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public logs are absent")


def test_careers():
    roles = {
        "episode": "Identifier",
        "step": "Age",
        "state": "Age,Experience_School",
        "action": "Choice",
        "reward": "Wage",
    }
    source = load(DATA / "careers_kw97/kw_97_data.csv", 1, column=roles, ends="truncated", blank_reward=0)
    assert (source.recordings[0].steps, len(returns(source))) == (13_732, 1_373)
    assert np.mean(returns(source)) == pytest.approx(64_909.64, abs=0.005)
    assert "read as 0: 8,525" in source.notes[0]


def test_open_bandit_dataset():
    roles = {"state": "position", "action": "item_id", "reward": "click", "probability": "propensity_score"}
    source = load(DATA / "obd_men/bts/men.csv", column=roles, ends="every-row")
    weights = 1 / len(source.recordings[0].space.actions) / np.array(column(source, "probability"))
    assert np.mean(weights * column(source, "reward")) == pytest.approx(0.00300863, abs=5e-9)


def test_seldonian_gridworld():
    path, header = DATA / "seldonian_gridworld/gridworld_100episodes.csv", "episode,state,action,reward,probability"
    source = load(path, 0.9, header=header, column={"terminated": "reward = 1"})
    ratios = np.array([0.15, 0.35, 0.35, 0.15])[list(map(int, column(source, "action")))] / column(
        source, "probability"
    )
    episodes, discounted = column(source, "episode"), 0.9 ** np.array(column(source, "step")) * column(source, "reward")
    estimates = np.exp(np.bincount(episodes, np.log(ratios))) * np.bincount(episodes, discounted)
    assert (len(episodes), len(estimates)) == (2_906, 100)
    assert estimates.mean() == pytest.approx(-0.254927, abs=5e-7)


def test_rllib_cartpole():
    assert returns(load(DATA / "rllib_cartpole/small.json", 1)) == [56, 26, 20]
    large = load(DATA / "rllib_cartpole/large.json", 1, max_steps=200)
    assert (large.recordings[0].steps, large.recordings[0].space.dimension) == (4_137, 4)
    assert column(large, "end").count("truncated") == returns(large).count(200) > 0
