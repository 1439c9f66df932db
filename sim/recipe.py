"""How a saved solution or evaluation was made, so that its report can say how to make it again."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import field, frozen


@frozen(kw_only=True)
class Recipe:
    arguments: tuple[str, ...] = ()
    """What follows `tdlab solve` or `tdlab evaluate`; nothing where no command can say what Python was given."""
    identities: dict[str, str] = field(factory=dict)
    """The digest of each run that was read, and the SHA-256 of each file, under a title that names it."""

    @classmethod
    def of(cls, inputs: list[Any], options: Mapping[str, Any], identities: Mapping[str, str]) -> "Recipe":
        """`options` are keywords as Python takes them."""
        try:
            words = [*map(_word, inputs), *(word for item in options.items() for word in _option(*item))]
        except _Unsayable:
            words = []
        return cls(arguments=tuple(words), identities=dict(identities))


def identities_of(*inputs: Any) -> dict[str, str]:
    """Return the identity of each input that is a run or a file."""
    from sim.runs.run import Run, open_run
    from sim.sources.inputs import is_run, sha256_of

    found = {}
    for item in inputs:
        run = open_run(item) if is_run(item) else item
        if isinstance(run, Run):
            found[f"Digest of {run.out or 'a run in memory'}"] = run.digest or "none, since the run is incomplete"
        elif isinstance(item, str | PathLike) and item not in ("uniform", "estimate") and Path(item).is_file():
            found[f"SHA-256 of {item}"] = sha256_of(item)
    return found


class _Unsayable(Exception):
    pass


def _option(key: str, value: Any) -> Iterator[str]:
    flag = f"--{key.replace('_', '-')}"
    if isinstance(value, Mapping):
        yield from (word for name, item in value.items() for word in (flag, f"{name}={_word(item)}"))
    elif key == "set":
        yield from (word for assignment in value for word in (flag, assignment))
    elif value is True:
        yield flag
    elif value is not None and value is not False:
        yield from (flag, _word(value))


def _word(value: Any) -> str:
    if isinstance(folder := getattr(value, "out", None), Path):
        return str(folder)
    if isinstance(value, tuple) and not any(mark in str(item) for item in value for mark in ",;"):
        return ",".join(map(str, value))
    if isinstance(value, str | int | float | PathLike):
        return str(value)
    raise _Unsayable
