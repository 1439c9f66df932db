from pathlib import Path
from typing import Annotated, Any

import typer

from sim.cli.launching import compile_notice
from sim.cli.output import Json, say, say_json, warn
from sim.cli.source_options import Sources, with_source_options


@with_source_options
def command(
    sources: Sources,
    policy: Annotated[str, typer.Option(metavar="uniform|FILE|RUN", help="The policy to judge.")],
    source: dict[str, Any],
    gamma: Annotated[float | None, typer.Option(metavar="G", help="The discount. A run supplies its own.")] = None,
    learner: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose policy, where the run has several.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Which trial, where the run has several.")] = None,
    resamples: Annotated[
        int | None, typer.Option(metavar="N", help="For the bootstrap. Default: 1,000, or fewer for a large log.")
    ] = None,
    trust_code: Annotated[bool, typer.Option("--trust-code", help="Let a plug-in that the run names run.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder to save in, for `tdlab report`.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whether a policy would beat the behaviour in a log, and how far the data can tell."""
    from sim.cli.evaluation_text import describe
    from sim.evaluation.evaluate import evaluate

    how: dict[str, Any] = {
        "learner": learner,
        "seed": seed,
        "resamples": resamples,
        "trust_code": trust_code,
        "out": out,
    }
    with compile_notice():
        found = evaluate(sources, policy, gamma, **how, **source)
    if as_json:
        say_json(found.document() | {"out": out})
    else:
        say(describe(found) + ("" if out is None else f"\n\nSaved in {out}"))
    for note in found.notes:
        warn(note)
