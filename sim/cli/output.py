"""Writing to the terminal. Users' labels pass through here, so that they can never act as escape codes."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of the text.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
TrustCode = Annotated[bool, typer.Option("--trust-code", help="Run the plug-ins and models that the log names.")]
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """Return text with its control characters, but for line ends, spelt out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: object = "") -> None:
    """Print a result."""
    typer.echo(plain(text))


def warn(text: object) -> None:
    """Print a warning, an error or news of progress."""
    typer.echo(plain(text), err=True)


def say_json(document: object) -> None:
    import orjson

    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(document, default=str, option=options))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], drops_empty: bool = False) -> str:
    """Return rows as columns of text, in which a column of numbers is set to the right."""
    cells = [list(header), *([number(cell).replace("\n", "\\n") for cell in row] for row in rows)]
    columns = []
    for column in zip(*cells, strict=True):
        if drops_empty and not any(column[1:]):
            continue
        width = max(map(len, column))
        is_numeric = all(re.match(r"[-+−]?\d|$", cell) for cell in column[1:])
        columns.append([cell.rjust(width) if is_numeric else cell.ljust(width) for cell in column])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def number(value: object) -> str:
    """Return a cell as people read it: counts with commas, measures to six figures, nothing for None."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else plain(value)
