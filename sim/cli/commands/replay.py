from typing import Annotated, Any

import typer

from sim.cli.launching import Jobs, LogOption, Out, Resume, Verbose, launch
from sim.cli.output import Json
from sim.cli.source_options import Sources, with_source_options


@with_source_options
def command(
    sources: Sources,
    learner: Annotated[list[str], typer.Option(metavar="KIND", help="What learns from the steps. Repeat for several.")],
    source: dict[str, Any],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A key of every learner (alpha=0.5), or of one (sarsa.n=4)."),
    ] = None,
    gamma: Annotated[float | None, typer.Option(metavar="G", help="The discount. A run supplies its own.")] = None,
    passes: Annotated[int, typer.Option(metavar="N", help="How many times to go through the steps.")] = 1,
    out: Out = None,
    log: LogOption = None,
    jobs: Jobs = None,
    resume: Resume = False,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Replay logged episodes into learners."""
    from sim.runs.launch import replay_scenario
    from sim.scenario.overrides import parse_assignments

    keys = parse_assignments(overrides or ())
    scenario = replay_scenario(
        sources[0] if len(sources) == 1 else sources, learner, keys, source, gamma=gamma, passes=passes
    )
    launch(scenario, out, as_json, verbose, log=log, jobs=jobs, resume=resume)
