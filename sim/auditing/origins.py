"""Where a log's steps and numbers came from, which decides what can be asked of them."""

from sim.hosting.casts import is_model
from sim.journal.records import Header
from sim.runs.header import this_platform, versions
from sim.scenario.settings import Settings


def is_human(settings: Settings, actor: str) -> bool:
    return settings.behaviours.get(actor, {}).get("kind") == "human"


def is_unstated(settings: Settings, actor: str) -> bool:
    """Tell whether a behaviour's probabilities need more than the log: a person, or a model's own states and advice."""
    kind = settings.behaviours.get(actor, {}).get("kind", "uniform")
    return is_human(settings, actor) or (is_model(settings) and kind != "uniform")


def is_foreign(header: Header) -> bool:
    """Tell whether exp, cos, pow or a solver may have given other bits where the log was made."""
    here = versions()
    return header.platform != this_platform() or any(
        header.versions.get(name, here[name]) != here[name] for name in ("numpy", "numba")
    )
