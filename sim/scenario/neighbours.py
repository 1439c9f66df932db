"""The modules that a plug-in imports from its own folder, which go wherever the plug-in goes."""

import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_folders: list[tempfile.TemporaryDirectory[str]] = []


def imported_beside(name: str, plug_in: Path) -> dict[str, Path]:
    """Return the files of those modules, named relative to the scenario as the plug-in is."""
    found, folder = {}, plug_in.parent.resolve()
    for module_name, module in list(sys.modules.items()):
        top, file = module_name.partition(".")[0], getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.startswith(str(folder)) and top not in ("sim", "learners"):
            inside = Path(file).relative_to(folder) if Path(file).is_relative_to(folder) else Path()
            if inside.parts[:1] in ((top,), (f"{top}.py",)) and inside.suffix == ".py" and Path(file).is_file():
                found[(Path(name).parent / inside).as_posix()] = Path(file)
    return found


def laid_out(copies: Mapping[str, Path]) -> dict[str, Path]:
    """Return copies of a scenario's code under the names that let one file import another."""
    return _written(tuple((name, path.read_bytes()) for name, path in copies.items() if name.endswith(".py")))


@cache
def _written(files: tuple[tuple[str, bytes], ...]) -> dict[str, Path]:
    _folders.append(tempfile.TemporaryDirectory(prefix="tdlab-"))
    paths = {name: place_for(name, Path(_folders[-1].name)) for name, _ in files}
    for name, data in files:
        paths[name].write_bytes(data)
    return paths


def place_for(name: str, root: Path) -> Path:
    """Return a path inside `root`, though the name may climb out of its scenario's folder, or be absolute."""
    path = root.joinpath(*(part.strip("/\\:").replace("..", "up") for part in Path(name).parts))
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
