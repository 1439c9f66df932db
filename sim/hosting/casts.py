"""Who plays together in one model. `controls` names the decision makers that an actor speaks for."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from learners.errors import BadKey
from learners.keys import conform, split_kind
from sim.scenario.settings import Settings


def is_model(settings: Settings) -> bool:
    return settings.environment is not None and split_kind(settings.environment)[0] == "simpy"


def patterns_of(settings: Settings, name: str) -> list[str]:
    group = "learners" if name in settings.learners else "behaviours"
    keys, key = getattr(settings, group)[name], f"{group}.{name}.controls"
    if "controls" in keys and ("watches" in keys or not is_model(settings)):
        raise BadKey(key, "only those who act in a SimPy model have decision makers to control. Remove it.")
    given = conform(key, keys.get("controls", "*"), str | list[str])
    return [given] if isinstance(given, str) else given


def _matches(maker: str, pattern: str) -> bool:
    return maker == pattern or fnmatchcase(maker, pattern)


def controller(settings: Settings, actors: Iterable[str], maker: str) -> str | None:
    """Return the first of the actors who controls a decision maker."""
    return next((name for name in actors if any(_matches(maker, each) for each in patterns_of(settings, name))), None)


def casts(settings: Settings) -> list[list[str]]:
    """Return the actors of each kind of trial. Each joins the first cast in which nobody has its decision makers."""
    patterns = {name: patterns_of(settings, name) for name in (*settings.learners, *settings.behaviours)}
    if not is_model(settings):
        return [[actor] for actor in settings.actors]
    found: list[list[str]] = []
    for actor in settings.actors:
        for cast in found:
            taken = (pattern for name in cast for pattern in patterns[name])
            if not any(_matches(one, other) or _matches(other, one) for one in taken for other in patterns[actor]):
                cast.append(actor)
                break
        else:
            found.append([actor])
    return found
