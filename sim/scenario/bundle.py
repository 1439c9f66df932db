"""The scenarios that ship with tdlab."""

from pathlib import Path

_INSTALLED = Path(__file__).parent / "bundled"
FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "scenarios"


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}


def headline(text: str) -> str:
    """Return a scenario's opening comment line, which says what it shows."""
    first = text.lstrip().partition("\n")[0]
    return first.lstrip("#").strip() if first.startswith("#") else ""
