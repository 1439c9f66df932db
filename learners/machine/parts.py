"""Parts: ordinary objects whose whole state lies in arrays, which Python and machine code share."""

import dis
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
from numba.extending import register_jitable

from learners.arrays import Array
from learners.machine.inlining import INLINED

T = TypeVar("T", bound=Callable[..., Any])
_MARK = "_is_compiled"
_NUMBERS = (bool, int, float, np.bool_, np.integer, np.floating)


class Fixed(int):
    """An attribute that is compiled in as a constant. Each value gets its own machine code."""


class Cell:
    """A number that methods assign to. It lives in an array, so both Python and machine code see each change."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, part: object, owner: type | None = None) -> Any:
        if part is None:
            return self
        if self.name not in part.__dict__:
            raise AttributeError(self.name)
        held = part.__dict__[self.name]
        return held.item() if is_cell(held) else held

    def __set__(self, part: object, value: Any) -> None:
        held = part.__dict__.get(self.name)
        if not isinstance(value, _NUMBERS):
            part.__dict__[self.name] = value
        elif is_cell(held) and (held.dtype.kind == "f" or not isinstance(value, float)):  # type: ignore[union-attr]
            held[()] = value  # type: ignore[index]
        else:
            part.__dict__[self.name] = np.array(value, dtype=np.int64 if isinstance(value, np.integer) else None)


def is_cell(value: object) -> bool:
    return type(value) is np.ndarray and value.ndim == 0


def compiled(definition: T) -> T:
    """Let a function, or the methods of a class, be called from machine code. Python can still call them."""
    setattr(definition, _MARK, True)
    if not isinstance(definition, type):
        return register_jitable(**INLINED)(definition)
    for name in sorted(_assigned_by_methods(definition)):
        setattr(definition, name, Cell(name))
    return definition


def _assigned_by_methods(cls: type) -> set[str]:
    methods = [m for name, m in vars(cls).items() if isinstance(m, FunctionType) and not name.startswith("__")]
    return {op.argval for method in methods for op in dis.get_instructions(method) if op.opname == "STORE_ATTR"}


def is_part(value: object) -> bool:
    """Tell whether a value is an instance of a marked class, or of a plain Python class derived from one."""
    return hasattr(type(value), _MARK)


def is_compiled(part: object) -> bool:
    """Tell whether a function, or a part and all parts inside it, are marked. The mark is not inherited."""
    if isinstance(part, FunctionType):
        return hasattr(part, _MARK)
    return all(_MARK in vars(type(inner)) for inner in parts_of(part))


def parts_of(part: object) -> Iterator[object]:
    """Yield the part and every part inside it."""
    yield part
    for value in vars(part).values():
        if is_part(value):
            yield from parts_of(value)


def _holders(
    part: object, path: str, seen: set[int], skipping: tuple[type, ...] = ()
) -> Iterator[tuple[str, object, str]]:
    seen.add(id(part))
    for name, value in vars(part).items():
        if isinstance(value, np.ndarray):
            yield path + name, part, name
        elif is_part(value) and id(value) not in seen and not isinstance(value, skipping):
            yield from _holders(value, f"{path}{name}.", seen, skipping)


def arrays_of(part: object, skipping: tuple[type, ...] = ()) -> dict[str, Array]:
    """Return, by dotted path, every writable array in a part: all that can change as it runs.

    Tables that never change should be made read-only, which keeps them out of checkpoints and resets.
    """
    found = {path: vars(holder)[name] for path, holder, name in _holders(part, "", set(), skipping)}
    return {path: array for path, array in found.items() if array.flags.writeable}


def grow(part: object, larger: object) -> None:
    """Give `part` the arrays of a larger twin, keeping what it has learned in their leading entries."""
    twins = {path: vars(holder)[name] for path, holder, name in _holders(larger, "", set())}
    for path, holder, name in _holders(part, "", set()):
        old, new = vars(holder)[name], twins.get(path)
        if new is None:
            continue
        if not new.flags.writeable:
            vars(holder)[name] = new
        elif new.size > old.size:
            new[tuple(map(slice, old.shape))] = old
            vars(holder)[name] = new
