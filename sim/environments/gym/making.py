"""Making a registered environment."""

from typing import Any

import gymnasium

from learners.errors import BadKey
from learners.keys import Count, Keys, conform

Env = gymnasium.Env[Any, Any]


def make(id: str, options: Keys) -> tuple[Env, int | None]:
    """Return the environment and its time limit, which the engine keeps so that `max_steps` can override it."""
    keywords = {"disable_env_checker": True, **options}
    limit = conform("options.max_episode_steps", keywords.pop("max_episode_steps", None), Count | None)
    try:
        env = gymnasium.make(id, max_episode_steps=-1, **keywords)
    except (gymnasium.error.Error, ImportError) as error:
        raise BadKey("id", f'Gymnasium cannot make "{id}". {error}') from None
    except (TypeError, ValueError, KeyError, AssertionError) as error:
        raise BadKey("options", f'"{id}" refuses them: {type(error).__name__}: {error}') from None
    assert env.unwrapped.spec is not None
    limit = limit or gymnasium.spec(env.unwrapped.spec.id).max_episode_steps
    # The engine always resets first, so it need not pay to be reminded.
    return env.env if type(env) is gymnasium.wrappers.OrderEnforcing else env, limit
