"""W6: three estimators with 1,000 resamples, on 10,000 episodes of 50 steps."""

import time

import numpy as np

from learners.estimators import Decisions, estimate

EPISODES, HORIZON, STATES, ACTIONS, GAMMA = 10_000, 50, 1000, 4, 0.99


def three_estimators(repeats: int = 7) -> float:
    """From each step's rows of the target and of Q̂ to per-decision, weighted and doubly robust intervals."""
    rng = np.random.default_rng(0)
    policy = 0.8 / ACTIONS + 0.2 * rng.dirichlet(np.ones(ACTIONS), size=STATES)
    mean_reward = rng.random((STATES, ACTIONS))
    state, action = rng.integers(STATES, size=(EPISODES, HORIZON)), rng.integers(ACTIONS, size=(EPISODES, HORIZON))
    reward = mean_reward[state, action] + rng.normal(0, 0.1, state.shape)
    to_go = (policy * mean_reward).sum(1).mean() * (1 - GAMMA ** np.arange(HORIZON + 1)[::-1]) / (1 - GAMMA)
    target, q = policy[state], mean_reward[state] + GAMMA * to_go[1:, None]
    behaviour, seconds = np.full(state.shape, 1 / ACTIONS), []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        taken = np.arange(0, target.size, ACTIONS) + action.ravel()
        log = Decisions(
            np.full(EPISODES, HORIZON),
            reward=reward,
            behaviour=behaviour,
            target=target.take(taken),
            discount=GAMMA,
            q=q.take(taken),
            v=np.einsum("eta,eta->et", target, q),
        )
        found = estimate(log, ["pdis", "wis", "dr"], resamples=1000).values
        seconds.append(time.perf_counter() - began)
    for name, interval in found.items():
        width = interval.high - interval.low
        if not abs(interval.value - to_go[0]) < width < 0.1 * to_go[0]:
            raise AssertionError(f"{name} gives {interval}, and the true value is {to_go[0]}")
    return min(seconds[1:])
