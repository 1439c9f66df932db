import subprocess
import sys

import numpy as np
import pytest

from learners.chance import Random
from learners.errors import BadInput
from learners.machine import bind
from learners.planning import plan
from sim.environments.grid_drawing import draw, greedy_path
from sim.environments.kinds import build_environment, build_model
from sim.scenario.library import Library

UP, RIGHT, DOWN, LEFT = range(4)
HEADER = "state,action,next_state,probability,reward,terminated\n"


def model_of(kind, folder=None, **keys):
    return build_model({"kind": kind, **keys}, Library(folder) if folder else Library())


def outcomes(model, state, action):
    """Return the chance of each (next state, reward, terminated)."""
    pair, found = state * len(model.space.actions) + action, {}
    for row in range(model.offsets[pair], model.offsets[pair + 1]):
        key = int(model.next_state[row]), float(model.reward[row]), bool(model.terminated[row])
        found[key] = found.get(key, 0) + model.probability[row]
    return found


def test_the_cliff_is_gymnasiums():
    reference, model = pytest.importorskip("gymnasium").make("CliffWalking-v1").unwrapped, model_of("cliff-walking")
    assert model.start.tolist() == reference.initial_state_distrib.tolist()
    for state in range(47):
        for action, [(chance, *outcome)] in reference.P[state].items():
            assert outcomes(model, state, action) == {tuple(outcome): chance}


def drive(car, random, position, velocity, action):
    return car.step((position, velocity), action, random)


def test_the_compiled_car_is_gymnasiums():
    reference = pytest.importorskip("gymnasium").make("MountainCar-v0")
    car, random, rng = (
        build_environment({"kind": "mountain-car"}, Library()),
        Random(0, "car"),
        np.random.default_rng(0),
    )
    step, endings, stops = bind(drive, car, random, like=(0.0, 0.0, 0)), 0, 0
    for position, velocity in rng.uniform(car.space.low, car.space.high, (2000, 2)).tolist():
        reference.unwrapped.state, action = (position, velocity), int(rng.integers(3))
        _, reward, terminated, *_ = reference.unwrapped.step(action)
        assert step(position, velocity, action)[:3] == (tuple(reference.unwrapped.state), reward, terminated)
        endings, stops = endings + terminated, stops + (reference.unwrapped.state[1] == 0)
    assert min(endings, stops) > 0
    assert car.max_steps == reference.spec.max_episode_steps
    starts = np.array([car.reset(random) for _ in range(500)])
    assert [*starts.min(0), *starts.max(0)] == pytest.approx([-0.6, 0, -0.4, 0], abs=0.005)


def test_a_grid_slips_sideways_into_walls_and_pays_by_character():
    model = model_of("grid", map=". # .\n. S $\n. X G", slip=0.2, goals="GX", rewards={"$": 5, "X": -9}, step_reward=0)
    assert outcomes(model, 4, RIGHT) == pytest.approx({(5, 5, False): 0.8, (4, 0, False): 0.1, (7, -9, True): 0.1})


def test_a_cliff_sends_the_walker_to_any_start():
    assert outcomes(model_of("grid", map="SCSG"), 0, RIGHT) == {(0, -100, False): 0.5, (2, -100, False): 0.5}


def test_wind_blows_from_the_column_left_and_not_through_walls():
    model = model_of("grid", map="G#\n..\n..\nS.", wind=[3, 0])
    assert outcomes(model, 6, RIGHT) == {(3, -1, False): 1}
    assert outcomes(model, 7, LEFT) == {(6, -1, False): 1}


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("grid", {"map": "S.\n.G."}, "map: row 2 has 3 cells"),
        ("grid", {"map": "..G"}, "map: there is no start"),
        ("grid", {"map": ""}, "map: there is no start"),
        ("grid", {"map": "S?G"}, "row 1, column 2"),
        ("grid", {"map": "SG", "wind": [1]}, "wind: it has 1 numbers for 2 columns"),
        ("grid", {"map": "SG", "rewards": {"X": 1}}, 'rewards: no step can end on "X"'),
        ("grid", {"map": "SG", "slipp": 0.1}, 'Did you mean "slip"'),
        ("clif-walking", {}, 'Did you mean "cliff-walking"'),
        ("random-walk", {"states": 10**7, "jump": 100}, "jump"),
        ("mountain-car", {}, "no table of outcomes"),
    ],
)
def test_bad_keys_are_refused_with_the_mend(kind, keys, message):
    with pytest.raises(BadInput, match=message):
        model_of(kind, **keys)


def test_the_walks_have_the_textbook_values_and_jumps():
    assert plan(model_of("random-walk", states=19, left_reward=-1), 1).values == pytest.approx(np.arange(-9, 10) / 10)
    long = model_of("random-walk", states=1000, jump=100, left_reward=-1)
    assert long.space.label(long.start.argmax()) == "500"
    assert outcomes(long, 0, 0)[0, -1, True] == pytest.approx(0.5)
    assert outcomes(long, 949, 0)[999, 1, True] == pytest.approx(0.25)
    assert outcomes(model_of("random-walk", steered=True), 2, 1) == {(3, 0, False): 1}


def test_blackjack_plays_as_the_textbook_chart_says():
    model = model_of("blackjack")
    hits = dict(zip(model.space.labels, plan(model, 1).policy[:, 1], strict=True))
    assert [hits[f"12,{shown},no-ace"] for shown in range(2, 8)] == [1, 1, 0, 0, 0, 1]
    assert [hits[f"18,{shown},ace"] for shown in ("A", 2, 8, 9, 10)] == [1, 0, 0, 1, 1]
    assert model.start[model.space.labels.index("21,10,ace")] > 2 * (1 / 13) * (4 / 13) ** 2
    assert model_of("blackjack", start="any").start == pytest.approx(np.full(200, 1 / 200))


def test_the_small_problems_have_their_stated_action_values():
    assert plan(model_of("two-doors"), 1).action_values[0] == pytest.approx([0.4, 0.8])
    bias = model_of("maximisation-bias")
    assert plan(bias, 1).action_values[0, :2] == pytest.approx([-0.1, 0])
    assert np.std([reward for _, reward, _ in outcomes(bias, 1, 2)]) == pytest.approx(1)
    assert outcomes(model_of("baird"), 6, 0) == pytest.approx({(upper, 0, False): 1 / 6 for upper in range(6)})


def test_a_table_keeps_its_users_labels(tmp_path):
    rows = "007,go,7,1,1,false\n7,go,10,0.5,2,\n7,go,,0.5,4,yes\n10,rest,7,1,0,true\n"
    (tmp_path / "model.csv").write_text(HEADER + rows)
    model = model_of("table", tmp_path, path="model.csv")
    assert dict(zip(model.space.labels, plan(model, 1).values, strict=True)) == {"007": 4, "7": 3, "10": 0}
    assert model.space.label(model.start.argmax()) == "007"
    assert model.space.legal()[2].tolist() == [False, True]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,go,a,0.7,0,false", "model.csv, row 3: .*sum to 0.7"),
        ("b,go,a,1.5,0,false", "row 3: probability is 1.5"),
        ("b,go,,1,0,false", "row 3: next_state is blank"),
        ("b,go,c,1,0,false", 'row 3: .*"c", which has no action'),
    ],
)
def test_a_faulty_table_is_refused_with_its_row(tmp_path, row, message):
    (tmp_path / "model.csv").write_text(f"{HEADER}a,go,a,1,0,true\n{row}\n")
    with pytest.raises(BadInput, match=message):
        model_of("table", tmp_path, path="model.csv")


PLUG_INS = """
from learners.model import Model
from learners.space import Space
from sim.environments.environment import Environment

def prize(size: float = 1.0):
    return Model.from_rows([("s", "take", "s", 1, size, True)], "s")

class Astray(Environment):
    space = Space(actions=["go"], states=2)
    def reset(self, random):
        return 2

def nothing():
    return 3
"""


def test_a_plug_in_gives_a_model_or_a_guarded_environment(tmp_path):
    (tmp_path / "mine.py").write_text(PLUG_INS)
    assert plan(model_of("mine.py:prize", tmp_path, size=3), 1).start_value == 3
    with pytest.raises(ValueError, match="state"):
        build_environment({"kind": "mine.py:Astray"}, Library(tmp_path)).reset(Random(0, "test"))
    with pytest.raises(BadInput, match="must give a Model"):
        model_of("mine.py:nothing", tmp_path)


def test_a_greedy_path_is_drawn_from_start_to_goal():
    model = model_of("grid", map="...\nSCG")
    path = greedy_path(model, plan(model, 1).policy)
    assert (path.states, path.loops) == ((3, 0, 1, 2, 5), False)
    assert draw(model.space, path) == "→ → ↓\nS C G"
    assert draw(model.space, np.array([LEFT, -1, DOWN, UP, UP, UP])) == "← . ↓\n↑ C G"


def test_a_greedy_path_that_returns_to_a_state_loops():
    path = greedy_path(model_of("grid", map="S.G"), np.eye(4)[[RIGHT, LEFT, UP]])
    assert (path.states, path.loops) == ((0, 1, 0), True)


def test_building_and_solving_the_cliff_loads_no_heavy_library():
    program = (
        "import sys, numpy; from sim.environments.kinds import *; from learners.planning import *\n"
        "model = build_model({'kind': 'cliff-walking'}, Library()); plan(model, 1).policy\n"
        "start_value(model, 1, numpy.eye(4)[[0] * 48]); print({'polars', 'scipy.sparse'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
