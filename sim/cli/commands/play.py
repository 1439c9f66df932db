import shlex
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from sim.cli.launching import Out, new_folder
from sim.cli.output import Json, number, say, say_json, warn

if TYPE_CHECKING:
    from sim.runs.run import Run


def command(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO", help="A scenario file, or a name from `tdlab list`.")],
    out: Out = None,
    episodes: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Stop after so many. Default: the scenario's number.")
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Set a dotted key: environment.slip=0.1.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Play a grid or a table with the keyboard, and record it as a run."""
    from sim.cli.game_terminal import Terminal
    from sim.playing.game import play
    from sim.scenario.scenario import Scenario

    loaded, terminal = Scenario.load(scenario, overrides or ()), Terminal()
    with terminal.held():
        run = play(loaded, out or new_folder(loaded.name), terminal, episodes)
    # The terminal may have been closed.
    with suppress(OSError):
        say_json({"out": run.out, "digest": run.digest, "steps": run.step_count}) if as_json else say(_summary(run))
        for problem in run.problems:
            warn(problem)
    if run.problems:
        raise typer.Exit(1)


def _summary(run: "Run") -> str:
    stream, folder = run.streams[0], shlex.quote(str(run.out))
    mean = "" if stream.mean_return is None else f", with mean return {number(stream.mean_return)}"
    return (
        f"\nSteps played: {stream.steps:,}. Episodes finished: {stream.episodes:,}{mean}.\n\n"
        f"Log     {run.out}\nDigest  {run.digest}\nCheck   tdlab audit {folder}\n"
        f"Learn   tdlab replay {folder} --learner q-learning"
    )
