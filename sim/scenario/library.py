"""Everything that a scenario names outside itself: data files and plug-ins."""

import hashlib
import sys
import traceback
from collections.abc import Callable, Mapping
from copy import copy
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from attrs import define, field

from learners.arrays import Floats
from learners.errors import BadInput, BadKey, suggestion
from learners.keys import choose
from learners.space import Space
from learners.values import MAX_CELLS
from sim.scenario.neighbours import imported_beside, laid_out

PYTHON = "python:"
_PRIVATE = "_tdlab_plugin_"


class UntrustedCode(BadInput):
    """A log names code, and the user has not agreed to run it."""


@define
class Library:
    """Finds files by the names that a scenario gives them, and remembers which were used, to be kept with the run."""

    base: Path = field(factory=Path.cwd)
    copies: Mapping[str, Path] | None = None
    """For a scenario read from a log or sent to another machine: the only files there are, by name."""
    trusts_code: bool = True
    max_cells: int = MAX_CELLS
    """The most weights that a learner may have. A small log from a stranger cannot ask for many."""
    objects: dict[str, Any] = field(factory=dict)
    """Classes, models and data frames given in Python, by the names that stand for them in the scenario."""
    used: dict[str, Path] = field(factory=dict, init=False)
    code: dict[str, str] = field(factory=dict, init=False)
    """The SHA-256 of each plug-in's source, by the name that the scenario gives it."""
    built: dict[str, Any] = field(factory=dict, init=False, repr=False)
    """What is slow to build and never changes, kept for all the trials of the scenario."""
    _read: dict[tuple[str, str], tuple[Space, Any]] = field(factory=dict, init=False, repr=False)

    def afresh(self) -> "Library":
        """Return a library that has read nothing yet, since files may change between two runs of one scenario."""
        fresh = copy(self)
        fresh.used, fresh.code, fresh.built, fresh._read = {}, {}, {}, {}
        return fresh

    def locate(self, name: str) -> Path | None:
        return self.base / Path(name).expanduser() if self.copies is None else self.copies.get(name)

    def path(self, name: str, key: str = "path") -> Path:
        """Return the file of this name, and note that the run depends on it."""
        path = self.locate(name)
        if path is None:
            raise BadKey(key, f'the run holds no copy of "{name}". Get a complete copy of its folder.')
        if not path.is_file():
            nearby = sorted(other.name for other in path.parent.glob(f"*{path.suffix}"))
            hint = suggestion(path.name, nearby) if nearby else "Paths are relative to the scenario's file."
            raise BadKey(key, f"there is no file {path}. {hint}")
        self.used[name] = path
        return path

    def keep(self, thing: Any) -> str:
        """Return a name for a Python object. A log can hold only the name."""
        name = stem = PYTHON + getattr(thing, "__name__", type(thing).__name__)
        while self.objects.setdefault(name, thing) is not thing:
            name = f"{stem}#{len(self.objects)}"
        return name

    def kept(self, name: str) -> Any:
        if name not in self.objects:
            raise UntrustedCode(f'this run used "{name}", an object given in Python. Hand it over in Python again.')
        return self.objects[name]

    def given(self, value: Any) -> Any:
        """Return a setting with the Python objects that its names stand for."""
        if isinstance(value, dict):
            return {key: self.given(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.given, value))
        return self.kept(value) if isinstance(value, str) and value.startswith(PYTHON) else value

    def require_trust(self, name: str) -> None:
        if not self.trusts_code:
            raise UntrustedCode(f'this run names the code "{name}". Read it, and add --trust-code to let it run.')

    def find(self, role: str, kind: object, built_in: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
        if isinstance(kind, str) and kind in built_in:
            return built_in[kind]
        if isinstance(kind, str) and kind.startswith(PYTHON):
            thing = self.kept(kind)
            return thing if callable(thing) else lambda: thing
        if isinstance(kind, str) and kind.rpartition(":")[0].endswith(".py"):
            return self.load(kind, "kind")
        installed = {entry.name: entry for entry in metadata.entry_points(group=f"tdlab.{role}")}
        if not self.trusts_code and isinstance(kind, str):
            self.require_trust(kind)
        choose({**built_in, **installed}, kind)
        found = installed[str(kind)].load()
        self.code[str(kind)] = _sha256(Path(sys.modules[found.__module__].__file__ or "").read_bytes())
        return found

    def load(self, reference: str, key: str) -> Any:
        """Return the object that "file.py:name" refers to."""
        if reference.startswith(PYTHON):
            return self.kept(reference)
        self.require_trust(reference)
        file, _, name = reference.rpartition(":")
        if not file:
            raise BadKey(key, f'"{reference}" names nothing inside the file. Write it as "file.py:name".')
        source = (path := self.path(file, key)).read_bytes()
        self.code[reference] = _sha256(source)
        if self.copies is not None:
            path = laid_out(self.copies)[file]
        self.add_to_path(path.parent)
        module = _module(path, source)
        if self.copies is None:
            self.used |= imported_beside(file, path)
        if not hasattr(module, name):
            public = (other for other in vars(module) if not other.startswith("_"))
            raise BadKey(key, f'{file} defines no "{name}". {suggestion(name, public)}')
        return getattr(module, name)

    @staticmethod
    def add_to_path(folder: Path) -> None:
        """Let users' code import its neighbours. They come last, so they can hide nothing that is installed."""
        if (name := str(folder.resolve())) not in sys.path:
            sys.path.append(name)

    def policy_table(self, name: str, space: Space) -> Floats | None:
        if (path := self.locate(name)) is not None and (path / "journal.jsonl").is_file():
            raise BadKey("", f"{name} is a run. Use the file from: tdlab export {name} policy --out policy.csv")
        if not Path(name).suffix or ".py:" in name or name.startswith(PYTHON):
            return None
        from sim.tables.policy_file import read_policy

        return self._table("policy", name, space, read_policy)

    def matrix(self, name: str, space: Space) -> Floats:
        from sim.tables.matrix_file import read_matrix

        return self._table("matrix", name, space, read_matrix)

    def _table(self, role: str, name: str, space: Space, read: Callable[[Path, Space], Floats]) -> Floats:
        """Read a file once for all the trials in a space."""
        if self._read.get((role, name), (None,))[0] is not space:
            self._read[role, name] = space, read(self.path(name, "" if role == "policy" else "path"), space)
        return self._read[role, name][1]


def is_from_plug_in(error: Exception) -> bool:
    """Tell whether an exception arose in a user's file, as it was read or run."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    return isinstance(error, SyntaxError) or any(name.startswith(_PRIVATE) for name in modules)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _module(path: Path, source: bytes) -> ModuleType:
    """Run a user's file under a private name: it may well be called sim.py, and may have been edited since."""
    name = f"{_PRIVATE}{_sha256(bytes(path) + source)[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
