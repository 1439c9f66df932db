"""Learning rules and their parts. The names here are all that a plug-in needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from learners.approximation.features import Features as Features
    from learners.approximation.nonlinear import Differentiable as Differentiable
    from learners.chance import Random as Random
    from learners.errors import BadInput as BadInput
    from learners.learner import Learner as Learner
    from learners.machine import compiled as compiled
    from learners.memory import Memory as Memory
    from learners.policies import Policy as Policy
    from learners.setup import Setup as Setup
    from learners.space import Space as Space
    from learners.step import Situation as Situation
    from learners.step import Step as Step
    from learners.step import after as after
    from learners.step import allows as allows
    from learners.step import before as before
    from learners.step import bootstrap as bootstrap

# Imported on first use, because Numba alone takes as long as `tdlab --help` may.
_HOMES = {
    "BadInput": "errors",
    "Differentiable": "approximation.nonlinear",
    "Features": "approximation.features",
    "Learner": "learner",
    "Memory": "memory",
    "Policy": "policies",
    "Random": "chance",
    "Setup": "setup",
    "Space": "space",
    "compiled": "machine",
} | dict.fromkeys(("Situation", "Step", "after", "allows", "before", "bootstrap"), "step")
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'learners' has no attribute {name!r}")
    return getattr(import_module(f"learners.{_HOMES[name]}"), name)
