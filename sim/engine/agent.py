"""The closed loop: a learner chooses an action, meets its outcome, and learns."""

from typing import NamedTuple

import numpy as np

from learners.chance import Random
from learners.episodes import Episodes
from learners.learner import Learner
from learners.machine import compiled, rarely, unsigned
from learners.policies import Policy
from learners.space import Space, legal_sets
from learners.step import UNDRAWN, Situation, State, Step, discount_over, ends
from learners.steps import Steps, state_array, state_column
from sim.environments.environment import Environment, Outcome

BETWEEN_EPISODES = -1
_FIRST_COUNTS = np.array([0, BETWEEN_EPISODES, 0, UNDRAWN], np.int64)


class Cursor(NamedTuple):
    """Where an agent stands. A stretch passes it by value, which keeps it in registers."""

    episode: int
    number: int
    """Of the coming step, or BETWEEN_EPISODES."""
    time: float
    state: State
    legal: int
    action: int
    probability: float
    total: float


@compiled
class NoTape:
    """Stands for the tape when nobody will look at the steps."""

    def write(self, step: Step, legal: int, next_legal: int, undiscounted: float, lane: int) -> None:
        pass

    def take(self) -> tuple[Steps | None, int]:
        """Return the steps and how many were written, and start again."""
        return None, 0


@compiled
class Tape(NoTape):
    def __init__(self, space: Space, rows: int) -> None:
        self.steps, self.count = Steps.blank(space, rows), 0
        self.is_plain = not (space.timed_rewards or space.lanes)

    def write(self, step: Step, legal: int, next_legal: int, undiscounted: float, lane: int) -> None:
        steps, at = self.steps, unsigned(self.count)
        steps.put(at, step)
        if steps.sets.varies:
            steps.legal[at], steps.next_legal[at] = legal, next_legal
        if not self.is_plain:
            steps.undiscounted[at] = undiscounted
            if len(steps.lane):
                steps.lane[at] = lane
        self.count += 1

    def take(self) -> tuple[Steps, int]:
        count, self.count = self.count, 0
        return self.steps, count


@compiled
class Agent:
    """One decision maker's trajectory. Whoever runs the environment calls `begin`, then `decide` and `advance`."""

    def __init__(
        self,
        space: Space,
        learner: Learner,
        policy: Policy,
        random: Random,
        tape: NoTape,
        episodes: Episodes,
        gamma: float,
        max_steps: int,
        lane: int = 0,
    ) -> None:
        self.learner, self.policy, self.random = learner, policy, random
        self.tape, self.episodes, self.sets = tape, episodes, legal_sets(space)
        self.gamma, self.max_steps, self.lane = float(gamma), max_steps, lane
        self.state = state_column(state_array(space, 1))
        self.counts, self.amounts = _FIRST_COUNTS.copy(), np.zeros(3)

    def rewind(self) -> None:
        self.counts[:], self.amounts[:] = _FIRST_COUNTS, 0.0

    def step_number(self) -> int:
        return int(self.counts[1])

    def load(self) -> Cursor:
        counts, amounts = self.counts, self.amounts
        return Cursor(counts[0], counts[1], amounts[0], self.state.get(0), counts[2], counts[3], amounts[1], amounts[2])

    def save(self, at: Cursor) -> None:
        counts, amounts = self.counts, self.amounts
        counts[0], counts[1], counts[2], counts[3] = at.episode, at.number, at.legal, at.action
        amounts[0], amounts[1], amounts[2] = at.time, at.probability, at.total
        self.state.put(0, at.state)

    def begin(self, episode: int, time: float, state: State, legal: int) -> Cursor:
        self.learner.on_episode_start()
        return Cursor(episode, 0, time, state, legal, UNDRAWN, 0.0, 0.0)

    def draw(self, episode: int, time: float, state: State, legal: int) -> tuple[int, float]:
        situation = Situation(state, self.sets.get(legal), episode, time)
        return self.policy.choose(self.learner.values, situation, self.random.uniform())

    def decide(self, at: Cursor) -> Cursor:
        """Draw the coming step's action, unless that was done ahead."""
        if at.action != UNDRAWN:
            return at
        action, probability = self.draw(at.episode, at.time, at.state, at.legal)
        return Cursor(at.episode, at.number, at.time, at.state, at.legal, action, probability, at.total)

    def advance(self, at: Cursor, outcome: Outcome, next_legal: int, undiscounted: float) -> Cursor:
        """Complete the step, tell the learner, and write it down."""
        next_state, reward, terminated, truncated, duration = outcome
        truncated = truncated | (at.number + 1 >= self.max_steps)
        time, total = at.time + duration, at.total + undiscounted
        action, probability = UNDRAWN, 0.0
        # SARSA's target needs the action it will really take, so that is drawn before the update. After a time
        # limit no step follows to show a watcher what would have come next, so one is drawn for it.
        if (self.learner.looks_ahead or rarely(truncated)) and not terminated:
            action, probability = self.draw(at.episode, time, next_state, next_legal)
        step = Step(
            at.episode,
            at.number,
            at.time,
            duration,
            at.state,
            at.action,
            reward,
            discount_over(self.gamma, duration),
            next_state,
            action,
            terminated,
            truncated,
            at.probability,
            self.sets.get(at.legal),
            self.sets.get(next_legal),
        )
        self.learner.on_step(step)
        self.tape.write(step, at.legal, next_legal, undiscounted, self.lane)
        if rarely(ends(step)):
            self.learner.on_episode_end()
            self.episodes.add(at.episode, at.number + 1, total, terminated)
            return Cursor(at.episode + 1, BETWEEN_EPISODES, time, next_state, next_legal, UNDRAWN, 0.0, 0.0)
        return Cursor(at.episode, at.number + 1, time, next_state, next_legal, action, probability, total)


def run_stretch(
    agent: Agent, environment: Environment, random: Random, most_steps: int, last_episode: int, horizon: float
) -> tuple[int, int, float]:
    """Take steps up to the first limit. Return how many, and the step number and time reached."""
    at, taken = agent.load(), 0
    ledger = agent.learner.values.ledger
    while taken < most_steps and at.time < horizon:
        if rarely(at.number == BETWEEN_EPISODES):
            if at.episode >= last_episode:
                break
            state = environment.reset(random)
            at = agent.begin(at.episode, at.time, state, environment.legal(state))
        at = agent.decide(at)
        outcome = environment.step(at.state, at.action, random)
        at = agent.advance(at, outcome, environment.legal(outcome.next_state), outcome.reward)
        taken += 1
        if rarely(ledger.diverged or ledger.is_full()):
            break
    agent.save(at)
    return taken, at.number, at.time
