"""The report of a large run, by the command, start-up included."""

import tempfile
from pathlib import Path

import sim
from benchmarks.timing import best, command
from benchmarks.workloads.cliff import SWEEP, cliff

MOST_BYTES = 5_000_000


def _report(scenario: sim.Scenario, figure: str) -> float:
    def write(out: Path) -> Path:
        command("report", run.out, "--out", out)
        return out

    def is_right(out: Path) -> bool:
        size = sum(file.stat().st_size for file in out.iterdir())
        return (
            size < MOST_BYTES and (out / figure).exists() and str(run.digest) in (out / "index.html").read_text("utf-8")
        )

    with tempfile.TemporaryDirectory() as folder:
        run = sim.run(scenario, Path(folder) / "run")
        return best(write, is_right, repeats=2)


def hundred_million_steps() -> float:
    return _report(cliff(steps=100_000_000), "returns.svg")


def eleven_thousand_trials() -> float:
    return _report(cliff(steps=1_000, seeds=100, sweep=SWEEP), "sweep-return.svg")
