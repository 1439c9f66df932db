"""Gymnasium's environments as ours, and ours as Gymnasium's. Only the modules inside import Gymnasium."""

import sys
from importlib.util import find_spec

from learners.errors import BadKey
from learners.keys import Keys
from learners.model import Model, Start
from sim.environments.environment import Environment
from sim.scenario.library import Library


def gymnasium(
    library: Library,
    id: str,
    options: Keys | None = None,
    compile: bool = False,
    masks: bool = True,
    start: Start | None = None,
) -> Environment | Model:
    """Any Gymnasium environment with discrete actions, stepped in Python or compiled from its table P."""
    if find_spec("gymnasium") is None:
        raise BadKey("kind", "Gymnasium is not installed. Install it with: pip install gymnasium")
    from sim.environments.gym.making import make
    from sim.environments.gym.stepped import Stepped
    from sim.environments.gym.table import checked_model

    if ":" in id:
        library.require_trust(id)
        library.add_to_path(library.base)
    if compile:
        if (key := repr(("gymnasium", id, options, masks, start))) not in library.built:
            library.built[key] = checked_model(*make(id, library.given(options or {})), masks, start)
        return library.built[key]
    if start is not None:
        raise BadKey("start", "the environment's own reset() decides this. Remove it, or set compile = true.")
    return Stepped(*make(id, library.given(options or {})), masks)


def adopted(thing: object) -> Environment | None:
    """Return a Gymnasium environment that a plug-in or Python gave as one of ours, and None for anything else."""
    if "gymnasium" not in sys.modules or not isinstance(thing, sys.modules["gymnasium"].Env):
        return None
    from sim.environments.gym.stepped import Stepped

    return Stepped(thing, None, masks=True)
