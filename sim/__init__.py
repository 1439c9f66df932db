"""Run scenarios, replay logged episodes and audit update logs. The functions here mirror the commands."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.auditing.audit import audit as audit
    from sim.auditing.difference import diff as diff
    from sim.auditing.explanation import explain as explain
    from sim.deploying import load_policy as load_policy
    from sim.environments.environment import Environment as Environment
    from sim.environments.environment import Outcome as Outcome
    from sim.environments.gym.offering import as_gymnasium as as_gymnasium
    from sim.evaluation.evaluate import evaluate as evaluate
    from sim.hosting.clock import Streams as Streams
    from sim.listing import catalogue as catalogue
    from sim.reporting.page import report as report
    from sim.runs.exporting import export as export
    from sim.runs.launch import replay as replay
    from sim.runs.launch import run as run
    from sim.runs.run import Run as Run
    from sim.runs.run import open_run as open_run
    from sim.scenario.scenario import Scenario as Scenario
    from sim.solving import solve as solve
    from sim.sources.inspection import inspect as inspect
    from sim.sources.opening import load as load

# Imported on first use, so that each command pays only for the libraries that it needs.
_HOMES = {
    "Environment": "environments.environment",
    "Outcome": "environments.environment",
    "Run": "runs.run",
    "Scenario": "scenario.scenario",
    "Streams": "hosting.clock",
    "as_gymnasium": "environments.gym.offering",
    "audit": "auditing.audit",
    "catalogue": "listing",
    "diff": "auditing.difference",
    "evaluate": "evaluation.evaluate",
    "explain": "auditing.explanation",
    "export": "runs.exporting",
    "inspect": "sources.inspection",
    "load": "sources.opening",
    "load_policy": "deploying",
    "open_run": "runs.run",
    "replay": "runs.launch",
    "report": "reporting.page",
    "run": "runs.launch",
    "solve": "solving",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sim' has no attribute {name!r}")
    return getattr(import_module(f"sim.{_HOMES[name]}"), name)
