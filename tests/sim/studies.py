"""Small scenarios that many tests share, and so compile once."""

import sim
from learners import Space, compiled

Q = {"kind": "q-learning", "alpha": 0.5}
SARSA = {"kind": "sarsa", "alpha": 0.5}


def cliff(**keys):
    budget = {} if keys.keys() & {"episodes", "steps", "until"} else {"episodes": 20}
    return sim.Scenario({"environment": "cliff-walking", "gamma": 1.0, "learners": {"q": Q}} | budget | keys)


@compiled
class Ring(sim.Environment):
    """Five states in a ring, with steps of uneven length."""

    def __init__(self):
        self.space = Space(actions=("stay", "go"), states=5, labels=tuple("abcde"))

    def reset(self, random):
        return 0

    def step(self, state, action, random):
        return sim.Outcome((state + action) % 5, random.uniform(), state == 4, False, 0.1 + random.uniform() / 3)


class Recorder:
    def __init__(self):
        self.events = []

    def on_episode_start(self, event):
        self.events.append(event)

    on_step = on_episode_end = on_episode_start
