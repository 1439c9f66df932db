"""A hash of code and of all that it calls.

Numba's cache notices a change to a function's own file, but not to its callees. A kernel is therefore cached under
this hash, and an upgrade or an edit to a plug-in can never run old machine code.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Numba keys its cache on its own version, and the rest is not compiled from Python source.
_OPAQUE = {"builtins", "math", "numpy", "numba", "llvmlite", "scipy", "typing", "abc", "attr", "attrs", "collections"}
_CONSTANTS = (str, bytes, int, float, complex, np.generic, type(None))


def fingerprint(*things: object) -> str:
    """Return a hash that changes whenever the behaviour of the functions, classes or constants might."""
    digest = hashlib.blake2b(digest_size=16)
    seen: set[int] = set()
    for thing in things:
        for fact in _facts(thing, (), seen):
            digest.update(fact if isinstance(fact, bytes) else fact.encode() + b"\0")
    return digest.hexdigest()


def _names(code: CodeType) -> list[str]:
    inner = (name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant))
    return [*code.co_names, *inner]


def _facts(thing: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[str | bytes]:
    """Yield what defines a thing. `names` are those that the referring code uses, and so may look up in a module."""
    if isinstance(thing, _CONSTANTS):
        yield repr(thing)
    elif isinstance(thing, np.ndarray):
        yield from (repr((thing.dtype, thing.shape)), thing.tobytes())
    elif isinstance(thing, tuple | frozenset):
        yield f"{len(thing)} items"
        for item in thing if isinstance(thing, tuple) else sorted(thing, key=repr):
            yield from _facts(item, names, seen)
    elif isinstance(thing, CodeType):
        yield from (thing.co_code, thing.co_exceptiontable)
        yield from _facts((thing.co_consts, thing.co_names, thing.co_varnames), names, seen)
    elif isinstance(thing, ModuleType):
        yield thing.__name__
        if thing.__name__.partition(".")[0] not in _OPAQUE:
            used = tuple(vars(thing)[name] for name in names if name in vars(thing))
            yield from _facts(used, tuple(name for name in names if name not in vars(thing)), seen)
    elif isinstance(definition := getattr(thing, "py_func", thing), FunctionType | type):
        # Cached code imports the modules that it came from, so the same code under another name cannot share it.
        yield f"{definition.__module__}.{definition.__qualname__}"
        if id(definition) not in seen and definition.__module__.partition(".")[0] not in _OPAQUE:
            seen.add(id(definition))
            yield from _facts(*_members(definition), seen)


def _members(definition: FunctionType | type) -> tuple[tuple[object, ...], tuple[str, ...]]:
    if isinstance(definition, type):
        # Constructors run in Python, and what they leave behind is described by the part's type.
        own = tuple((name, member) for name, member in vars(definition).items() if not name.startswith("__"))
        return (definition.__bases__, own, tuple(getattr(definition, "_field_defaults", {}).items())), ()
    names = tuple(_names(definition.__code__))
    used = tuple(definition.__globals__.get(name) for name in names)
    enclosed = tuple(cell.cell_contents for cell in definition.__closure__ or ())
    return (definition.__code__, definition.__defaults__, used, enclosed), names
