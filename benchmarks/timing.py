"""Timing a call or a command, best of a few."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
TDLAB = (sys.executable, "-m", "sim.cli")


def best(work: Callable[[Path], T], check: Callable[[T], object], repeats: int = 5) -> float:
    """Return the fewest seconds that `work` takes after a first, untimed call. Each call gets a path to write to."""
    seconds = []
    for _ in range(1 + repeats):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            result = work(Path(folder) / "out")
            seconds.append(time.perf_counter() - began)
            if not check(result):
                raise AssertionError("the workload gave a wrong result")
    return min(seconds[1:])


def command(*arguments: object, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*TDLAB, *map(str, arguments)], check=True, capture_output=True, text=True, env=env)


def peak_of(*arguments: object) -> float:
    """Return the most megabytes that a command holds."""
    process = subprocess.Popen([*TDLAB, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise AssertionError("the command failed")
    return usage.ru_maxrss / 1024
