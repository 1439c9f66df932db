"""The few operations that must be spelt one way in Python and another in machine code."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array

from learners.arrays import Floats
from learners.machine.inlining import INLINED


def unsigned(number: int) -> int:
    """Return the number modulo 2⁶⁴. As an index, it also spares the test for counting from the end."""
    return int(number) & 0xFFFF_FFFF_FFFF_FFFF


def whole(number: Any) -> int:
    """Return a signed 64-bit integer. Compiled, `int` would keep the width and sign of an array's items."""
    return int(number)


def rarely(condition: bool) -> bool:
    """Return the condition. Compiled, what it guards is laid aside, so that the usual way runs straight on."""
    return condition


def as_tuple(row: Floats, length: int) -> tuple[float, ...]:
    """Return a copy of the row that needs no allocation. `length` is a Fixed attribute."""
    return tuple(row.tolist())


def window(array: Floats, start: int, length: int) -> Floats:
    """Return `array[start : start + length]`. Compiled, it is not clipped, so a constant length unrolls loops."""
    return array[start : start + length]


@overload(window, strict=False, jit_options=INLINED)
def _window(array: Any, start: Any, length: Any) -> Callable[..., Any]:
    return lambda array, start, length: _view(array, start, length)


@intrinsic
def _view(_: Any, array: Any, start: Any, length: Any) -> tuple[Any, Callable[..., Any]]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, view = (
            context.make_array(array)(context, builder, arguments[0]),
            context.make_array(array)(context, builder),
        )
        data = builder.gep(source.data, [arguments[1]])
        size = context.get_constant(types.intp, array.dtype.bitwidth // 8)
        populate_array(view, data=data, shape=[arguments[2]], strides=[size], itemsize=size, meminfo=None)
        return view._getvalue()

    return array(array, types.intp, types.intp), generate


@overload(unsigned, strict=False, jit_options=INLINED)
def _unsigned(number: Any) -> Callable[..., Any]:
    return lambda number: np.uint64(number)


@overload(whole, strict=False, jit_options=INLINED)
def _whole(number: Any) -> Callable[..., Any]:
    return lambda number: np.int64(number)


@overload(rarely, strict=False, jit_options=INLINED)
def _rarely(condition: Any) -> Callable[..., Any]:
    return lambda condition: _unexpected(bool(condition))


@intrinsic
def _unexpected(_: Any, condition: Any) -> tuple[Any, Callable[..., Any]]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = arguments[0].type
        expect = builder.module.declare_intrinsic("llvm.expect", [bit], ir.FunctionType(bit, [bit, bit]))
        return builder.call(expect, [arguments[0], bit(0)])

    return types.boolean(types.boolean), generate


@overload(as_tuple, strict=False, prefer_literal=True, jit_options=INLINED)
def _as_tuple(row: Any, length: Any) -> Callable[..., Any]:
    size = length.literal_value
    return lambda row, length: _items(row, size)


@intrinsic(prefer_literal=True)
def _items(_: Any, row: Any, length: Any) -> tuple[Any, Callable[..., Any]]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(row)(context, builder, arguments[0]).data
        places = (context.get_constant(types.intp, place) for place in range(length.literal_value))
        return context.make_tuple(
            builder, signature.return_type, [builder.load(builder.gep(data, [at])) for at in places]
        )

    return types.UniTuple(row.dtype, length.literal_value)(row, length), generate
