"""The answers were computed with pandas and NumPy."""

from pathlib import Path

import pytest

import sim

DATA = Path(__file__).parents[4] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public logs are not here")


def values(found, *names):
    return [found.estimates[name].value for name in names]


def test_recommendations():
    column = {"state": "position", "action": "item_id", "reward": "click", "probability": "propensity_score"}
    found = sim.evaluate(DATA / "obd_men/bts/men.csv", "uniform", column=column, ends="every-row", resamples=100)
    assert values(found, "is", "wis") == pytest.approx([0.00300863, 0.00318942], abs=5e-9)
    assert found.ess == pytest.approx(655.7, abs=0.05)


def test_gridworld(tmp_path):
    (policy := tmp_path / "policy.csv").write_text("state,action,probability\n*,0,.15\n*,1,.35\n*,2,.35\n*,3,.15\n")
    options = {"header": "episode,state,action,reward,probability", "column": {"terminated": "reward = 1"}}
    found = sim.evaluate(DATA / "seldonian_gridworld/gridworld_100episodes.csv", policy, 0.9, resamples=100, **options)
    assert values(found, "is", "wis", "pdis") == pytest.approx([-0.254927, -0.284039, -0.243606], abs=5e-7)
    assert values(found, "wdr", "fqe") == pytest.approx([-0.240061] * 2, abs=1e-5)


def test_cartpole():
    small, large = (
        sim.evaluate(DATA / f"rllib_cartpole/{size}.json", "uniform", 1.0, max_steps=200) for size in ("small", "large")
    )
    assert values(small, "is", "wis", "pdis") == pytest.approx([13.009507, 28.197595, 20.925386], abs=5e-6)
    assert (large.verdict, large.reliable, round(large.ess, 2)) == ("this data cannot tell", False, 1)


def test_careers():
    column = {"episode": "Identifier", "step": "Age", "state": "Age,Experience_School"}
    options = {"column": column | {"action": "Choice", "reward": "Wage"}, "blank_reward": 0, "ends": "truncated"}
    path = DATA / "careers_kw97/kw_97_data.csv"
    found = sim.evaluate(path, "uniform", 1.0, behaviour="estimate", resamples=100, **options)
    assert (found.verdict, found.episodes, found.truncated) == ("this data cannot tell", 1373, 1)
    assert (found.behaviour.value, found.ess) == (pytest.approx(64_909.64, abs=0.005), pytest.approx(1.10447, abs=1e-5))
