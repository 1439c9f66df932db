"""How often evaluate's 95% intervals hold the truth: the tables of docs/evaluation.md.

python -m benchmarks.intervals [REPEATS]
"""

import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from attrs import evolve

import sim
from benchmarks.simulated_logs import ACTIONS, GAMMA, STATES, World
from learners.estimators import Interval, Target, assess
from learners.estimators.assessment import CROSS_FIT_WIDENING
from sim.cli.output import table

RESAMPLES = 400


class Repeat(NamedTuple):
    ess: float
    wdr: bool
    difference: bool
    fqe: bool
    reliable: bool
    wrong: bool
    """Whether the verdict was better or worse, and the truth was not."""


def holds(interval: Interval | None, truth: float) -> bool:
    return interval is not None and interval.low is not None and interval.low <= truth <= interval.high


def repeats_of(
    count: int, episodes: int, estimated: bool, participants: int | None = None, resamples: int = RESAMPLES, **keys: Any
) -> list[Repeat]:
    """Each repeat has a model of its own."""
    found = []
    for seed in range(count):
        world = World(seed=seed, **keys)
        *_, behaviour, target = world.parts()
        log = world.log(episodes, np.random.default_rng([seed, episodes, estimated]), participants)
        if estimated:
            counts = np.zeros(behaviour.shape)
            np.add.at(counts, (log.situation, log.action), 1)
            log = evolve(log, probability=counts[log.situation, log.action] / counts.sum(axis=1)[log.situation])
        judged = assess(log, Target((target,)), is_estimated=estimated, resamples=resamples, seed=seed)
        truth, values = world.value(target), judged.found.values
        gain = truth - world.value(behaviour)
        wrong = (judged.verdict == "better" and gain <= 0) or (judged.verdict == "worse" and gain >= 0)
        covered = holds(values["wdr"], truth), holds(judged.found.difference, gain), holds(values["fqe"], truth)
        found.append(Repeat(judged.found.ess, *covered, judged.reliable, wrong))
    return found


SETTINGS: dict[str, dict[str, Any]] = {
    "200 episodes, target near": {"episodes": 200, "shift": 0.15},
    "1,000 episodes, target near": {"episodes": 1000, "shift": 0.15},
    "1,000 episodes, target farther": {"episodes": 1000, "shift": 0.3},
    "500 episodes, target = behaviour": {"episodes": 500, "shift": 0.0},
    "500 one-step episodes, greedy target": {"episodes": 500, "shift": 1.0, "horizon": 1},
    "1,000 three-step episodes, greedy target": {"episodes": 1000, "shift": 1.0, "horizon": 3},
    "200 episodes, target far": {"episodes": 200, "shift": 0.6},
    "200 episodes, greedy target": {"episodes": 200, "shift": 1.0},
    "30 episodes, target farther": {"episodes": 30, "shift": 0.3},
    **{
        f"{people} participants": {"episodes": 600, "shift": 0.15, "participants": people, "personal": 0.3}
        for people in (5, 10, 16, 40)
    },
    **{
        f"untried action, {share:.1%} a step": {"episodes": 500, "shift": 0.15, "untried": share}
        for share in (0.002, 0.01, 0.05)
    },
    **{f"a reward on 1 step in {n}": {"episodes": 500, "shift": 0.15, "rarity": 1 / n} for n in (500, 200, 80)},
    "a hidden cause": {"episodes": 1000, "shift": 0.3, "hidden": 1.0},
}
_PLAIN = tuple(name for name, keys in SETTINGS.items() if keys.keys() <= {"episodes", "shift", "horizon"})


def _share(repeats: list[Repeat], field: str) -> str:
    return f"{np.mean([getattr(repeat, field) for repeat in repeats]):.1%}" if repeats else ""


def by_setting(found: dict[tuple[str, bool], list[Repeat]]) -> str:
    fields = ("wdr", "difference", "fqe", "reliable", "wrong")
    rows = []
    for (name, estimated), repeats in found.items():
        ess = round(np.median([repeat.ess for repeat in repeats]))
        rows.append((name, "estimated" if estimated else "logged", ess, *(_share(repeats, field) for field in fields)))
    return table(["setting", "probabilities", "median ESS", *fields], rows)


def by_effective_size(found: dict[tuple[str, bool], list[Repeat]]) -> str:
    def rows() -> Iterator[tuple[object, ...]]:
        for low, high in pairwise((0, 5, 10, 20, 30, 50, 100, 1001)):
            logged, estimated = (
                [repeat for name in _PLAIN for repeat in found[name, kind] if low <= repeat.ess < high]
                for kind in (False, True)
            )
            yield f"{low} to {high}", len(logged), _share(logged, "wdr"), len(estimated), _share(estimated, "wdr")

    return table(["ESS", "logged", "wdr", "estimated", "wdr"], rows())


def false_verdicts(count: int, states: int) -> tuple[float, float]:
    """Return how often a learner, judged on its own input, gets a verdict where no action is better than another.

    The second figure is what it would be if the intervals were not widened.
    """
    widened, plain = [], []
    for seed in range(count):
        rng, rows = np.random.default_rng(seed), 600
        columns = {"state": rng.integers(states, size=rows), "action": rng.integers(ACTIONS, size=rows)}
        frame = pl.DataFrame(columns | {"reward": rng.normal(size=rows)})
        run = sim.replay(frame, "fitted-q", ends="every-row")
        found = sim.evaluate(frame, run, GAMMA, ends="every-row", behaviour="estimate", resamples=RESAMPLES)
        widened.append(found.verdict in ("better", "worse"))
        plain.append(not holds(found.difference.widened(1 / CROSS_FIT_WIDENING), 0.0))
    return float(np.mean(widened)), float(np.mean(plain))


def main(count: int = 200) -> None:
    found = {
        (name, estimated): repeats_of(count, estimated=estimated, **keys)
        for name, keys in SETTINGS.items()
        for estimated in (False, True)
    }
    print(by_setting(found), by_effective_size(found), sep="\n\n", end="\n\n", flush=True)
    for states in (1, STATES):
        widened, plain = false_verdicts(count, states)
        print(f"Cross-fitted on {states} state(s) of noise: {widened:.1%} false verdicts; {plain:.1%} if not widened.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
