"""A scenario: the keys that describe a study, and the place where the files that they name are found."""

import math
import os
import tomllib
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from learners.errors import BadInput, BadKey, inside, suggestion
from learners.keys import Keys, configure
from sim.scenario.bundle import bundled, headline
from sim.scenario.library import Library
from sim.scenario.misplaced import placing_keys
from sim.scenario.overrides import flattened, parse_assignments, require_known_owner, with_changes
from sim.scenario.settings import Settings

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 32
MAX_POINTS = 100_000
MAX_TRIALS = 2_000_000
_NOT_SWEPT = {"seeds": "Set it once.", "sweep": "Remove it.", "seed": "Set `seeds` to run several."}


class Scenario:
    """Takes the keys of a scenario file, as a dict or as keywords.

    In Python, a `kind` may also be a class or function, `environment` a Model or an Environment, and a source's
    `path` a data frame.
    """

    def __init__(
        self, keys: Keys | None = None, /, *, library: Library | None = None, name: str = "scenario", **more: Any
    ) -> None:
        self.library, self.name = library or Library(), name
        self.title = ""
        self.overrides: list[str] = []
        self.keys: dict[str, Any] = self._plain({**(keys or {}), **more}, "", 0)
        with placing_keys():
            self.settings = configure(Settings, self.keys)
        self.sweep = flattened(self.settings.sweep)
        self._check_sweep()

    @classmethod
    def load(cls, reference: "str | PathLike[str]", overrides: Iterable[str] | Keys = ()) -> "Scenario":
        """Read a file, or a bundled scenario by its name. Overrides are "dotted.key=value", or a dict."""
        path = _find(reference)
        changes = dict(overrides) if isinstance(overrides, Mapping) else parse_assignments(overrides)
        changes = _from_here(changes, path.parent)
        with inside(reference):
            text, keys = _read(path)
            require_known_owner(keys, changes)
            # A key that is set by hand is no longer swept.
            if isinstance(keys.get("sweep"), Mapping):
                keys["sweep"] = {key: values for key, values in flattened(keys["sweep"]).items() if key not in changes}
            scenario = cls(with_changes(keys, changes), library=Library(path.parent), name=str(reference))
        scenario.title = headline(text)
        scenario.overrides = [] if isinstance(overrides, Mapping) else list(overrides)
        return scenario

    @classmethod
    def of(cls, given: "Scenario | Keys | str | PathLike[str]") -> "Scenario":
        if isinstance(given, Scenario):
            return given
        return cls(given) if isinstance(given, Mapping) else cls.load(given)

    def changed(self, changes: Keys) -> "Scenario":
        """Return a copy with some dotted keys set."""
        require_known_owner(self.keys, changes)
        copy = Scenario(with_changes(self.keys, changes), library=self.library, name=self.name)
        copy.title = self.title
        return copy

    @property
    def environment(self) -> Keys:
        given = self.settings.environment
        if given is None:
            raise BadKey("environment", "this scenario replays a [source]. Use one with an [environment].")
        return {"kind": given} if isinstance(given, str) else given

    @property
    def gamma(self) -> float | None:
        return self.settings.gamma

    @property
    def solve(self) -> Keys:
        return self.settings.solve

    @property
    def points(self) -> int:
        return math.prod(map(len, self.sweep.values()))

    def swept(self, point: int) -> dict[str, Any]:
        """Return the swept keys' values at a point. The last key changes fastest."""
        values = {}
        for key, choices in reversed(self.sweep.items()):
            point, index = divmod(point, len(choices))
            values[key] = choices[index]
        return dict(reversed(values.items()))

    def at(self, point: int) -> "Scenario":
        """Return the scenario at one point of the sweep."""
        return self.changed({"sweep": {}} | self.swept(point)) if self.sweep else self

    def _check_sweep(self) -> None:
        for key, choices in self.sweep.items():
            if not isinstance(choices, list) or not choices:
                raise BadKey(f"sweep.{key}", "this is not a list of values. Write it as [0.1, 0.5].")
            if mend := _NOT_SWEPT.get(key.split(".")[0]):
                raise BadKey(f"sweep.{key}", f"this key cannot be swept. {mend}")
        if self.points > MAX_POINTS:
            raise BadKey("sweep", f"{self.points:,} points are past the limit of {MAX_POINTS:,}. List fewer values.")
        if (trials := self.points * self.settings.seeds * len(self.settings.actors)) > MAX_TRIALS:
            raise BadKey("seeds", f"{trials:,} trials are past the limit of {MAX_TRIALS:,}. Ask for fewer.")

    def _plain(self, value: Any, key: str, depth: int) -> Any:
        """Return a value as JSON can hold it. The library keeps any other object, under a name that stands for it."""
        if depth > MAX_DEPTH:
            raise BadKey(f"{key:.60}", f"this is nested more than {MAX_DEPTH} deep. Flatten it.")
        if isinstance(value, Mapping):
            items = ((str(name), item) for name, item in value.items() if item is not None)
            return {name: self._plain(item, f"{key}.{name}".lstrip("."), depth + 1) for name, item in items}
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, list | tuple | range):
            return [self._plain(item, key, depth + 1) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            raise BadKey(key, f"{value} will not do. Set it to a finite number.")
        if isinstance(value, int) and abs(value) >= 2**63:
            raise BadKey(key, "this number is too large. Keep it below 10^18.")
        if value is None or isinstance(value, str | int | float):
            return value
        return str(value) if isinstance(value, PathLike) else self.library.keep(value)


def _find(reference: "str | PathLike[str]") -> Path:
    path = Path(reference)
    if path.is_file():
        return path
    known = bundled()
    if str(reference) in known:
        return known[str(reference)]
    nearby = [*known, *(str(other) for other in path.parent.glob("*.toml"))]
    raise BadInput(f'there is no scenario file or bundled scenario "{reference}". {suggestion(str(reference), nearby)}')


def _from_here(value: Any, base: Path) -> Any:
    """A file named in an override may lie in the current folder, where that is not the scenario's."""
    if isinstance(value, Mapping):
        return {key: _from_here(item, base) for key, item in value.items()}
    if isinstance(value, list):
        return [_from_here(item, base) for item in value]
    if not isinstance(value, str):
        return value
    file = value.rpartition(":")[0] if ".py:" in value else value
    is_here = "." in file and os.path.isfile(file) and not (base / file).exists()  # noqa: PTH113 (text may be no path)
    return str(Path(value).absolute()) if is_here else value


def _read(path: Path) -> tuple[str, dict[str, Any]]:
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"a scenario may be {MAX_BYTES >> 20} MB at most. Move its data into a file of its own.")
    try:
        text = path.read_text("utf-8-sig")
        return text, tomllib.loads(text)
    except UnicodeDecodeError:
        raise BadInput("this is not UTF-8 text, as TOML must be. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"this is not valid TOML: {error}. Correct that line; text needs quotes.") from None
    except RecursionError:
        raise BadInput(f"it is nested more than {MAX_DEPTH} deep. Flatten it.") from None
