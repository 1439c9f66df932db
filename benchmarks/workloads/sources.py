"""Replaying simulated data files into Q-learning, checked and with a summary log, beside Polars only reading them."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import sim
from benchmarks.timing import best

ROWS, STATES, ACTIONS, EPISODE_STEPS = 10_000_000, 1000, 4, 50
Writer = Callable[[pl.DataFrame, Path], object]


def simulated(rows: int, first: int = 0) -> pl.DataFrame:
    """Return random transitions in episodes of equal length."""
    rng, numbers = np.random.default_rng(first), np.arange(first, first + rows)
    states = rng.integers(STATES, size=rows + 1)
    columns = {
        "episode": numbers // EPISODE_STEPS,
        "step": numbers % EPISODE_STEPS,
        "state": states[:-1],
        "action": rng.integers(ACTIONS, size=rows),
        "reward": rng.random(rows).round(4),
        "next_state": states[1:],
        "terminated": numbers % EPISODE_STEPS == EPISODE_STEPS - 1,
    }
    return pl.DataFrame(columns)


def _replayed(frame: pl.DataFrame, name: str, write: Writer) -> float:
    """With α = 1/n and γ = 0 each value is the mean reward of its state and action, which Polars gives too."""
    means = frame.group_by("state", "action").agg(pl.col("reward").mean())["reward"].sum()

    def is_right(run: Any) -> bool:
        return run.step_count == frame.height and np.isclose(np.nansum(run.array()), means)

    with tempfile.TemporaryDirectory() as folder:
        write(frame, path := Path(folder, name))
        return best(lambda out: sim.replay(path, gamma=0, alpha="1/n", log="summary", out=out), is_right, repeats=3)


def polars_reading_csv(rows: int = ROWS) -> float:
    with tempfile.TemporaryDirectory() as folder:
        simulated(rows).write_csv(path := Path(folder, "log.csv"))
        return best(lambda _: pl.read_csv(path), lambda frame: frame.height == rows, repeats=3)


def replay_csv(rows: int = ROWS) -> float:
    return _replayed(simulated(rows), "log.csv", pl.DataFrame.write_csv)


def replay_parquet(rows: int = ROWS) -> float:
    return _replayed(simulated(rows), "log.parquet", pl.DataFrame.write_parquet)


def replay_json_lines(rows: int = ROWS // 10) -> float:
    return _replayed(simulated(rows), "log.jsonl", pl.DataFrame.write_ndjson)


def shuffled_rows(rows: int = ROWS) -> float:
    return _replayed(simulated(rows).sample(fraction=1, shuffle=True, seed=0), "log.csv", pl.DataFrame.write_csv)


def long_labels(rows: int = ROWS // 10) -> float:
    wordy = "a label of about a hundred characters, as a form's free text would be when it is used as a name: {}"
    names = ("episode", "state", "action", "next_state")
    frame = simulated(rows).with_columns(pl.format(wordy, name).alias(name) for name in names)
    return _replayed(frame, "log.csv", pl.DataFrame.write_csv)


def one_long_episode(rows: int = ROWS) -> float:
    frame = simulated(rows).with_columns(episode=0, step=pl.int_range(rows), terminated=False)
    return _replayed(frame, "log.csv", pl.DataFrame.write_csv)


def one_step_episodes(rows: int = ROWS) -> float:
    frame = simulated(rows).with_columns(episode=pl.int_range(rows), step=0, terminated=True)
    return _replayed(frame, "log.csv", pl.DataFrame.write_csv)


def small_files(files: int = 1000) -> float:
    def write(frame: pl.DataFrame, folder: Path) -> None:
        folder.mkdir()
        for number, part in enumerate(frame.iter_slices(2 * EPISODE_STEPS)):
            part.write_csv(folder / f"{number:05}.csv")

    return _replayed(simulated(files * 2 * EPISODE_STEPS), "logs", write)


def peak_megabytes(rows: int = 5 * ROWS) -> float:
    """Of replaying a CSV file in episode order, in a process of its own. Linux only."""
    script = (
        "import sys, sim; run = sim.replay(sys.argv[1], gamma=0.99, log='summary', out=sys.argv[2]);"
        "print(run.step_count, open('/proc/self/status').read().partition('VmHWM:')[2].split()[0])"
    )
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "log.csv").open("wb") as file:
            for first in range(0, rows, 1_000_000):
                simulated(min(1_000_000, rows - first), first).write_csv(file, include_header=first == 0)
        arguments = [sys.executable, "-c", script, f"{folder}/log.csv", f"{folder}/out"]
        steps, kilobytes = map(int, subprocess.run(arguments, check=True, capture_output=True).stdout.split())
    if steps != rows:
        raise AssertionError("the workload gave a wrong result")
    return kilobytes / 1024
