"""Calling Python from machine code, so that one plain Python part does not make a whole loop run as Python."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from learners.machine.inlining import INLINED
from learners.machine.parts import compiled

T = TypeVar("T")


@compiled
class Callback:
    """A Python function as a part. It must return a tuple wherever one is expected: that is not checked."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.address = function, id(function)


def call_back(callback: Callback, arguments: tuple[Any, ...], like: T) -> T:
    """Call the function with numbers and tuples of them. Its result has the type of `like`; its exceptions pass."""
    return callback.function(*arguments)


@overload(call_back, strict=False, jit_options=INLINED)
def _call_back(callback: Any, arguments: Any, like: Any) -> Callable[..., Any]:
    return lambda callback, arguments, like: _call(callback.address, arguments, like)


@intrinsic
def _call(_: Any, address: Any, arguments: Any, like: Any) -> tuple[Any, Callable[..., Any]]:
    # Kernels never release the interpreter's lock, so Python can be entered at once.
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python = context.get_python_api(builder)
        boxed = python.from_native_value(arguments, values[1])
        returned = python.call(builder.inttoptr(values[0], python.pyobj), boxed)
        python.decref(boxed)
        with builder.if_then(cgutils.is_null(builder, returned), likely=False):
            context.call_conv.return_exc(builder)
        result = python.to_native_value(like, returned)
        python.decref(returned)
        with builder.if_then(result.is_error, likely=False):
            context.call_conv.return_exc(builder)
        return result.value

    return like(types.int64, arguments, like), generate
