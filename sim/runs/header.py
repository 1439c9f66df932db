"""The record that opens a run's log, and the scenario that can be read back from it."""

import hashlib
import platform
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np

from learners.errors import BadInput
from learners.values import MAX_CELLS
from sim.journal.faults import Damaged
from sim.journal.log import BYTES_A_CELL, Log
from sim.journal.reader import FolderLog
from sim.journal.records import File, Header, LogMode
from sim.scenario.library import Library
from sim.scenario.scenario import Scenario
from sim.trials.plan import Plan


def header_for(plan: Plan, log: LogMode, to_files: bool) -> tuple[Header, dict[str, bytes]]:
    """Return the header of a checked plan, and the copies of its inputs that go with it."""
    scenario, source, settings = plan.scenario, plan.source, plan.scenario.settings
    inputs, files = {}, {}
    for name, path in sorted(scenario.library.used.items()):
        data = path.read_bytes()
        sha256 = hashlib.sha256(data).hexdigest()
        inputs[name] = File(f"inputs/{sha256[:12]}-{_safe_name(name)}", sha256, len(data))
        files[inputs[name].path] = data
    resolved = {"seed": settings.seed, "seeds": settings.seeds} if source is None else {"passes": settings.passes}
    header = Header(
        log=log,
        name=scenario.name,
        title=scenario.title,
        overrides=scenario.overrides,
        scenario=resolved | scenario.keys,
        trials=plan.trials,
        inputs=inputs,
        code=dict(scenario.library.code),
        sources={} if source is None else dict(source.hashes),
        source_fingerprint="" if source is None else source.fingerprint,
        notes=[] if source is None else list(source.notes),
        versions=versions() if to_files else {},
        platform=this_platform(),
    )
    return header, files


def _safe_name(name: str) -> str:
    """Keep the end of a name, whose suffix says how to read the file."""
    return re.sub(r"[^\w.-]", "_", Path(name).name, flags=re.ASCII)[-60:]


@cache
def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("tdlab", "numpy", "numba", "simpy")}
    return libraries | {"python": platform.python_version()}


@cache
def this_platform() -> str:
    """Name what decides the last bit of exp, cos and pow."""
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {}).get("found", [])
    return " ".join(filter(None, (sys.platform, platform.machine(), *platform.libc_ver(), *extensions[-1:])))


def scenario_of(log: Log, trust_code: bool = False, objects: Iterable[object] = ()) -> Scenario:
    """Return the scenario that a log holds. Its files are the folder's own copies, and nothing outside it."""
    copies = {}
    if isinstance(log, FolderLog):
        for name, file in log.header.inputs.items():
            log.read(file)
            copies[name] = log.path_of(file)
    library = Library(copies=copies, trusts_code=trust_code, max_cells=min(MAX_CELLS, log.room() // BYTES_A_CELL))
    for thing in objects:
        library.keep(thing)
    try:
        scenario = Scenario(log.header.scenario, library=library, name=log.header.name)
    except BadInput as error:
        raise Damaged(f"journal.jsonl: its settings are not a scenario: {error}") from None
    if any(stream.point >= scenario.points for stream in log.streams.values()):
        raise Damaged("journal.jsonl: a trial is at a point that its sweep does not have")
    scenario.title, scenario.overrides = log.header.title, log.header.overrides
    return scenario
