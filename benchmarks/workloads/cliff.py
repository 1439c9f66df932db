"""W1: Q-learning on the cliff with α = 0.5, ε = 0.1 and γ = 1, and what is built on it."""

import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import sim
from benchmarks.timing import best, command, peak_of

START, BEST_RETURN = 36, -13
ONE_LEARNER = ("run", "cliff-walking", "--set", "learners={q={kind='q-learning', alpha=0.5}}", "--json")
SWEEP = {"learners.q.alpha": np.linspace(0.01, 1, 110).tolist()}


def cliff(**keys: Any) -> sim.Scenario:
    return sim.Scenario(
        environment="cliff-walking", gamma=1, learners={"q": {"kind": "q-learning", "alpha": 0.5}}, **keys
    )


def has_learned(run: sim.Run) -> bool:
    return all(abs(run.final(stream, "q")[START].max() - BEST_RETURN) < 1e-6 for stream in run.streams)


def one_trial() -> float:
    return best(lambda _: sim.run(cliff(steps=10_000_000)), has_learned)


def hundred_trials() -> float:
    return best(lambda _: sim.run(cliff(steps=50_000, seeds=100)), has_learned)


def logged() -> float:
    return best(lambda out: sim.run(cliff(steps=10_000_000), out), has_learned, repeats=3)


def replay_in_memory() -> float:
    """W4: a million random transitions among 1,000 states, loaded beforehand as the peer's are."""
    import polars as pl

    rng, count = np.random.default_rng(0), 1_000_000
    states = rng.integers(1000, size=count + 1)
    actions, rewards, ends = rng.integers(4, size=count), rng.random(count), rng.random(count) < 0.02
    columns = {"state": states[:-1], "action": actions, "reward": rewards, "next_state": states[1:], "terminated": ends}
    source = sim.load(pl.DataFrame(columns | {"episode": ends.cumsum() - ends}), gamma=0.99, legal="all")
    return best(lambda _: sim.replay(source), lambda run: round(run.array().mean(), 2) == 12.83, repeats=30)


def first_result() -> float:
    def has_result(done: Any) -> bool:
        return json.loads(done.stdout)["results"][0]["greedy_value"]["value"] == BEST_RETURN

    return best(lambda out: command(*ONE_LEARNER, "--set", "seeds=1", "--out", out), has_result)


def first_compile() -> float:
    """The bundled cliff scenario with nothing in the compile cache."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        done = command("run", "cliff-walking", "--out", f"{folder}/out", env=os.environ | {"NUMBA_CACHE_DIR": folder})
        if "Compiling" not in done.stderr:
            raise AssertionError("the run did not say that it compiles")
        return time.perf_counter() - began


def help_screen() -> float:
    return best(lambda _: command("--help"), lambda done: "replay" in done.stdout)


def _by_command(steps: int, *settings: str, log: str = "summary", jobs: int = 1, repeats: int = 3) -> float:
    sets = [part for setting in ("episodes=4000000000", *settings) for part in ("--set", setting)]

    def work(out: Path) -> Any:
        return command(*ONE_LEARNER, *sets, "--log", log, "--jobs", jobs, "--out", out)

    return best(work, lambda done: json.loads(done.stdout)["steps"] == steps, repeats)


def sweep_by_command() -> float:
    return _by_command(11_000_000, "seeds=100", "steps=1000", f"sweep.learners.q.alpha={SWEEP['learners.q.alpha']}")


def long_trial_by_command() -> float:
    return _by_command(11_000_000, "seeds=1", "steps=11000000")


def sweep_in_python() -> float:
    scenario = cliff(steps=1000, seeds=100, sweep=SWEEP)
    return best(lambda out: sim.run(scenario, out, log="summary"), lambda run: run.step_count == 11_000_000, 3)


def long_trial_in_python() -> float:
    return best(lambda out: sim.run(cliff(steps=11_000_000), out, log="summary"), has_learned)


def many_trials(jobs: int) -> float:
    return _by_command(1_500_000_000, "seeds=500", "steps=3000000", jobs=jobs, repeats=1)


def peak_megabytes(steps: int, job: str = "run") -> float:
    """Of a fully logged run or of its audit, in a process of its own."""
    sets = [part for setting in ("seeds=1", "episodes=4000000000", f"steps={steps}") for part in ("--set", setting)]
    with tempfile.TemporaryDirectory() as folder:
        peaks = {"run": peak_of(*ONE_LEARNER, *sets, "--out", f"{folder}/out")}
        return peaks[job] if job in peaks else peak_of(job, f"{folder}/out")
