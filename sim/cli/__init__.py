"""The `tdlab` command. Each module of `commands` is one subcommand, and imports the heavy libraries only when run."""

import gc
import os
import pkgutil
import sys
from importlib import import_module

import typer

from learners.errors import BadInput, Failure
from sim.cli import commands
from sim.cli.output import warn

ORDER = (
    "run",
    "replay",
    "evaluate",
    "audit",
    "explain",
    "diff",
    "export",
    "solve",
    "inspect",
    "play",
    "report",
    "list",
)


def application() -> typer.Typer:
    app = typer.Typer(
        name="tdlab",
        help="A reinforcement-learning workbench in which every update can be replayed and checked.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for name in sorted((module.name for module in pkgutil.iter_modules(commands.__path__)), key=ORDER.index):
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 when a check or a run failed, 2 on bad input, and 3 for an incomplete log."""
    try:
        application()(arguments, prog_name="tdlab")
    except BadInput as error:
        warn(str(error))
        sys.exit(2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Failure, OSError, MemoryError) as error:
        warn(str(error) or "There is not enough memory.")
        sys.exit(1)
    except Exception as error:
        from sim.scenario.library import is_from_plug_in
        from sim.trials.running import describe

        if not is_from_plug_in(error):
            raise
        warn(describe(error))
        sys.exit(1)


def program() -> None:
    """Run `main` as a process of its own."""
    # The libraries make a great many objects that live for ever, and looking through them for garbage again and
    # again, and once more at exit, takes a quarter of a short run.
    gc.set_threshold(100_000, 10, 100)
    try:
        main()
    finally:
        gc.freeze()
