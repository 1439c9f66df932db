import shutil

import numpy as np
import pytest

import sim
from learners.kinds import LEARNERS
from tests.learners.catalogue import EXAMPLES
from tests.sim.journal.forging import plant


def test_the_examples_cover_every_kind():
    assert {keys["kind"] for keys in EXAMPLES.values()} == set(LEARNERS)


def fault_after(folder, copy, *planted):
    shutil.rmtree(copy, ignore_errors=True)
    plant(shutil.copytree(folder, copy), *planted)
    found = sim.audit(copy)
    assert found.verdict == "diverged"
    return found.first_fault


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_kind_runs_replays_and_audits_and_its_wrong_numbers_are_named(name, tmp_path):
    keys, folder, copy = EXAMPLES[name], tmp_path / "run", tmp_path / "copy"
    scenario = {"environment": "cliff-walking", "gamma": 0.9, "episodes": 4, "max_steps": 30, "learners": {name: keys}}
    run = sim.run(scenario, folder)
    found, updates = sim.audit(folder), run.updates
    assert (found.verdict, found.updates, found.digest) == ("verified", len(updates), run.digest)

    watching = {key: value for key, value in keys.items() if key not in ("policy", "epsilon")}
    replay = sim.replay(folder, watching, out=tmp_path / "replay")
    assert np.array_equal(replay.array(), run.array())
    assert sim.audit(replay.out).verdict == "verified"

    number = len(updates) // 2
    for field in ("alpha", "target", "after"):
        fault = fault_after(folder, copy, "updates", number, field, lambda value: np.nextafter(value, np.inf))
        assert (fault.learner, fault.update, fault.field) == (name, number, field)
        assert fault.expected == updates[field][number]
    assert sim.explain(folder, update=number).recomputed == {}

    # An episode's last reward is in a target of every rule.
    last = run.steps.filter(episode=0)["step"].max()
    fault = fault_after(folder, copy, "steps", last, "reward", lambda reward: reward + 1000)
    assert (fault.learner, fault.table) == (name, "updates")
    assert fault.field in ("target", "error")
    assert fault.episode == 0 or keys["kind"] in ("lstd", "fitted-q")
