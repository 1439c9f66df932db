from typing import Annotated

import typer

from sim.cli.output import Json, RunFolder, TrustCode, say, say_json


def command(
    run: RunFolder,
    learner: Annotated[str | None, typer.Option(metavar="NAME", help="Needed where the run has several.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The trial's seed. Default: the first.")] = None,
    point: Annotated[int | None, typer.Option(metavar="N", help="The point of a sweep, from 0.")] = None,
    update: Annotated[int | None, typer.Option(metavar="N", help="An update, numbered from 0 in its trial.")] = None,
    state: Annotated[str | None, typer.Option(metavar="S", help="A state, whose values' history is shown.")] = None,
    action: Annotated[str | None, typer.Option(metavar="A", help="Only this action of that state.")] = None,
    trust_code: TrustCode = False,
    as_json: Json = False,
) -> None:
    """Show one update with its numbers filled in, or how one value came to be."""
    from attrs import asdict

    from sim.auditing.explanation import explain
    from sim.cli.explanation_text import explanation_text
    from sim.cli.launching import compile_notice

    with compile_notice():
        found = explain(
            run,
            update=update,
            state=state,
            action=action,
            learner=learner,
            seed=seed,
            point=point,
            trust_code=trust_code,
        )
    say_json(asdict(found)) if as_json else say(explanation_text(found))
