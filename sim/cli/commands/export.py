import io
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from learners.errors import BadInput
from sim.cli.output import RunFolder, plain, warn


class _Terminal(io.RawIOBase):
    def write(self, data: Any) -> int:
        sys.stdout.write(plain(bytes(data).decode()))
        return len(data)


def command(
    run: RunFolder,
    table: Annotated[
        str, typer.Argument(metavar="steps|updates|episodes|values|policy|measures", help="What to export.")
    ],
    learner: Annotated[
        str | None, typer.Option("--learner", "--actor", metavar="NAME", help="Only this one's.")
    ] = None,
    seed: Annotated[str | None, typer.Option(metavar="N|A-B", help="Only these seeds.")] = None,
    point: Annotated[str | None, typer.Option(metavar="N|A-B", help="Only these points of a sweep, from 0.")] = None,
    episode: Annotated[str | None, typer.Option(metavar="N|A-B", help="Only these episodes, from 0.")] = None,
    state: Annotated[str | None, typer.Option(metavar="LABEL", help="Only this state.")] = None,
    format: Annotated[
        str | None, typer.Option(metavar="csv|jsonl|parquet", help="Default: by --out, else csv.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
) -> None:
    """Write one of a run's tables, in your own labels."""
    from learners.keys import conform
    from sim.runs.exporting import Format, export, write
    from sim.runs.run import open_run
    from sim.runs.selection import Selection

    ranges = {
        option: _numbers(option, text) for option, text in (("seed", seed), ("point", point), ("episode", episode))
    }
    filters: dict[str, Any] = {"learner": learner, "state": state, **ranges}
    chosen = conform("--format", format, Format | None) if format else None
    if (opened := open_run(run)).digest is None:
        warn(f"{run} is incomplete, so these are only the rows that it had logged. Finish it with --resume.")
    if out is not None:
        export(opened, table, out, chosen, **filters)
    elif sys.stdout.isatty() and chosen == "parquet":
        raise BadInput("Parquet is not text, and a terminal cannot show it. Add --out FILE.")
    else:
        target: Any = _Terminal() if sys.stdout.isatty() else sys.stdout.buffer
        write(opened, table, target, chosen or "csv", Selection(**filters))


def _numbers(option: str, text: str | None) -> range | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", text)):
        raise BadInput(f'--{option}: "{text}" will not do. Give a number, or a range such as 10-19.')
    return range(int(match[1]), int(match[2] or match[1]) + 1)
