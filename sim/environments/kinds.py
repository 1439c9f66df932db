"""The environments that a scenario can name, and how one is built from its keys."""

from collections.abc import Callable

from learners.errors import BadKey
from learners.keys import Keys, configure, parameters_of, split_kind
from learners.model import Model
from learners.space import Space
from sim.environments.blackjack import blackjack
from sim.environments.environment import Environment, guarded
from sim.environments.grid import cliff_walking, grid, gridworld, windy_gridworld
from sim.environments.gym import adopted, gymnasium
from sim.environments.mountain_car import MountainCar
from sim.environments.sampled import Sampled
from sim.environments.table import table
from sim.environments.textbook import baird, gambler, maximisation_bias, random_walk, two_doors
from sim.scenario.library import Library

Kind = Callable[..., Environment | Model]
"""A class or function whose parameters are its keys. One that reads files takes a `library` first."""


def simpy() -> Environment:
    """Your own SimPy model, which asks an agent for its decisions."""
    raise BadKey("kind", "a SimPy model keeps its own clock, and has no table of outcomes. Learn it with `tdlab run`.")


ENVIRONMENTS: dict[str, Kind] = {
    "table": table,
    "grid": grid,
    "gridworld": gridworld,
    "cliff-walking": cliff_walking,
    "windy-gridworld": windy_gridworld,
    "random-walk": random_walk,
    "gambler": gambler,
    "blackjack": blackjack,
    "two-doors": two_doors,
    "maximisation-bias": maximisation_bias,
    "baird": baird,
    "mountain-car": MountainCar,
    "gymnasium": gymnasium,
    "simpy": simpy,
}


def build_environment(keys: Keys, library: Library) -> Environment:
    """Return the environment that an `[environment]` table describes."""
    # A model holds no state, so one serves every actor, and every point of a sweep that leaves it alone.
    if library.built.get("model", (None,))[0] != repr(keys):
        built = _build(keys, library)
        if not isinstance(built, Model):
            return built
        library.built["model"] = repr(keys), Sampled(built)
    return library.built["model"][1]


def build_model(keys: Keys, library: Library) -> Model:
    """Return the model of the environment that an `[environment]` table describes."""
    is_gymnasium = keys.get("kind") == "gymnasium"
    built = _build({**keys, "compile": True} if is_gymnasium else keys, library)
    model = built if isinstance(built, Model) else built.model
    if model is None:
        raise BadKey("kind", f'"{keys["kind"]}" has no table of outcomes to plan with. Learn it with `tdlab run`.')
    return model


def _build(keys: Keys, library: Library) -> Environment | Model:
    name, own = split_kind(keys)
    kind = library.find("environments", name, ENVIRONMENTS)
    given = [library] if next(iter(parameters_of(kind)), None) == "library" else []
    built = configure(kind, {} if kind is simpy else own, *given, shared=["kind"])
    if isinstance(built, Model) or name in ENVIRONMENTS:
        return built
    if (foreign := adopted(built)) is not None:
        return foreign
    if not isinstance(built, Environment) or not isinstance(getattr(built, "space", None), Space):
        raise BadKey("kind", f'"{name}" must give a Model, or an Environment that sets self.space to a Space.')
    return guarded(built)
