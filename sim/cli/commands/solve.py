"""`tdlab solve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sim.cli.output import Json, say, say_json, warn

if TYPE_CHECKING:
    from sim.solving import Solution

METHODS = "auto, value-iteration, policy-iteration, modified-policy-iteration or policy-evaluation."


def command(
    scenario: Annotated[str, typer.Argument(help="A scenario's file, or the name of a bundled one.")],
    method: Annotated[str | None, typer.Option(help=METHODS)] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="uniform|FILE|RUN", help="Evaluate this policy, or start policy iteration from it."),
    ] = None,
    learner: Annotated[str | None, typer.Option(help="Whose greedy policy, where the run has several.")] = None,
    seed: Annotated[int | None, typer.Option(help="Which seed's, where the run has several.")] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Set a dotted key of the scenario.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder to save the solution in, for `tdlab report`.")] = None,
    json: Json = False,
) -> None:
    """Compute exact values by dynamic programming, with a bound on their error."""
    from sim.cli.solution_text import describe
    from sim.scenario.scenario import Scenario
    from sim.solving import solve

    study = Scenario.load(scenario, overrides or [])
    if ignored := [key for key in study.sweep if key.split(".")[0] in ("environment", "gamma", "solve")]:
        warn(f"The sweep over {ignored[0]} is left out. Choose a value with --set {ignored[0]}=VALUE.")
    solution = solve(study, method, policy, learner=learner, seed=seed, out=out)
    if json:
        say_json(_document(solution) | {"out": out})
    else:
        say(describe(solution.record()) + ("" if out is None else f"\n\nSaved in {out}"))


def _document(solution: "Solution") -> dict[str, object]:
    from attrs import asdict

    return {
        "start_value": solution.start_value,
        "error_bound": solution.error_bound,
        "method": solution.method,
        "gamma": solution.plan.gamma,
        "max_steps": solution.max_steps,
        "start_value_within_limit": solution.start_value_within_limit,
        "values": solution.values,
        "policy": solution.policy,
        "residuals": solution.residuals,
        "attempts": [asdict(attempt) for attempt in solution.attempts],
    }
