"""Streams written out by hand or generated, and learners that watch them as plain Python."""

import numpy as np
from attrs import evolve, frozen

from learners.kinds import LEARNERS, build
from learners.ledger import KeptLedger
from learners.machine import bind
from learners.setup import Setup
from learners.space import Space, numbered
from learners.step import UNDRAWN
from learners.steps import BLIND, TERMINATED, TRUNCATED, Steps
from learners.watching import Patient, watch
from sim.scenario.library import Library

STATES, ACTIONS, GAMMA = 5, 3, 0.9
SETS = np.array([[1, 1, 1], [1, 0, 1], [0, 1, 1], [0, 0, 0]], bool)
LEGAL_IN = np.array([0, 1, 0, 2, 0])
SPACE = Space(actions=numbered(ACTIONS), states=STATES, legal_sets=SETS, legal_in=LEGAL_IN)
PLAIN = Space(actions=numbered(2), states=STATES)


def _policy(seed):
    chances = np.random.default_rng(seed).uniform(0.3, 1, (STATES, ACTIONS)) * SETS[LEGAL_IN]
    return chances / chances.sum(axis=1, keepdims=True)


BEHAVIOUR, TARGET = _policy(1), _policy(2)
MATRIX = np.random.default_rng(3).uniform(-0.6, 0.9, (STATES, 3)) * [
    [1, 1, 0],
    [0, 1, 1],
    [1, 0, 1],
    [1, 1, 1],
    [0, 0, 1],
]


@frozen
class Move:
    state: object
    action: int = 0
    reward: float = 0.0
    next_state: object = 0
    terminated: bool = False
    truncated: bool = False
    next_action: int = UNDRAWN
    probability: float = 1.0
    duration: float = 1.0
    legal: int = 0
    next_legal: int = 0
    blind: bool = False


class Shelf(Library):
    """A library whose policy and feature files are arrays."""

    def __init__(self, base=None, **files):
        super().__init__(base)
        self.files = {"target": TARGET, "behaviour": BEHAVIOUR, "matrix": MATRIX} | files

    def policy_table(self, name, space):
        return np.array(self.files[name], float) if name in self.files else None

    def matrix(self, name, space):
        return np.array(self.files[name], float)


def generated(seed, episodes=12, truncates=True):
    """Return episodes with repeated states, uneven durations, legal actions and, unless told not, time limits."""
    rng = np.random.default_rng(seed)

    def choice(state):
        return int(rng.choice(ACTIONS, p=BEHAVIOUR[state]))

    def episode():
        length, state, is_cut = rng.integers(1, 9), int(rng.integers(STATES)), truncates and rng.random() < 0.5
        action = choice(state)
        for number in range(length):
            next_state, is_last = int(rng.integers(STATES)), number == length - 1
            terminated, next_action = is_last and not is_cut, choice(next_state)
            yield Move(
                state,
                action,
                float(rng.normal()),
                next_state,
                terminated,
                is_last and is_cut,
                UNDRAWN if terminated else next_action,
                BEHAVIOUR[state, action],
                float(rng.choice([0, 0.5, 1, 1, 2.5])),
                LEGAL_IN[state],
                3 if terminated else LEGAL_IN[next_state],
            )
            state, action = next_state, next_action

    return [list(episode()) for _ in range(episodes)]


def chain(*rewards, truncated=False, **each):
    """Return one episode through states 0, 1, 2, ..."""
    moves = [Move(state, 0, reward, state + 1, **each) for state, reward in enumerate(rewards)]
    return [*moves[:-1], evolve(moves[-1], terminated=not truncated, truncated=truncated)]


def as_steps(episodes, space, gamma):
    rows = [(episode, number, move) for episode, moves in enumerate(episodes) for number, move in enumerate(moves)]
    steps = Steps.blank(space, len(rows))
    columns = steps.columns()
    for row, (episode, number, move) in enumerate(rows):
        end = TERMINATED * move.terminated + TRUNCATED * move.truncated + BLIND * move.blind
        derived = {"episode": episode, "step": number, "time": row, "discount": gamma**move.duration, "end": end}
        for name, column in columns.items():
            column[row] = derived[name] if name in derived else getattr(move, name)
    return steps


def make(keys, space=SPACE, gamma=GAMMA, library=None, **more):
    keys = dict(keys)
    more.setdefault("acts", "policy" in keys or "epsilon" in keys)
    kind, ledger = LEARNERS[keys.pop("kind")], KeptLedger(space, 20_000, 4096)
    setup = Setup(space=space, gamma=gamma, library=library or Shelf(), keys=keys, ledger=ledger, **more)
    return build(kind, setup)[0], setup


def feed(learner, episodes, space=SPACE, gamma=GAMMA, compile=False):
    steps, watcher = as_steps(episodes, space, gamma), Patient(learner, space) if learner.looks_ahead else learner
    if compile:
        bind(watch, watcher, steps, like=(0, 0), checked=True)(0, len(steps))
    else:
        watch(watcher, steps, 0, len(steps))
    learner.finish()
    return learner


def learn(keys, episodes, space=SPACE, gamma=GAMMA, start=None, library=None, compile=False):
    """Return a learner that has watched the episodes, beginning from the weights `start` if given."""
    learner, _ = make(keys, space, gamma, library, longest=max(map(len, episodes)))
    if start is not None:
        learner.values.weights[: np.size(start)] = np.ravel(start)
    return feed(learner, episodes, space, gamma, compile)


def table(learner):
    return learner.values.tabulate()[0]


def updates(learner):
    return learner.values.ledger.take()
