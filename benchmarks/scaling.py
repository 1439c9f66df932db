"""Awkward inputs, each at a size and at ten times that: the second table of docs/speed.md.

python -m benchmarks.scaling [WORD]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import sim
from benchmarks.workloads import sources
from learners.model import Model, Outcomes
from learners.space import Space, numbered

Q = {"kind": "q-learning"}


def world(states: int, actions: int, ends: float) -> Model:
    """Each action has one random successor, and a share of them end the episode."""
    rng, (state, action) = np.random.default_rng(0), np.indices((states, actions))
    outcomes = Outcomes(
        state,
        action,
        rng.integers(states, size=state.shape),
        1.0,
        rng.random(state.shape),
        rng.random(state.shape) < ends,
    )
    return Model.from_outcomes(Space(actions=numbered(actions), states=states), outcomes, start=0)


def watchers(count: int) -> dict[str, Any]:
    return {"q": Q} | {f"w{number}": Q | {"watches": "q"} for number in range(count)}


RUNS: dict[str, tuple[int, Callable[[int], dict[str, Any]]]] = {
    "states, Q-learning": (1_000_000, lambda n: {"environment": world(n, 4, 0.01), "steps": n}),
    "states, SARSA(λ), 1M steps": (
        1_000_000,
        lambda n: {
            "environment": world(n, 4, 0.01),
            "steps": 1_000_000,
            "learners": {"q": {"kind": "sarsa", "lambda": 0.9}},
        },
    ),
    "actions, 200,000 steps": (500, lambda n: {"environment": world(100, n, 0.01), "steps": 200_000}),
    "steps in one episode, Monte Carlo": (
        10_000_000,
        lambda n: {
            "environment": world(100, 4, 0),
            "episodes": 1,
            "max_steps": n,
            "learners": {"q": {"kind": "mc", "visits": "every"}},
        },
    ),
    "one-step episodes": (10_000_000, lambda n: {"environment": world(100, 4, 1), "episodes": n}),
    "watchers, 100,000 steps": (50, lambda n: {"steps": 100_000, "learners": watchers(n)}),
    "trials of 100 steps": (10_000, lambda n: {"steps": 100, "seeds": n}),
}
REPLAYS: dict[str, tuple[int, Callable[[int], float]]] = {
    "rows with long labels": (1_000_000, sources.long_labels),
    "small files": (1_000, sources.small_files),
    "rows, shuffled": (5_000_000, sources.shuffled_rows),
    "rows of JSON Lines": (1_000_000, sources.replay_json_lines),
    "rows in one episode": (10_000_000, sources.one_long_episode),
    "one-row episodes": (10_000_000, sources.one_step_episodes),
}


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def run_audit_export(keys: dict[str, Any]) -> list[float]:
    scenario = sim.Scenario({"environment": "cliff-walking", "gamma": 0.99, "learners": {"q": Q}} | keys)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")

        def audit() -> None:
            if sim.audit(out).verdict != "verified":
                raise AssertionError("the run did not verify")

        running = seconds(lambda: sim.run(scenario, out, jobs=1))
        return [running, seconds(audit), seconds(lambda: sim.export(out, "updates", Path(folder, "updates.parquet")))]


def show(size: int, name: str, small: list[float], large: list[float]) -> None:
    cells = [f"{late:.2g} s ({late / early:.1f}×)" for early, late in zip(small, large, strict=True)]
    print(f"| {size:,} {name} | {' | '.join([*cells, '', ''][:3])} |", flush=True)


def main(word: str = "") -> None:
    print("| Input | Run or replay | Audit | Export |\n|---|---|---|---|")
    for name, (size, keys) in RUNS.items():
        if word in name:
            _, small, large = (run_audit_export(keys(n)) for n in (size // 10, size // 10, size))
            show(size, name, small, large)
    for name, (size, replay) in REPLAYS.items():
        if word in name:
            show(size, name, [replay(size // 10)], [replay(size)])


if __name__ == "__main__":
    main(*sys.argv[1:])
