"""Scenario keys are a callable's parameters: their annotations are the validation."""

import inspect
import math
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, Union, get_args

import cattrs
from attrs import frozen
from cattrs.errors import CattrsError

from learners.errors import BadKey, suggestion

T = TypeVar("T")
Keys = Mapping[str, Any]
UNKNOWN = "there is no such key here."
get_origin: Callable[[Any], Any] = typing.get_origin


@frozen
class Range:
    """The numbers that a key accepts, and how to say so."""

    words: str
    low: float = -math.inf
    high: float = math.inf


Fraction = Annotated[float, Range("a number from 0 to 1", 0, 1)]
Positive = Annotated[float, Range("a number above 0", math.ulp(0))]
NonNegative = Annotated[float, Range("a number of 0 or more", 0)]
Count = Annotated[int, Range("a whole number from 1 to 10^15", 1, 10**15)]


def configure(factory: Callable[..., T], keys: Keys, *given: object, shared: Iterable[str] = ()) -> T:
    """Call `factory(*given, **keys)` once each key has been checked against the parameter of its name.

    A trailing underscore is dropped, so that the parameter `lambda_` is the key `lambda`. `shared` names the keys
    that the caller has taken already, for the sake of suggestions.
    """
    parameters = parameters_of(factory, len(given))
    for key in keys:
        if key not in parameters:
            raise BadKey(key, f"{UNKNOWN} {suggestion(key, [*parameters, *shared])}")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in keys:
            raise BadKey(key, f"this key is missing. Set it to {describe(parameter.annotation)}.")
    checked = {parameters[key].name: conform(key, value, parameters[key].annotation) for key, value in keys.items()}
    return factory(*given, **checked)


def choose(kinds: Mapping[str, T], kind: object) -> T:
    """Return the entry that a table's `kind` key names."""
    if kind is None:
        raise BadKey("kind", f"this key is missing. {suggestion('', kinds)}")
    if not isinstance(kind, str) or kind not in kinds:
        raise BadKey("kind", f'there is no kind "{kind}". {suggestion(str(kind), kinds)}')
    return kinds[kind]


def split_kind(table: Keys | str) -> tuple[Any, dict[str, Any]]:
    """Return the kind and the other keys of a table, which may be shortened to its kind alone."""
    keys = {"kind": table} if isinstance(table, str) else dict(table)
    return keys.pop("kind", None), keys


@cache
def parameters_of(factory: Callable[..., object], skipped: int = 0) -> dict[str, inspect.Parameter]:
    """Return the keys that `factory` takes after its first `skipped` parameters."""
    hints = typing.get_type_hints(factory.__init__ if isinstance(factory, type) else factory, include_extras=True)  # type: ignore[misc]
    return {
        parameter.name.removesuffix("_"): parameter.replace(annotation=hints.get(parameter.name, Any))
        for parameter in list(inspect.signature(factory).parameters.values())[skipped:]
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }


def conform(key: str, value: object, annotation: Any) -> Any:
    """Return `value` as the annotated type, or say what the key accepts."""
    try:
        return _converter.structure(value, annotation)
    except (TypeError, ValueError, OverflowError, CattrsError):
        shown = f'"{value:.80}"' if isinstance(value, str) else f"{value!s:.80}"
        raise BadKey(key, f"{shown} will not do. Set it to {describe(annotation)}.") from None


def describe(annotation: Any) -> str:
    """Say in words what an annotation accepts."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return arguments[1].words if isinstance(arguments[1], Range) else describe(arguments[0])
    if origin is Literal:
        return " or ".join(f'"{choice}"' for choice in arguments)
    if _is_union(annotation):
        return " or ".join(describe(member) for member in arguments if member is not types.NoneType)
    if origin in (list, tuple):
        return f"a list, each item {describe(arguments[0])}"
    words = {float: "a number", int: "a whole number", str: "text", bool: "true or false"}
    return "a table" if origin in (dict, Mapping) else words.get(annotation, "a value")


def _is_union(annotation: Any) -> bool:
    return get_origin(annotation) in (Union, types.UnionType)


def _exactly(value: Any, kind: type) -> Any:
    """Refuse what cattrs would coerce: "false" is not a flag, nor 2.5 a count."""
    if kind in (str, bool):
        fits = isinstance(value, kind)
    else:
        fits = not isinstance(value, str | bool) and math.isfinite(value) and (kind is float or value == int(value))
    if not fits:
        raise TypeError
    return kind(value)


def _within(value: Any, annotation: Any) -> Any:
    kind, limits = get_args(annotation)[:2]
    converted = _converter.structure(value, kind)
    if isinstance(limits, Range) and not limits.low <= converted <= limits.high:
        raise ValueError
    return converted


def _first_that_fits(value: Any, union: Any) -> Any:
    for member in get_args(union):
        try:
            return _converter.structure(value, member)
        except (TypeError, ValueError, CattrsError):
            continue
    raise ValueError


def _refuse(*_: object) -> Any:
    raise TypeError


def _collection(annotation: Any, converter: cattrs.Converter) -> Callable[[Any, Any], Any]:
    """Text is iterable, but it is not a list of letters."""
    origin, item = get_origin(annotation), get_args(annotation)[-1 if get_origin(annotation) is not tuple else 0]
    if origin in (list, tuple):
        return lambda value, _: (
            _refuse() if isinstance(value, str | Mapping) else origin(converter.structure(v, item) for v in value)
        )
    return lambda value, _: (
        {key: converter.structure(v, item) for key, v in value.items()} if isinstance(value, Mapping) else _refuse()
    )


_converter: Any = cattrs.Converter(
    detailed_validation=False,
    structure_fallback_factory=lambda kind: lambda value, _: value if isinstance(value, kind) else _refuse(),
)
for _kind in (str, bool, int, float):
    _converter.register_structure_hook(_kind, _exactly)
_converter.register_structure_hook_func(lambda kind: get_origin(kind) is Annotated, _within)
_converter.register_structure_hook_func(_is_union, _first_that_fits)
_converter.register_structure_hook_factory(lambda kind: get_origin(kind) in (list, tuple, dict, Mapping), _collection)
