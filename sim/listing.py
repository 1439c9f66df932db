"""What there is to choose from."""

import inspect
from collections.abc import Mapping
from importlib import metadata

from learners.approximation.kinds import FEATURES
from learners.kinds import LEARNERS
from learners.setup import POLICIES
from sim.environments.kinds import ENVIRONMENTS
from sim.scenario.bundle import bundled, headline


def catalogue() -> dict[str, dict[str, str]]:
    """Return the bundled scenarios and every kind, installed plug-ins included, each with a line about it."""
    kinds = {"environments": ENVIRONMENTS, "learners": LEARNERS, "policies": POLICIES, "features": FEATURES}
    scenarios = {name: headline(path.read_text("utf-8")) for name, path in bundled().items()}
    return {"scenarios": scenarios} | {role: _described(role, built_in) for role, built_in in kinds.items()}  # type: ignore[arg-type]


def _described(role: str, built_in: Mapping[str, object]) -> dict[str, str]:
    installed = {entry.name: f"A plug-in: {entry.value}" for entry in metadata.entry_points(group=f"tdlab.{role}")}
    return {name: (inspect.getdoc(kind) or "").partition("\n")[0] for name, kind in built_in.items()} | installed
