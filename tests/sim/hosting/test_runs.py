import math

import numpy as np
import pytest

import sim
from learners.errors import BadInput, Failure
from tests.sim.hosting.models import Q, cranes, run, scenario, wander

SARSA = {"kind": "sarsa", "lambda": 0.8}


def verdict(folder, *objects):
    return sim.audit(folder, rerun=True, trust_code=True, objects=objects).verdict


@pytest.fixture
def cramped(monkeypatch):
    return lambda: monkeypatch.setattr("sim.hosting.lexicon.FIRST_ROOM", 2)


def test_neither_spare_room_nor_stretch_changes_a_result(tmp_path, cramped):
    keys = {
        "steps": 300,
        "learners": {"s": SARSA, "q": Q | {"watches": "s"}, "f": {"kind": "fitted-q", "watches": "s"}},
    }
    roomy = run(wander, **keys)
    cramped()
    assert run(wander, tmp_path / "run", stretch=7, **keys).digest == roomy.digest
    assert verdict(tmp_path / "run", wander) == "verified"


def test_a_run_is_extended_as_if_never_stopped_and_replays_to_the_same_values(tmp_path):
    run(wander, tmp_path / "run", until=40)
    extended = sim.run(scenario(wander, until=100), tmp_path / "run", resume=True)
    assert extended.digest == run(wander, until=100).digest
    assert np.array_equal(sim.replay(tmp_path / "run", Q).array(), extended.array())


def test_different_states_never_share_a_label():
    states = [1, "1", ("a", "b"), "a,b", ("a", ("b", 2.5)), "*", None, [np.int64(3), 2.0], (3, 2), 1.0]

    def model(env, agent, rng):
        for state in states:
            agent.decide(state)

    labels = ["1", "1 <'1'>", "a,b", "a,b <'a,b'>", "a,(b,2.5)", "* <'*'>", "None", "3,2", "3,2", "1"]
    assert run(model, episodes=1).steps["state"].to_list() == labels


def test_makers_that_share_a_learner_keep_their_own_traces(tmp_path):
    def model(env, agent, rng):
        left, right = agent.named("left"), agent.named("right")
        for maker, state in ((left, "L1"), (right, "R1"), (left, "L2"), (right, "R2")):
            maker.decide(state)
        left.reward(1)
        agent.reward(10)

    done = run(model, tmp_path / "run", episodes=2, learners={"td": {"kind": "td", "alpha": 0.1, "lambda": 1}})
    assert done.array() == pytest.approx([1.1, 1.0, 1.1, 1.0])
    assert done.steps.select("lane", "episode").rows() == [("left", 0), ("right", 1)] * 2
    assert verdict(tmp_path / "run", model) == "verified"


def test_makers_with_their_own_learners_share_a_trial(tmp_path):
    learners = {f"q{n}": Q | {"controls": f"crane-{n}", "epsilon": 0.5} for n in (1, 2)}
    behaviours = {"chance": {"kind": "uniform", "controls": "crane-*"}}
    done = run(cranes, tmp_path / "run", until=300, gamma=0, learners=learners, behaviours=behaviours)
    assert [(stream.trial, stream.actor) for stream in done.streams] == [(0, "q1"), (0, "q2"), (1, "chance")]
    assert done.array("q1").tolist() == [[1, 0]] * 3
    assert done.array("q2").tolist() == [[0, 1]] * 3
    assert verdict(tmp_path / "run", cranes) == "verified"


def test_workers_give_the_same_digest():
    shop = sim.Scenario.load("repair-shop", {"steps": 200, "seeds": 2, "evaluation": {"episodes": 2, "until": 99}})
    assert sim.run(shop, jobs=2).digest == sim.run(shop, jobs=1).digest


def test_a_learner_that_diverges_stops_its_trial():
    with pytest.warns(UserWarning, match="overflowed"):
        done = run(wander, steps=100_000, learners={"q": Q | {"alpha": 1e200}})
    assert done.step_count < 1_000


def test_a_behaviour_stands_in_for_makers_that_a_cast_leaves_out():
    behaviours = {f"rule{n}": {"kind": lambda state: "a", "controls": f"crane-{n}"} for n in (1, 2)}
    done = run(cranes, until=9, learners={"q": Q | {"controls": "crane-1"}}, behaviours=behaviours)
    assert sorted((stream.actor, stream.steps) for stream in done.streams) == [("q", 9), ("rule1", 9), ("rule2", 6)]


def test_vector_states_learn_through_features_and_the_policy_can_be_called(tmp_path):
    def model(env, agent, rng):
        while True:
            x = rng.stream("x").random()
            agent.reward(agent.decide([x]) == "ab"[x > 0.5])
            yield env.timeout(1)

    learner = {"kind": "q-learning", "epsilon": 0.5, "features": {"kind": "tiles", "low": 0, "high": 1}}
    done = run(model, tmp_path / "run", steps=2_000, gamma=0, learners={"q": learner}, evaluation={"until": 20})
    assert done.results[0].measures["reward_rate"].value > 0.95
    assert [sim.load_policy(tmp_path / "run").decide([x]) for x in (0.1, 0.9)] == ["a", "b"]


def counting(env, agent, rng):
    for state in range(6):
        agent.reward(agent.decide(state) == "a")
        yield env.timeout(1)


def test_policy_files_cover_states_that_appear_later(tmp_path, cramped):
    cramped()
    (file := tmp_path / "policy.csv").write_text("state,action\n4,a\n*,b\n")
    keys = {"learners": {"q": Q | {"policy": file}}, "behaviours": {"file": {"kind": file}}}
    assert run(counting, episodes=1, **keys).steps["action"].to_list() == list("bbbbab") * 2


def test_a_matrix_covers_states_that_appear_later_and_names_one_that_it_lacks(tmp_path):
    (file := tmp_path / "x.csv").write_text("state,x\n" + "".join(f"{s},{s}\n" for s in range(5, -1, -1)))
    learners = {"td": {"kind": "td", "features": {"kind": "matrix", "path": file}}}
    values = dict(run(counting, episodes=3, learners=learners).values.select("state", "value").rows())
    assert values[4] == pytest.approx(4 * values[1]) != 0
    file.write_text("state,x\n0,1\n1,2\n")
    with pytest.raises(BadInput, match='state "2" has no features'):
        run(counting, episodes=1, learners=learners)


def test_an_exception_shows_the_users_own_line_and_leaves_a_readable_log(tdlab, tmp_path):
    (tmp_path / "sim.py").write_text(
        "class Jam(Exception):\n    def __init__(self, where, when):\n        super().__init__(f'{where} jammed')\n"
        "def model(env, agent, rng):\n    for n in range(4):\n        agent.decide(n)\n        yield env.timeout(1)\n"
        "    raise Jam('belt', env.now)\n"
    )
    (tmp_path / "s.toml").write_text(
        'steps = 9\ngamma = 0.9\n[environment]\nkind = "simpy"\nmodel = "sim.py:model"\nactions = 2\n'
        '[learners.q]\nkind = "q-learning"\n'
    )
    code, _, err = tdlab("run", "s.toml", "--out", "run")
    assert code == 1
    assert "line 8, in model" in err
    assert "belt jammed" in err
    assert "hosting" not in err
    assert len(sim.open_run("run").steps) == 3


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda env, agent: env.timeout(math.nan), "delay is NaN"),
        (lambda env, agent: env.run(5), "Remove env.run"),
        (lambda env, agent: agent.reward(math.nan), "finite"),
        (lambda env, agent: agent.reward_rate(math.inf), "finite"),
        (lambda env, agent: agent.decide(0, legal=[]), "is empty"),
        (lambda env, agent: agent.decide(0, legal=["c"]), "not among the scenario's `actions`"),
        (lambda env, agent: agent.decide(object()), "no name that lasts"),
        (lambda env, agent: agent.decide((1, math.nan)), "NaN"),
    ],
)
def test_a_models_mistake_is_named_at_its_own_line(mistake, words):
    def model(env, agent, rng):
        yield env.timeout(1)
        mistake(env, agent)

    with pytest.raises(Failure, match=f"(?s)in <lambda>.*{words}"):
        run(model, steps=1)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"environment": {"options": {"speed": 2}}}, "environment.options.speed"),
        ({"actions": ["a", "a"]}, "environment.actions"),
        ({"warm_up": 9}, "until: it counts the warm-up"),
        ({"learners": {"q": Q | {"controls": "crane-1"}}}, 'nobody decides for "crane-2"'),
        ({"learners": {"q": Q | {"controls": "crane-?"}, "r": Q | {"controls": "truck"}}}, "learners.r.controls"),
        ({"behaviours": {"rule": {"kind": lambda: "a"}}}, "behaviours.rule"),
    ],
)
def test_bad_keys_are_named(keys, words):
    with pytest.raises(BadInput, match=words):
        run(cranes, until=5, **keys)
