from pathlib import Path

import numpy as np
import pytest

import sim
from learners import Policy, Space, compiled
from learners.errors import Failure
from tests.sim.studies import Q, Ring, cliff


class PlainRing(Ring):
    """The mark is not inherited."""


def test_a_plain_environment_gives_the_bits_of_the_compiled_one():
    plain, marked = (sim.run(cliff(environment={"kind": kind}, seeds=2), log="parquet") for kind in (PlainRing, Ring))
    assert plain.steps.equals(marked.steps)


def test_a_plain_policy_is_followed_and_its_chances_are_logged():
    class Leaning(Policy):
        def weigh(self, values, situation):
            self.chances[:] = 0.75, 0, 0, 0.25
            return self.chances

    steps = sim.run(cliff(steps=200, learners={"q": Q | {"policy": {"kind": Leaning}}}), log="parquet").steps
    assert set(steps.select("action", "probability").rows()) == {(0, 0.75), (3, 0.25)}


def test_a_policy_cannot_choose_an_action_that_does_not_exist():
    class Wild(Policy):
        def choose(self, values, situation, draw):
            return 9, 1.0

    with pytest.raises(Failure, match="not legal"):
        sim.run(cliff(learners={"q": Q | {"policy": {"kind": Wild}}}))


def test_plain_features_of_a_plain_environments_lists_learn_as_compiled_ones_do():
    class Drift(sim.Environment):
        space = Space(actions=("left", "right"), low=(0.0,), high=(1.0,))

        def reset(self, random):
            return [random.uniform()]

        def step(self, state, action, random):
            return sim.Outcome(np.array([state[0] / 2]), state[0] * action, state[0] < 0.1)

    def weights(function):
        return sim.run(cliff(environment={"kind": Drift}, learners={"q": Q | {"features": {"kind": function}}})).array()

    plain = weights(lambda state: [1, state[0]])
    assert plain.any()
    assert np.array_equal(plain, weights(compiled(lambda state: (1.0, state[0]))))


def test_entry_points_name_learners_and_observers(tdlab, tmp_path, monkeypatch):
    (info := tmp_path / "gadgets-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: gadgets\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[tdlab.learners]\nsevens = gadgets:Sevens\n[tdlab.observers]\ncount = gadgets:Count"
    )
    Path("gadgets.py").write_text("""
from learners import Learner
class Sevens(Learner):
    def on_step(self, step):
        self.values.move_toward(step, 7.0)
class Count:
    def __init__(self, word: str):
        self.word, self.count = word, 0
    def on_step(self, event):
        self.count += 1
    def close(self):
        print(self.count, self.word)
""")
    monkeypatch.syspath_prepend(tmp_path)
    Path("s.toml").write_text("""steps = 5\nseeds = 2\ngamma = 1\nenvironment = "cliff-walking"
learners.mine.kind = "sevens"\nobservers.counter = { kind = "count", word = "heard" }""")
    assert "10 heard" in tdlab("run", "s.toml", "--out", "run", "--jobs", 2).out
    assert set(sim.open_run("run").updates["target"]) == {7}
    assert "heard" not in tdlab("audit", "run", "--rerun", "--trust-code").out
