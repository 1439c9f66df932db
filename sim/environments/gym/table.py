"""The table P that some Gymnasium environments keep, as a model, once `step` has been seen to follow it."""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from learners.arrays import Flags
from learners.errors import BadKey
from learners.model import Model, Outcomes, Start
from sim.environments.gym.making import Env
from sim.environments.gym.spaces import translate
from sim.environments.gym.stepped import MASK

CHECKED_STEPS = 20_000
_CHECKED_RESETS = 200
_LONGEST_WALK = 500
_SURPRISE = 25.0
"""By Chernoff's bound, a true table shows a count this surprising less than once in 10¹⁰."""
_MEND = "So P does not describe it. Learn it by stepping, without compile = true."


def checked_model(env: Env, max_steps: int | None, masks: bool, start: Start | None) -> Model:
    table = _Table(env, masks)
    model = Model.from_outcomes(
        table.space,
        Outcomes(*zip(*table.rows, strict=True)),
        table.start() if start is None else start,
        max_steps,
        lambda row: "P[{}][{}]".format(*table.rows[row]),
    )
    table.walk(min(max_steps or _LONGEST_WALK, _LONGEST_WALK))
    return model


def _surprise(count: int, trials: int, chance: float) -> float:
    """Return trials × the Kullback–Leibler divergence of the observed share from the chance."""
    sides = ((count, trials * chance), (trials - count, trials * (1 - chance)))
    return sum(seen * math.log(seen / max(expected, 1e-300)) for seen, expected in sides if seen)


class _Table:
    def __init__(self, env: Env, masks: bool) -> None:
        self.env, (self.space, self.encode, self.actions) = env, translate(env)
        if getattr(env.unwrapped, "P", None) is None or self.space.dimension:
            raise BadKey("id", "this environment keeps no table P to compile or solve. Learn it without compile.")
        self.has_masks = masks and MASK in env.reset(seed=0)[1]
        self.legal = np.zeros((self.space.states, len(self.actions)), np.bool_)
        try:
            self.rows = self._rows(env.unwrapped)
        except (TypeError, ValueError, LookupError) as error:
            shape = "P[state][action] lists (probability, next_state, reward, terminated)"
            raise BadKey("id", f"its table P cannot be read: {error}. See that {shape}.") from None

    def _rows(self, inner: Any) -> list[tuple[int, int, int, float, float, bool]]:
        rows = []
        for observation, by_action in inner.P.items() if hasattr(inner.P, "items") else enumerate(inner.P):
            state = self.encode(observation)
            self.legal[state] = self._mask(inner, observation)
            for action in np.flatnonzero(self.legal[state]).tolist():
                for chance, reached, reward, terminated in by_action[self.actions[action]]:
                    rows.append((state, action, self.encode(reached), float(chance), float(reward), bool(terminated)))
        return rows

    def _mask(self, inner: Any, observation: object) -> Flags | bool:
        if self.has_masks and not callable(getattr(inner, MASK, None)):
            raise LookupError(f"it gives masks, and has no method {MASK}(state) for them; set masks = false")
        return np.asarray(inner.action_mask(observation), np.bool_) if self.has_masks else True

    def start(self) -> Any:
        seen = Counter(self.encode(self.env.reset()[0]) for _ in range(_CHECKED_RESETS))
        stated = getattr(self.env.unwrapped, "initial_state_distrib", None)
        chances = np.bincount([next(iter(seen))], minlength=self.space.states) if stated is None else np.asarray(stated)
        if chances.shape != (self.space.states,) or not chances[list(seen)].all():
            raise BadKey("start", "the environment does not say where reset() starts. List the states here.")
        return chances

    def walk(self, longest: int) -> None:
        """Step the environment, always by the action least tried, and hold what happens against the table."""
        chances: defaultdict[tuple[int, int], dict[Any, float]] = defaultdict(lambda: defaultdict(float))
        for state, action, reached, chance, reward, terminated in self.rows:
            chances[state, action][reached, reward, terminated] += chance
        counts: defaultdict[tuple[int, int], Counter[Any]] = defaultdict(Counter)
        # The fractions break ties, so that the walk falls into no lockstep with the environment.
        tried, left = np.where(self.legal, np.random.default_rng(0).random(self.legal.shape), np.inf), 0
        for _ in range(CHECKED_STEPS):
            if left <= 0:
                state, left = self.encode(self.env.reset()[0]), longest
            action = int(tried[state].argmin())
            observation, paid, terminated, truncated, info = self.env.step(self.actions[action])
            outcome = (self.encode(observation), float(paid), bool(terminated))
            if not chances[state, action].get(outcome):
                raise BadKey("id", f"{self._described(state, action, outcome)}, which its table P lacks. {_MEND}")
            if self.has_masks and not terminated and (self.legal[outcome[0]] != info[MASK]).any():
                raise BadKey("masks", f"those of step() are not those of {MASK}(state). Set this key to false.")
            tried[state, action] += 1
            counts[state, action][outcome] += 1
            state, left = outcome[0], 0 if terminated or truncated else left - 1
        for pair, seen in counts.items():
            for outcome, chance in chances[pair].items():
                if _surprise(seen[outcome], seen.total(), min(chance, 1.0)) > _SURPRISE:
                    share = f"{seen[outcome]:,} times in {seen.total():,}, where P gives the chance {chance:.3g}"
                    raise BadKey("id", f"{self._described(*pair, outcome)} {share}. {_MEND}")

    def _described(self, state: int, action: int, outcome: tuple[int, float, bool]) -> str:
        (reached, reward, terminated), label = outcome, self.space.label
        return (
            f"from state {label(state)}, step({self.space.actions[action]}) led to state {label(reached)} "
            f"with reward {reward:g}{' and terminated' if terminated else ''}"
        )
