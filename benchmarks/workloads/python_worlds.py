"""Worlds and learners written in Python, with every step and update logged."""

import time
from collections.abc import Iterator
from typing import Any

import simpy

import sim
from benchmarks.timing import best
from benchmarks.workloads.cliff import cliff, has_learned
from learners import Learner, Step, bootstrap

STEPS = 200_000


class PlainQ(Learner):
    def on_step(self, step: Step) -> None:
        self.values.move_toward(step, bootstrap(step, self.values.best_next(step)))


def gymnasium_cliff() -> float:
    scenario = cliff(steps=STEPS).changed({"environment": {"kind": "gymnasium", "id": "CliffWalking-v1"}})
    return best(lambda out: sim.run(scenario, out), has_learned, repeats=3)


def plain_python_learner() -> float:
    scenario = cliff(steps=STEPS).changed({"learners.q.kind": PlainQ})
    return best(lambda out: sim.run(scenario, out), has_learned, repeats=3)


def _door(env: simpy.Environment, agent: Any, rng: Any) -> Iterator[simpy.Event]:
    """With no agent, it does all the same work and always admits."""
    gaps, inside = rng.stream("gaps"), 0
    while True:
        gap = gaps.exponential()
        yield env.timeout(gap)
        inside = max(0, inside - int(gap * 2))
        state, legal = (inside, gap < 1), ["admit", "refuse"] if inside < 9 else ["refuse"]
        if (legal[0] if agent is None else agent.decide(state, legal)) == "admit":
            inside += 1
        if agent is not None:
            agent.reward(5.0)
            agent.reward_rate(-inside)


def simpy_decisions() -> float:
    """The seconds that STEPS decisions, each with a lump and a rate, add to a model that runs without them."""
    world = {"kind": "simpy", "model": _door, "actions": ["admit", "refuse"]}
    scenario = sim.Scenario(environment=world, gamma=0.9, steps=STEPS, learners={"q": {"kind": "q-learning"}})
    hosted = best(lambda out: sim.run(scenario, out), lambda run: len(run.updates) == STEPS, repeats=3)
    return hosted - min(_alone() for _ in range(4))


def _alone() -> float:
    env = simpy.Environment()
    env.process(_door(env, None, sim.Streams()))
    began = time.perf_counter()
    for _ in range(STEPS):
        env.step()
    return time.perf_counter() - began
