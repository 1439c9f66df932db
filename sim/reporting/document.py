"""What a report holds, and its page."""

import base64
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from typing import Any, Self

import orjson
from attrs import field, frozen
from jinja2 import Environment, StrictUndefined

from sim.recipe import Recipe
from sim.reporting.chart import Chart

_MOST_ROWS = 1_000
SAVE_SETTINGS = "# Save the settings above as scenario.toml, beside any files that they name."


@frozen
class Listing:
    """A table."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    remark: str

    @classmethod
    def of(cls, title: str, columns: Mapping[str, Sequence[object]], *sentences: str) -> Self:
        """Leave out the columns that are empty."""
        kept = {name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)}
        rows = list(zip(*kept.values(), strict=True))
        cut = f"These are the first {_MOST_ROWS:,} of {len(rows):,} rows." * (len(rows) > _MOST_ROWS)
        cells = [[_cell(value) for value in row] for row in rows[:_MOST_ROWS]]
        return cls(title, list(kept), cells, " ".join(filter(None, (*sentences, cut))))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


@frozen(kw_only=True)
class Document:
    name: str
    headline: str
    size: str
    """One line on how much was done."""
    warnings: Sequence[str] = ()
    lead: str = ""
    """What to read before the figures."""
    notes: Sequence[str] = ()
    charts: Sequence[Chart]
    listings: Sequence[Listing] = ()
    settings: Mapping[str, Any]
    facts: Mapping[str, str] = field(factory=dict)
    """The digest, and what else the result depends on."""
    commands: Sequence[str]

    def html(self, drawings: Mapping[str, bytes], has_files: bool) -> str:
        """Return the page, given each chart's SVG by name. As images, they can run nothing and fetch nothing."""
        template = resources.files(__package__).joinpath("page.html").read_text("utf-8")
        return (
            Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
            .from_string(template)
            .render(
                report=self,
                images={name: base64.b64encode(drawing).decode() for name, drawing in drawings.items()},
                settings="\n".join(toml_lines(self.settings)).strip(),
                has_files=has_files,
            )
        )


def command_of(verb: str, recipe: Recipe) -> str:
    if not recipe.arguments:
        return "# No command can say what this was given in Python. Repeat that call."
    return shlex.join(["tdlab", verb, *recipe.arguments])


def toml_lines(keys: Mapping[str, Any], path: str = "") -> Iterable[str]:
    """Yield settings as a scenario file would have them."""
    is_outer = path in ("", "learners", "behaviours")
    tables = {key: value for key, value in keys.items() if is_outer and isinstance(value, Mapping)}
    if path and (not tables or len(tables) < len(keys)):
        yield f"\n[{path}]"
    yield from (f"{_key(key)} = {_value(value)}" for key, value in keys.items() if key not in tables)
    for key, table in tables.items():
        yield from toml_lines(table, f"{path}.{_key(key)}".lstrip("."))


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else orjson.dumps(key).decode()


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    text = orjson.dumps(value).decode()
    is_block = isinstance(value, str) and "\n" in value and "\\" not in value
    return '"""\n' + text[1:-1].replace("\\n", "\n") + '"""' if is_block else text
