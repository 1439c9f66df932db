"""Kernels: functions compiled for the parts that they are given, and kept on disk for the next process."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial, wraps
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import errors
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from learners.errors import BadInput
from learners.machine import callbacks, inlining, lowering, primitives
from learners.machine.fingerprint import fingerprint
from learners.machine.lowering import Pin
from learners.machine.parts import is_compiled

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
_listeners: list[Callable[[], None]] = []


def bind(
    function: Callable[..., T], *parts: object, like: tuple[object, ...] = (), checked: bool = False
) -> Callable[..., T]:
    """Return `function` with its first arguments fixed to the parts; the rest must have the types of those in `like`.

    It is machine code if all the parts are compiled, and otherwise the same function run by Python. Bind again after
    giving a part a new array. With `checked`, every index is tested against its array's bounds.
    """
    if not all(map(is_compiled, parts)):
        return partial(function, *parts)
    return _bound(function, [Pin(part, checked) for part in parts], like)


def binder(
    function: Callable[..., T], first: object, like: tuple[object, ...] = (), checked: bool = False
) -> Callable[[object], Callable[..., T]]:
    """As `bind` with two parts, of which the second changes often and is compiled. The first is laid out only once."""
    if not is_compiled(first):
        return partial(partial, function, first)
    pin = Pin(first, checked)
    return lambda second: _bound(function, [pin, Pin(second, checked)], like)


def _bound(function: Callable[..., T], pins: list[Pin], like: tuple[object, ...]) -> Callable[..., T]:
    signature = (*(pin.type for pin in pins), *map(_type_of, like))
    bound = partial(_machine_code(function, signature), *(pin.address for pin in pins))
    vars(bound)["kept_alive"] = pins
    return bound


def kernel(function: F) -> F:
    """Compile a function of arrays and numbers when Python first calls it."""
    known: dict[tuple[object, ...], Callable[..., Any]] = {}

    @wraps(function)
    def call(*arguments: object) -> Any:
        if (kinds := tuple(map(_kind_of, arguments))) not in known:
            known[kinds] = _machine_code(function, tuple(map(_type_of, arguments)))
        return known[kinds](*arguments)

    return cast(F, call)


@contextmanager
def on_compile(listener: Callable[[], None]) -> Iterator[None]:
    """Call `listener` before each wait for the compiler."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def _kind_of(value: object) -> object:
    """Stands for `_type_of` as a key, since Numba's types are slow to hash."""
    if type(value) is np.ndarray:
        return value.dtype, value.ndim, value.flags.c_contiguous
    if isinstance(value, tuple):
        return type(value), *map(_kind_of, value)
    return type(value) if type(value) in _SCALARS else numba.typeof(value)


def _type_of(value: object) -> Any:
    if type(value) is np.ndarray:
        return _array_type(value.dtype, value.ndim, value.flags.c_contiguous)
    if isinstance(value, tuple):
        return numba.types.BaseTuple.from_types([*map(_type_of, value)], type(value))
    return _SCALARS.get(type(value)) or numba.typeof(value)


@cache
def _array_type(dtype: np.dtype[Any], dimensions: int, is_contiguous: bool) -> Any:
    """Read-only or not, the same machine code serves."""
    return numba.types.Array(numba.from_dtype(dtype), dimensions, "C" if is_contiguous else "A")


def _innermost(error: Exception) -> str:
    """Numba goes on to blame each caller in turn, up to the engine's loop."""
    text = re.sub(r"(?m)^(Failed in nopython mode|- Resolution failure|During: ).*\n", "", str(error))
    return "".join(text.partition("^\n")[:2]).strip()


@cache
def _plumbing() -> str:
    modules = (callbacks, inlining, lowering, primitives)
    return fingerprint(*(module.__spec__.loader.get_code(module.__name__) for module in modules))  # type: ignore[union-attr]


@cache
def _machine_code(function: FunctionType, signature: tuple[Any, ...]) -> Callable[..., Any]:
    twin = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
    # Each signature gets a cache file of its own: processes that share one can overwrite each other's entries.
    twin.__qualname__ = f"{function.__name__}_{fingerprint(function, repr(signature), _plumbing())}"
    dispatcher = numba.njit(twin, error_model="numpy", no_cfunc_wrapper=True)
    # Where no folder can be written, there is no cache, and each process compiles for itself.
    with global_compiler_lock, suppress(RuntimeError, OSError):
        dispatcher.enable_caching()
        # Numba's own way to its cache first imports all that it could ever compile, which takes a third of a second.
        rtsys.initialize(dispatcher.targetctx)
        if (cached := dispatcher._cache._load_overload(signature, dispatcher.targetctx)) is not None:
            return cached.entry_point
    if _listeners:
        _listeners[-1]()
    try:
        entry_point = dispatcher.compile(signature)
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        raise BadInput(
            f"code marked @compiled uses something that Numba cannot compile.\n{_innermost(error)}\n"
            "Change that line, or remove @compiled to run it as plain Python."
        ) from None
    inlining.link_constants(dispatcher.overloads[signature])
    return entry_point
