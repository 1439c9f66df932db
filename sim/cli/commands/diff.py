import typer

from sim.cli.output import Json, RunFolder, say, say_json


def command(first: RunFolder, second: RunFolder, as_json: Json = False) -> None:
    """Show where two runs part: in settings, steps, updates, values and policies."""
    from attrs import asdict

    from sim.auditing.difference import diff
    from sim.cli.difference_text import difference_text

    found = diff(first, second)
    say_json(asdict(found)) if as_json else say(difference_text(found))
    raise typer.Exit(0 if found.same else 1)
