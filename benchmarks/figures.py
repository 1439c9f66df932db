"""Taking figures, each once, in a process of its own that is pinned to one core."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


class Figures:
    def __init__(self, peers: Path | None, workdir: Path) -> None:
        self._peers, self._workdir = peers, workdir
        self._cores = sorted(os.sched_getaffinity(0), reverse=True)
        self._ours: dict[tuple[str, tuple[int, ...]], float] = {}
        self._theirs: dict[str, list[dict[str, object]]] = {}

    def ours(self, workload: str, arguments: tuple[int, ...], cores: int) -> float:
        """Return what the function `module.name` of `workloads` returns."""
        if (workload, arguments) not in self._ours:
            module, name = workload.split(".")
            script = f"from benchmarks.workloads.{module} import {name}; print({name}(*{arguments}))"
            pinned = ["taskset", "-c", ",".join(map(str, self._cores[:cores]))]
            printed = subprocess.check_output([*pinned, sys.executable, "-c", script], cwd=ROOT, text=True)
            self._ours[workload, arguments] = float(printed.split()[-1])
        return self._ours[workload, arguments]

    def theirs(self, peer: str, workloads: str) -> list[float]:
        """Return a peer's figures whose names match a pattern. A name that ends in 64 has JAX use float64."""
        if self._peers is not None and peer not in self._theirs:
            environment = os.environ | {"CORE": str(self._cores[0]), "JAX_ENABLE_X64": str(int(peer.endswith("64")))}
            command = [self._peers / "run", self._workdir.resolve(), peer.removesuffix("64")]
            lines = subprocess.check_output(command, env=environment, text=True).splitlines()
            self._theirs[peer] = [json.loads(line) for line in lines if line.startswith("{")]
        rows = self._theirs.get(peer, [])
        return [
            float(str(row["value"])) for row in rows if row["value"] and re.fullmatch(workloads, str(row["workload"]))
        ]
