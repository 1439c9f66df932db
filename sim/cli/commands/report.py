"""`tdlab report`."""

from pathlib import Path
from typing import Annotated

import typer

from sim.cli.output import Json, say, say_json


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder saved by run, replay, solve or evaluate.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write. Default: RUN/report.")] = None,
    trust_code: Annotated[bool, typer.Option("--trust-code", help="Run the plug-ins that the log names.")] = False,
    as_json: Json = False,
) -> None:
    """Write one HTML page that works offline, and each figure as SVG and PNG."""
    from sim.reporting.page import report

    page = report(run, out, trust_code=trust_code)
    if as_json:
        say_json({"page": page})
    else:
        say(page)
