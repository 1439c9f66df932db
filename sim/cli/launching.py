"""What `run` and `replay` share: their options, their progress bar, and how they end."""

import re
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sim.cli.output import say, say_json, warn

if TYPE_CHECKING:
    from sim.scenario.scenario import Scenario

Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder. Default: a new one under logs/.")]
LogOption = Annotated[
    str | None,
    typer.Option(
        "--log",
        metavar="parquet|jsonl|summary",
        help="How to log. A summary has no steps or updates. Default: parquet.",
    ),
]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Processes to use. Default: every core, if it pays.")]
Resume = Annotated[bool, typer.Option("--resume", help="Carry on the run in --out, or extend it to a larger budget.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Print each event and update as it happens.")]
_SHOWN_PROBLEMS = 3
_QUIET_SECONDS = 10


def launch(scenario: "Scenario", out: Path | None, as_json: bool, verbose: bool, **how: Any) -> None:
    from sim.cli.narration import Narrator
    from sim.cli.summary import as_document, as_text
    from sim.runs.launch import execute

    folder = out if out is not None or how["resume"] else new_folder(scenario.name)
    if verbose:
        scenario = scenario.changed({"stretch": 1})
    try:
        with compile_notice(), progress_bar(shown=not verbose) as progress:
            run = execute(scenario, folder, observers=[Narrator()] if verbose else [], progress=progress, **how)
    except (KeyboardInterrupt, OSError) as error:
        if folder is None or not (folder / "journal.jsonl").exists():
            raise
        reason = f": {error}" if error.args else ""
        warn(f"Stopped{reason}. What was logged is kept: repeat the command with --out {folder} --resume.")
        raise typer.Exit(1 if isinstance(error, OSError) else 130) from None
    with compile_notice():
        say_json(as_document(run)) if as_json else say(as_text(run))
    for message in (*run.notes, *run.problems[:_SHOWN_PROBLEMS]):
        warn(message)
    if len(run.problems) > _SHOWN_PROBLEMS:
        warn(f"... and {len(run.problems) - _SHOWN_PROBLEMS:,} more trials diverged or failed.")
    if run.problems:
        raise typer.Exit(1)


def new_folder(scenario: str) -> Path:
    name = re.sub(r"[^\w.-]", "-", Path(scenario).stem)
    return Path("logs") / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


@cache
def _say_compiling() -> None:
    warn("Compiling to machine code. This takes a few seconds, the first time only.")


def compile_notice() -> Any:
    from learners.machine import on_compile

    return on_compile(_say_compiling)


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[float], None] | None]:
    """A terminal gets a bar, and a file a line now and then."""
    if not shown:
        yield None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("Running", total=1.0)
            yield lambda share: bar.update(task, completed=share)
    else:
        due = time.monotonic() + _QUIET_SECONDS

        def now_and_then(share: float) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + _QUIET_SECONDS
                warn(f"{share:.0%} done")

        yield now_and_then
