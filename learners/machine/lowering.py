"""How Numba sees a part: as a pointer to a flat record of its numbers and of where its arrays lie.

The record never changes while a kernel runs, so the compiler keeps its entries in registers, and a call from Python
passes one address however many arrays the part holds. A part's class is in its type, so methods are inlined.
"""

import struct
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, errors
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

from learners.machine.fingerprint import fingerprint
from learners.machine.inlining import INLINED
from learners.machine.parts import Fixed, is_cell, is_part

DISTRUSTED = "_is_distrusted"
"""A part with this attribute has every index tested, in whichever kernel it is bound to."""
_WORD = ir.IntType(64)
_OWN_PACKAGES = ("learners.", "sim.")
# Types hold a name in place of the class, so a cached kernel never has to import a plug-in that may be gone.
_classes: dict[str, type] = {}
_types: dict[tuple[object, ...], tuple["PartType", object]] = {}


class Field(NamedTuple):
    name: str
    offset: int
    type: Any
    is_cell: bool = False


class PartType(types.Type):
    def __init__(self, class_name: str, fields: tuple[Field, ...], checked: bool) -> None:
        self.class_name, self.checked = class_name, checked
        self.fields = {field.name: field for field in fields}
        layout = fingerprint(repr([(f.name, f.type.name, f.is_cell) for f in fields]), class_name, checked)
        super().__init__(f"{class_name.partition('#')[0]}#{layout[:16]}")


def _part_type(cls: type, fields: list[Field], checked: bool) -> PartType:
    # Numba's types are slow to hash, and each is made only once, so their identities will do.
    key = (cls, checked, *[(field.name, id(field.type), field.is_cell) for field in fields])
    if key not in _types:
        _classes[class_name := f"{cls.__name__}#{fingerprint(cls)}"] = cls
        _types[key] = PartType(class_name, tuple(fields), checked), fields
    return _types[key][0]


class Pin:
    """A part's record, which keeps alive the part and the arrays that it points to.

    With `checked`, and inside any plug-in, an index out of bounds raises IndexError.
    """

    def __init__(self, part: object, checked: bool = False) -> None:
        self._words: list[int] = []
        self._kept: list[object] = [part]
        self.type = self._lay_out(part, checked)
        self._record = np.array(self._words, np.int64)
        self.address: int = self._record.ctypes.data

    def _lay_out(self, part: object, checked: bool) -> PartType:
        checked = checked or DISTRUSTED in vars(part) or not type(part).__module__.startswith(_OWN_PACKAGES)
        start, fields = len(self._words), []
        for name, value in vars(part).items():
            offset = len(self._words) - start
            if (field_type := self._add(value, checked)) is not None:
                fields.append(Field(name, offset, field_type, is_cell(value)))
        return _part_type(type(part), fields, checked)

    def _add(self, value: Any, checked: bool) -> Any:
        """Append a value to the record and return its type, or None where machine code has no use for it."""
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.flags.c_contiguous:
            self._kept.append(value)
            self._words += [value.__array_interface__["data"][0], *value.shape]
            return _array_type(value.dtype, value.ndim)
        if is_part(value):
            return self._lay_out(value, checked)
        if isinstance(value, Fixed):
            return _literal(int(value))
        if isinstance(value, float):
            self._words += struct.unpack("q", struct.pack("d", value))
            return types.float64
        if isinstance(value, int | np.integer):
            self._words.append(int(value))
            return types.boolean if isinstance(value, bool) else types.int64
        return None


_literal = cache(types.literal)


@cache
def _array_type(dtype: np.dtype[Any], dimensions: int) -> Any:
    return types.Array(numba.from_dtype(dtype), dimensions, "C") if dimensions else numba.from_dtype(dtype)


@register_model(PartType)
class _PartModel(models.PrimitiveModel):
    def __init__(self, manager: Any, part: PartType) -> None:
        super().__init__(manager, part, _WORD.as_pointer())


@unbox(PartType)
def _from_address(part: PartType, address: Any, unboxing: Any) -> Any:
    return NativeValue(unboxing.builder.bitcast(unboxing.pyapi.long_as_voidptr(address), _WORD.as_pointer()))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = PartType

    def generic_resolve(self, part: PartType, name: str) -> Any:
        if name in part.fields:
            return part.fields[name].type
        member = getattr(_classes[part.class_name], name, None)
        if isinstance(member, FunctionType):
            return types.BoundFunction(_method(member, part.checked), part)
        if isinstance(member, bool | int | float):
            return numba.typeof(member)
        raise errors.TypingError(f"self.{name} is not a number, an array, a method or a part marked @compiled")


@cache
def _method(function: Callable[..., Any], checked: bool) -> type:
    dispatcher = numba.njit(function, boundscheck=checked, **INLINED)

    class Method(AbstractTemplate):
        key = (PartType, function, checked)

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            arguments = (self.this, *map(types.unliteral, arguments))
            signature = types.Dispatcher(dispatcher).get_call_type(self.context, arguments, keywords)
            _check_assignments(dispatcher.overloads[signature.args].type_annotation)
            return signature.as_method()

    @lower_builtin(Method.key, PartType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        implementation = context.get_function(types.Dispatcher(dispatcher), signature)
        context.add_linking_libs(getattr(implementation, "libs", ()))
        return implementation(builder, arguments)

    return Method


def _check_assignments(typed: Any) -> None:
    """Refuse what Python would do otherwise: Numba cuts a fraction to fit a whole number, and says nothing."""
    for block in typed.blocks.values():
        for assignment in block.find_insts(numba.core.ir.SetAttr):
            part, name = typed.typemap[assignment.target.name], assignment.attr
            field = part.fields.get(name) if isinstance(part, PartType) else None
            if field and field.type != types.float64 and isinstance(typed.typemap[assignment.value.name], types.Float):
                raise errors.TypingError(
                    f"self.{name} starts as a whole number, but is given fractions: start it at 0.0"
                )


def _word(builder: Any, record: Any, offset: int) -> Any:
    word = builder.load(builder.gep(record, [_WORD(offset)], inbounds=True))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


def _pointer(context: Any, builder: Any, record: Any, offset: int, item: Any) -> Any:
    return builder.inttoptr(_word(builder, record, offset), context.get_data_type(item).as_pointer())


def _array(context: Any, builder: Any, record: Any, field: Field) -> Any:
    shape = [_word(builder, record, field.offset + 1 + axis) for axis in range(field.type.ndim)]
    strides = [item_size := _WORD(context.get_abi_sizeof(context.get_data_type(field.type.dtype)))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(field.type)(context, builder)
    data = _pointer(context, builder, record, field.offset, field.type.dtype)
    # With no owner there is no count of references to keep, which would cost more than the learning.
    populate_array(array, data=data, shape=shape, strides=strides, itemsize=item_size, meminfo=None)
    return array._getvalue()


@lower_getattr_generic(PartType)
def _read(context: Any, builder: Any, part: PartType, record: Any, name: str) -> Any:
    if name not in part.fields:
        constant = getattr(_classes[part.class_name], name)
        return context.get_constant(numba.typeof(constant), constant)
    field = part.fields[name]
    if field.is_cell:
        return context.unpack_value(builder, field.type, _pointer(context, builder, record, field.offset, field.type))
    if isinstance(field.type, PartType):
        return builder.gep(record, [_WORD(field.offset)], inbounds=True)
    if isinstance(field.type, types.Array):
        return _array(context, builder, record, field)
    if isinstance(field.type, types.Literal):
        return _WORD(field.type.literal_value)
    word = _word(builder, record, field.offset)
    if field.type == types.boolean:
        return cgutils.as_bool_bit(builder, word)
    return builder.bitcast(word, context.get_value_type(field.type))


@lower_setattr_generic(PartType)
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    field, (record, value) = signature.args[0].fields[name], arguments
    if not field.is_cell:
        raise errors.TypingError(f"only a method of its own class can assign to .{name}, and only a number")
    context.pack_value(builder, field.type, value, _pointer(context, builder, record, field.offset, field.type))
