"""The observers that a scenario names."""

from learners.errors import under
from learners.keys import configure, split_kind
from sim.scenario.scenario import Scenario


def named_observers(scenario: Scenario) -> list[object]:
    """Build each `[observers.NAME]`. One object hears the whole run, so they are built once and never for an audit."""
    found = []
    for name, table in scenario.settings.observers.items():
        kind, keys = split_kind(table)
        with under(f"observers.{name}"):
            found.append(configure(scenario.library.find("observers", kind, {}), keys, shared=["kind"]))
    return found
