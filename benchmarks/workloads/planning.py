"""W5: exact values to 10⁻⁶ at γ = 0.99, from a model that is already built."""

import time

import numpy as np

from learners.arrays import Floats, Integers
from learners.model import Model, Outcomes
from learners.space import Space, numbered
from sim.solving import solve

GAMMA, TOLERANCE = 0.99, 1e-6


def solve_random_mdp(states: int = 100_000) -> float:
    """4 actions, each with 5 uniform successors at Dirichlet odds and a reward from U(0, 1)."""
    rng, shape = np.random.default_rng(0), (states, 4)
    return _best_seconds(rng.integers(states, size=(*shape, 5)), rng.dirichlet(np.ones(5), shape), rng.random(shape))


def solve_grid(side: int = 300) -> float:
    """Moves go ahead with chance 0.8 and to each side with 0.1, and cost 1, until an absorbing corner."""
    row, column = np.divmod(np.arange(side * side), side)
    steps = ((-1, 0), (0, 1), (1, 0), (0, -1))
    moves = np.stack([(row + i).clip(0, side - 1) * side + (column + j).clip(0, side - 1) for i, j in steps], axis=1)
    successor = moves[:, (np.arange(4)[:, None] + [0, 1, 3]) % 4]
    reward = np.full(moves.shape, -1.0)
    successor[-1], reward[-1] = side * side - 1, 0.0
    return _best_seconds(successor, np.array([0.8, 0.1, 0.1]), reward)


def _best_seconds(successor: Integers, probability: Floats, reward: Floats, repeats: int = 5) -> float:
    state, action = np.indices(successor.shape, sparse=True)[:2]
    outcomes = Outcomes(state, action, successor, probability, reward[..., None], False)
    model = Model.from_outcomes(Space(actions=numbered(4), states=len(reward)), outcomes, start=0)
    seconds = []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        values = solve(model, gamma=GAMMA, tolerance=TOLERANCE).plan.values
        seconds.append(time.perf_counter() - began)
    residual = (reward + GAMMA * (probability * values[successor]).sum(axis=2)).max(axis=1) - values
    if not abs(residual).max() / (1 - GAMMA) <= TOLERANCE:
        raise AssertionError("the values are not within the tolerance")
    return min(seconds[1:])
