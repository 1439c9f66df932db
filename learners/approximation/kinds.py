"""The values that the key `features` can describe."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from learners.approximation.features import Features, Matrix, OneHot, Raw, require_discrete
from learners.approximation.fourier import Fourier
from learners.approximation.function import from_function
from learners.approximation.linear import Linear
from learners.approximation.nonlinear import Differentiable, Network, Nonlinear, Scaled
from learners.approximation.python_features import guarded
from learners.approximation.tiles import Tiles, aggregation
from learners.arrays import Floats
from learners.errors import BadKey, under
from learners.keys import Keys, configure, conform, split_kind
from learners.schedules import schedule
from learners.values import Values

if TYPE_CHECKING:
    from learners.setup import Setup


def matrix(setup: Any, path: str) -> Features:
    """A file with a row of numbers for each discrete state."""
    require_discrete(setup.space, "matrix")
    return Matrix(setup.library.matrix(path, setup.space))


FEATURES: dict[str, Callable[..., Any]] = {
    "one-hot": OneHot,
    "aggregation": aggregation,
    "tiles": Tiles,
    "fourier": Fourier,
    "raw": Raw,
    "scaled": Scaled,
    "matrix": matrix,
    "network": Network,
}


def approximate_values(setup: "Setup", per_action: bool) -> Values:
    """Return the values that a learner's `features`, `alpha` and `initial` describe."""
    width = len(setup.space.actions) if per_action else 1
    with under("features"):
        factory, keys = _find(setup, setup.key("features"))
        if not _is_differentiable(factory):
            features, function = _features(setup, factory, keys), None
        else:
            features = _inputs(setup, keys)
            function = configure(factory, keys, features.size, width, shared=("inputs", "low", "high"))
        if features.size * width > setup.max_cells:
            raise BadKey("", f"{features.size * width:,} weights are past the limit of {setup.max_cells:,}. Use fewer.")
    alpha = schedule("alpha", setup.key("alpha", features.default_alpha() if function is None else 0.01))
    initial = conform("initial", setup.key("initial"), float | list[float] | None)
    if function is None:
        values = Linear(setup.space, per_action, alpha, setup.ledger, features)
        values.weights[:] = np.repeat(_first_weights(initial or 0.0, features.size, features.level()), width)
        return values
    weights = np.array(function.start(setup.generator("weights")), np.float64).ravel()
    if initial is not None:
        weights = _first_weights(initial, len(weights), None)
    return Nonlinear(setup.space, per_action, alpha, setup.ledger, features, function, weights)


def _find(setup: "Setup", setting: object) -> tuple[Callable[..., Any], dict[str, Any]]:
    kind, keys = split_kind(conform("", setting, Keys | str))
    return setup.library.find("features", kind, FEATURES), keys


def _is_differentiable(factory: object) -> bool:
    return isinstance(factory, type) and issubclass(factory, Differentiable)


def _inputs(setup: "Setup", keys: dict[str, Any]) -> Features:
    """Take from a non-linear function's keys those that describe its inputs."""
    if "inputs" not in keys:
        return configure(Scaled, {key: keys.pop(key) for key in ("low", "high") if key in keys}, setup.space)
    with under("inputs"):
        return _features(setup, *_find(setup, keys.pop("inputs")))


def _features(setup: "Setup", factory: Callable[..., Any], keys: Keys) -> Features:
    if factory in FEATURES.values() and not _is_differentiable(factory):
        return configure(factory, keys, setup if factory is matrix else setup.space)
    if inspect.isfunction(factory):
        if keys:
            raise BadKey(next(iter(keys)), "a feature function takes only the state. For keys, write a class.")
        return guarded(from_function(factory, setup.space))
    if not isinstance(factory, type) or not issubclass(factory, Features):
        raise BadKey("kind", "a feature map is a function of the state, or a class derived from learners.Features.")
    return guarded(configure(factory, keys, setup.space))


def _first_weights(initial: float | list[float], size: int, level: Floats | None) -> Floats:
    if isinstance(initial, list):
        if len(initial) != size:
            raise BadKey("initial", f"it lists {len(initial):,} weights, and there are {size:,}. Give one for each.")
        return np.array(initial)
    if not initial:
        return np.zeros(size)
    if level is None:
        raise BadKey("initial", f"no weights are known to give every state this value. List the {size:,} weights.")
    return initial * level
