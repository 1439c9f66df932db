"""W2 and W3: SARSA(λ) with accumulating traces, at γ = 0.99, λ = 0.9 and ε = 0.1, in episodes of up to 200 steps."""

import time
from typing import Any

import gymnasium

import sim
from learners.model import Model

STEPS = 500_000
LEARNER = {"kind": "sarsa", "lambda": 0.9, "epsilon": 0.1}


def taxi(steps: int = STEPS) -> float:
    """Gymnasium's Taxi, sampled from its table of outcomes."""
    world: Any = gymnasium.make("Taxi-v4").unwrapped
    rows = [
        (state, action, next_state, probability, reward, terminated)
        for state, actions in world.P.items()
        for action, outcomes in actions.items()
        for probability, next_state, reward, terminated in outcomes
    ]
    model = Model.from_rows(rows, start=world.initial_state_distrib.nonzero()[0].tolist())
    return _best_seconds(model, {"alpha": 0.1}, steps, steps_to_goal=25)


def mountain_car(steps: int = STEPS) -> float:
    """Eight tilings of 8 × 8 tiles."""
    keys = {"alpha": 0.1 / 8, "features": {"kind": "tiles", "tilings": 8, "tiles": 8}}
    return _best_seconds("mountain-car", keys, steps, steps_to_goal=170)


def _best_seconds(environment: object, keys: dict[str, Any], steps: int, steps_to_goal: int, repeats: int = 5) -> float:
    learners = {"sarsa": LEARNER | keys}
    scenario = sim.Scenario(environment=environment, learners=learners, steps=steps, max_steps=200, gamma=0.99)
    seconds = []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        run = sim.run(scenario)
        seconds.append(time.perf_counter() - began)
    if (goals := run.episodes["terminated"].sum()) < steps / steps_to_goal or run.step_count != steps:
        raise AssertionError(f"the learner reached only {goals} goals in {run.step_count} steps")
    return min(seconds[1:])
