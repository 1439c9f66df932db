"""Logs simulated from a known model, for which any policy's true value can be computed."""

import numpy as np
from attrs import frozen

from learners.arrays import Floats
from learners.estimators import History

STATES, ACTIONS, GAMMA = 5, 3, 0.95


@frozen(kw_only=True)
class World:
    """A random model. Each step ends the episode with a chance of up to 0.3, and `horizon` cuts off the rest."""

    seed: int
    horizon: int = 10
    shift: float = 0.3
    """How far the target lies from the behaviour, toward always taking the best-paying action."""
    untried: float = 0.0
    """The target's chance, at each step, of an action that the behaviour never takes and that costs 2."""
    personal: float = 0.0
    """The standard deviation of each participant's own bonus for each action."""
    rarity: float = 0.0
    """If above 0, a step pays only with this chance, and that many times more."""
    hidden: float = 0.0
    """The bonus of a good day, which the log omits and on which the behaviour favours action 0."""

    def parts(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Return the moves, chances of ending, mean rewards, behaviour and target. The last action is untried."""
        rng, shape = np.random.default_rng(self.seed), (STATES, ACTIONS + 1)
        moves, ending, pay = rng.dirichlet(np.ones(STATES), shape), rng.uniform(0, 0.3, shape), rng.random(shape)
        pay[:, -1] = -2
        behaviour = np.pad(0.3 / ACTIONS + 0.7 * rng.dirichlet(np.ones(ACTIONS), STATES), ((0, 0), (0, 1)))
        one_hot = np.eye(ACTIONS + 1)
        target = (1 - self.shift) * behaviour + self.shift * one_hot[pay.argmax(axis=1)]
        return moves, ending, pay, behaviour, (1 - self.untried) * target + self.untried * one_hot[-1]

    def value(self, policy: Floats) -> float:
        """Return the exact expected return from a uniform start, by backward induction."""
        (moves, ending, pay, *_), values = self.parts(), np.zeros(STATES)
        for _ in range(self.horizon):
            values = (policy * (pay + GAMMA * (1 - ending) * (moves @ values))).sum(axis=1)
        return float(values.mean())

    def log(self, episodes: int, rng: np.random.Generator, participants: int | None = None) -> History:
        moves, ending, pay, behaviour, _ = self.parts()
        person = np.arange(episodes) % (participants or episodes)
        bonus = rng.normal(0, self.personal, (episodes, ACTIONS + 1))
        state, is_running, rows = rng.integers(STATES, size=episodes), np.ones(episodes, bool), []
        for _ in range(self.horizon):
            day = rng.choice([-1, 1], episodes)
            chances = behaviour[state]
            if self.hidden:
                chances[:, :2] += 0.9 * (day * chances[:, :2].min(axis=1))[:, None] * [1, -1]
            action = _draw(chances, rng)
            reward = pay[state, action] + bonus[person, action] + self.hidden * day
            if self.rarity:
                reward *= (rng.random(episodes) < self.rarity) / self.rarity
            else:
                reward += rng.normal(0, 0.5, episodes)
            rows.append((is_running, state, action, reward))
            is_running = is_running & (rng.random(episodes) >= ending[state, action])
            state = _draw(moves[state, action], rng)
        happened, *columns = (np.stack(column, axis=1) for column in zip(*rows, strict=True))
        state, action, reward = (column[happened] for column in columns)
        return History(
            lengths=happened.sum(axis=1),
            terminated=~is_running,
            cluster=person,
            situation=state,
            action=action,
            reward=reward,
            discount=np.full(len(state), GAMMA),
            probability=behaviour[state, action],
        )


def _draw(chances: Floats, rng: np.random.Generator) -> np.ndarray:
    totals = chances.cumsum(axis=1)
    return (totals < rng.random((len(chances), 1)) * totals[:, -1:]).sum(axis=1)
