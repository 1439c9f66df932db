from typing import Annotated

import typer

from sim.cli.output import Json, RunFolder, TrustCode, say, say_json

_EXIT_CODES = {"verified": 0, "damaged": 1, "diverged": 1, "incomplete": 3}


def command(
    run: RunFolder,
    expect: Annotated[str | None, typer.Option(metavar="DIGEST", help="The digest that the run must have.")] = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Also simulate each trial again from its seed.")] = False,
    trust_code: TrustCode = False,
    against: Annotated[
        str | None, typer.Option(metavar="KIND", help="Judge a plug-in's updates by this built-in rule instead.")
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A key of the rule given to --against.")
    ] = None,
    learner: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whom --against judges. Default: each plug-in.")
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="For --rerun of a replay: the data that it read.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check that a log is intact, and that every update follows from its steps."""
    from attrs import asdict

    from sim.auditing.audit import audit
    from sim.cli.audit_text import audit_text
    from sim.cli.launching import compile_notice, progress_bar
    from sim.scenario.overrides import parse_assignments

    with compile_notice(), progress_bar(shown=True) as progress:
        found = audit(
            run,
            expect=expect,
            rerun=rerun,
            trust_code=trust_code,
            against=against,
            keys=parse_assignments(overrides or ()),
            learner=learner,
            source=source or None,
            progress=progress,
        )
    say_json(asdict(found)) if as_json else say(audit_text(found, run))
    raise typer.Exit(_EXIT_CODES[found.verdict])
