import pytest

import sim
from learners.errors import BadInput
from sim.scenario.bundle import bundled
from tests.sim.studies import Q, cliff


def test_a_sweep_crosses_its_keys_with_the_last_changing_fastest():
    scenario = cliff(sweep={"gamma": [0.5, 1], "learners": {"q": {"alpha": [0.1, 0.2, 0.3]}}})
    points = [scenario.at(point) for point in range(scenario.points)]
    assert [(p.gamma, p.settings.learners["q"]["alpha"]) for p in points[2:4]] == [(0.5, 0.3), (1, 0.1)]


def test_a_key_set_by_hand_is_no_longer_swept(tmp_path):
    (tmp_path / "s.toml").write_text('environment = "cliff-walking"\n[sweep]\ngamma = [0.5, 1]\nepisodes = [1, 2]\n')
    scenario = sim.Scenario.load(tmp_path / "s.toml", ["gamma=0.9"])
    assert (scenario.gamma, list(scenario.sweep)) == (0.9, ["episodes"])


def test_a_name_may_hold_dots():
    changed = cliff(learners={"alpha 0.5": Q}).changed({"learners.alpha 0.5.alpha": 0.2})
    assert changed.settings.learners == {"alpha 0.5": Q | {"alpha": 0.2}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = bundled()["cliff-walking"].read_text("utf-8")
    (tmp_path / "s.toml").write_text(text, encoding, newline="\r\n")
    assert sim.Scenario.load(tmp_path / "s.toml").keys == sim.Scenario.load("cliff-walking").keys


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gamma = 0,9", "line 1"),
        ("a = " + "[" * 5000 + "]" * 5000, "nested|not valid TOML"),
        ("[" + ".".join("a" * 50) + "]", "nested more than 32"),
        (
            'environment = "grid"\n[sweep]\n' + "".join(f"k{n} = {list(range(10))}\n" for n in range(9)),
            "1,000,000,000 points",
        ),
        ('environment = "grid"\nseeds = 1e9\nbehaviours.b.kind = "uniform"', "1,000,000,000 trials"),
    ],
    ids=["comma", "lists", "tables", "points", "trials"],
)
def test_a_file_past_the_limits_or_not_toml_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(BadInput, match=rf"s\.toml: .*({message})"):
        sim.Scenario.load(tmp_path / "s.toml")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"gamma": None}, "gamma: the discount has no default"),
        ({"episodes": None}, "nothing says when to stop"),
        ({"learners": {"q": Q | {"measure": 10}}}, "learners.q.measure: .* above the first"),
        ({"sweep": {"alpha": [0.1]}}, "alpha: .* learners.NAME.alpha"),
        ({"learners": {}}, "tdlab solve"),
        ({"measure": 21}, "measure: .*episodes = 20 .* Lower it to 20 or less, or raise `episodes`"),
        ({"evaluation": {"every": 21}}, "evaluation.every: .*episodes = 20"),
        ({"steps": 5, "measure": 6}, "measure: .*raise `steps`"),
        ({"measure": 10, "sweep": {"episodes": [10, 9]}}, "measure: .*episodes = 9"),
        ({"passes": 2}, "passes: only a"),
        ({"learners": {"q": Q, "w": Q | {"watches": "q", "epsilon": 0.1}}}, "learners.w.epsilon: .* ignore it"),
        ({"sweep": {"learners.q.alpha": [0.1, -1]}}, "learners.q.alpha: -1.0 will not do"),
    ],
)
def test_a_scenario_that_cannot_run_says_why(keys, message):
    with pytest.raises(BadInput, match=message):
        sim.run(cliff(**keys))


def test_a_period_as_long_as_the_budget_measures_the_last_episode():
    assert sim.run(cliff(episodes=3, measure=3)).table("measures")["episode"].to_list() == [2]


def test_where_an_input_lies_does_not_change_the_digest_but_what_it_holds_does(tmp_path):
    def digest(name, reward):
        (tmp_path / name).write_text(f"state,action,next_state,probability,reward,terminated\na,x,a,1,{reward},true\n")
        return sim.run(cliff(environment={"kind": "table", "path": tmp_path / name, "start": "a"})).digest

    assert digest("one.csv", 1) == digest("two.csv", 1) != digest("one.csv", 2)


def test_a_file_edited_between_two_runs_of_one_scenario_is_read_again(tmp_path):
    scenario = cliff(environment={"kind": "table", "path": tmp_path / "a.csv", "start": "a"})
    for reward in (1, 2):
        (tmp_path / "a.csv").write_text(
            f"state,action,next_state,probability,reward,terminated\na,x,a,1,{reward},true\n"
        )
        assert set(sim.run(scenario).episodes["return"]) == {reward}
