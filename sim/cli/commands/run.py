from typing import Annotated

import typer

from sim.cli.launching import Jobs, LogOption, Out, Resume, Verbose, launch
from sim.cli.output import Json


def command(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO", help="A scenario file, or a name from `tdlab list`.")],
    out: Out = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Set a dotted key: learners.q.alpha=0.2.")
    ] = None,
    log: LogOption = None,
    jobs: Jobs = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run the trials on.")
    ] = None,
    resume: Resume = False,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Run a scenario, and log every step and update."""
    from sim.scenario.scenario import Scenario

    loaded = Scenario.load(scenario, overrides or ())
    launch(loaded, out, as_json, verbose, log=log, jobs=jobs, cluster=cluster, resume=resume)
