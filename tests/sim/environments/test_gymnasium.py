import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

import sim
from learners.errors import BadInput, Failure
from learners.model import Model
from tests.sim.studies import Q


def gym(id, gamma=1.0, environment=None, **keys):
    world = {"kind": "gymnasium", "id": id, **(environment or {})}
    return sim.Scenario({"environment": world, "gamma": gamma, "learners": {"q": Q}} | keys)


@pytest.mark.parametrize(
    ("id", "gamma", "value"),
    [
        ("FrozenLake-v1", 0.99, 0.5420259320),
        ("FrozenLake-v1", 1, 14 / 17),
        ("Taxi-v4", 0.99, 6.3274643149),
        ("Taxi-v4", 1, 7.93),
    ],
)
def test_exact_values_come_from_the_table(id, gamma, value):
    solved = sim.solve(gym(id, gamma))
    assert solved.start_value == pytest.approx(value, abs=1e-6)
    if value == 14 / 17:
        assert solved.start_value_within_limit == pytest.approx(0.740165, abs=1e-6)


def test_a_table_that_lacks_a_move_is_refused():
    with pytest.raises(BadInput, match="which its table P lacks"):
        sim.solve(gym("Taxi-v4", environment={"options": {"fickle_passenger": True}}))


class Loaded(gymnasium.Env):
    """Its table says that the coin is fair."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(1)

    def __init__(self):
        self.P = {state: {0: [(0.5, 0, 0, False), (0.5, 1, 0, False)]} for state in (0, 1)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return int(self.np_random.random() < 0.6), 0, False, False, {}


def test_a_table_with_the_wrong_chances_is_refused():
    gymnasium.register("Loaded-v0", Loaded)
    with pytest.raises(BadInput, match=r"where P gives the chance 0\.5"):
        sim.solve(gym("Loaded-v0", 0.9))


@pytest.mark.parametrize(
    ("name", "changes", "least"),
    [
        ("frozen-lake", {"seeds": 1}, 0.65),  # Acting by chance earns 0.01, and the best policy 0.74.
        ("taxi", {}, 5),
        ("gymnasium-blackjack", {"episodes": 10_000}, -0.15),  # By chance, −0.39.
        ("gymnasium-mountain-car", {}, -150),
        ("cart-pole", {"episodes": 200, "evaluation.episodes": 5}, 150),  # By chance, 22.
    ],
)
def test_bundled_scenarios_learn(name, changes, least):
    assert sim.run(sim.Scenario.load(name, changes)).results[0].measures["evaluation_return"].value > least


def test_masks_seeds_and_the_time_limit_are_honoured(tmp_path):
    run = sim.run(gym("Taxi-v4", episodes=2, seeds=2), tmp_path / "run", jobs=1)
    taxi = gymnasium.make("Taxi-v4").unwrapped
    assert all(taxi.action_mask(state)[action] for state, action in run.steps.select("state", "action").rows())
    assert run.steps.filter("truncated")["step"].unique().to_list() == [199]
    assert run.steps.filter(step=0)["state"].n_unique() == 4
    assert sim.audit(tmp_path / "run", rerun=True).verdict == "verified"


def test_max_steps_overrides_the_registered_limit():
    keys = {"behaviours": {"chance": {"kind": "uniform"}}, "learners": {}}
    assert sim.run(gym("MountainCar-v0", episodes=1, max_steps=300, **keys)).step_count == 300


class Fixed(gymnasium.Env):
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, space, observation):
        self.observation_space, self.observation = space, observation

    def reset(self, *, seed=None, options=None):
        return self.observation, {}

    def step(self, action):
        return self.observation, np.float32(action), np.False_, np.True_, {}


def run_in(env):
    return sim.run({"environment": {"kind": env}, "gamma": 1, "steps": 5, "learners": {"q": Q}}, log="parquet")


@pytest.mark.parametrize(
    ("space", "observation", "label"),
    [
        (spaces.Discrete(3, start=-1), np.int64(-1), -1),
        (spaces.MultiDiscrete([2, 3], start=[1, 4]), np.array([2, 5]), "2,5"),
        (spaces.Tuple([spaces.Discrete(2, start=7), spaces.MultiBinary(2)]), (8, np.array([0, 1])), "8,0,1"),
        (spaces.Dict(x=spaces.Discrete(2), y=spaces.Discrete(3)), {"y": 2, "x": 0}, "0,2"),
    ],
)
def test_observations_and_actions_keep_their_own_values(space, observation, label):
    steps = run_in(Fixed(space, observation)).steps
    assert steps["state"].to_list() == [label] * 5
    assert set(steps["action"]) <= {5, 6}
    assert steps["reward"].to_list() == steps["action"].to_list()
    assert steps["truncated"].all()


def test_an_observation_outside_its_space_is_named():
    with pytest.raises(Failure, match="observation 3"):
        run_in(Fixed(spaces.Discrete(3), 3))


@pytest.mark.parametrize(
    ("id", "environment", "words"),
    [
        ("FrozenLak-v1", {}, "Did you mean"),
        ("Pendulum-v1", {}, "Discrete or MultiDiscrete"),
        ("CartPole-v1", {"compile": True}, "no table P"),
        ("FrozenLake-v1", {"options": {"slippery": False}}, "environment.options"),
    ],
)
def test_bad_keys_are_named(id, environment, words):
    with pytest.raises(BadInput, match=words):
        sim.run(gym(id, environment=environment, episodes=1))


def test_a_module_that_a_log_names_is_not_imported_without_trust(tmp_path):
    sim.run(gym("gymnasium.envs:FrozenLake-v1", episodes=1), tmp_path / "run")
    with pytest.raises(BadInput, match="--trust-code"):
        sim.run(sim.open_run(tmp_path / "run").scenario)


@pytest.mark.parametrize("kind", ["cliff-walking", "gambler", "blackjack", "random-walk", "mountain-car"])
def test_our_environments_pass_gymnasiums_check(kind):
    check_env(sim.as_gymnasium(kind), skip_render_check=True)


def test_our_cliff_steps_as_gymnasiums_does():
    ours, theirs = sim.as_gymnasium("cliff-walking"), gymnasium.make("CliffWalking-v1")
    assert ours.reset(seed=0)[0] == theirs.reset(seed=0)[0]
    for action in [1, 0, *[1] * 11, 2]:
        assert ours.step(action)[:4] == theirs.step(action)[:4]


def test_icu_sepsis_has_its_published_values(tmp_path):
    env = pytest.importorskip("icu_sepsis.envs").ICUSepsisEnv()
    arrays = env.dynamics
    model = Model.from_dense(arrays["tx_mat"], arrays["r_mat"], arrays["d_0"], terminal=[713, 714, 715])
    rows = (f"{s},{a},{float(env.expert_policy[s, a])}\n" for s, a in np.argwhere(env.expert_policy[:713]))
    (expert := tmp_path / "expert.csv").write_text("state,action,probability\n" + "".join(rows))
    values = [sim.solve(model, gamma=1, policy=policy).start_value for policy in ("uniform", str(expert), None)]
    assert values == pytest.approx([0.780071, 0.781845, 0.875142], abs=1e-6)
    keys = {"environment": {"kind": model}, "gamma": 1, "episodes": 100_000}
    played = sim.run(keys | {"behaviours": {"chance": {"kind": "uniform"}}})
    assert played.streams[0].mean_return == pytest.approx(0.780071, abs=0.005)
