"""S5: the audit of W1's full log, to be set beside the run that wrote it."""

import tempfile
import time
from pathlib import Path

import sim
from benchmarks.workloads import cliff

STEPS = 10_000_000
LEARNER = {"kind": "q-learning", "alpha": 0.5, "epsilon": 0.1}


def audit(steps: int = STEPS, repeats: int = 3) -> float:
    """Every hash, step, probability and update of Q-learning on the cliff."""
    scenario = sim.Scenario(environment="cliff-walking", learners={"q": LEARNER}, steps=steps, gamma=1.0)
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        digest = sim.run(scenario, folder := Path(scratch) / "run", jobs=1).digest
        for _ in range(1 + repeats):
            began = time.perf_counter()
            found = sim.audit(folder, expect=digest)
            seconds.append(time.perf_counter() - began)
            if (found.verdict, found.updates) != ("verified", steps):
                raise AssertionError(f"the audit gave {found.verdict} after {found.updates} updates")
    return min(seconds[1:])


def peak_megabytes(steps: int) -> float:
    return cliff.peak_megabytes(steps, "audit")
