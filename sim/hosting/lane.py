"""One decision maker's trajectory: the compiled agent, called once for each decision."""

from functools import partial

from learners.machine import bind
from learners.step import UNDRAWN, State
from sim.engine.agent import BETWEEN_EPISODES, Agent, Cursor
from sim.environments.environment import Outcome


def _begin(agent: Agent, episode: int, time: float, state: State, legal: int) -> int:
    at = agent.decide(agent.begin(episode, time, state, legal))
    agent.save(at)
    return at.action


def _turn(
    agent: Agent, time: float, state: State, legal: int, settled: tuple[float, float, float], terminated: bool
) -> tuple[int, bool]:
    """Complete the open step. Return the next action, UNDRAWN if there is none, and whether the ledger needs care."""
    (reward, undiscounted, duration), ledger = settled, agent.learner.values.ledger
    at = agent.advance(agent.load(), Outcome(state, reward, terminated, False, duration), legal, undiscounted)
    # The model's clock is the true one: a sum of durations would drift from it.
    at = Cursor(at.episode, at.number, time, at.state, at.legal, at.action, at.probability, at.total)
    if at.number != BETWEEN_EPISODES and not ledger.diverged:
        at = agent.decide(at)
    agent.save(at)
    return UNDRAWN if at.number == BETWEEN_EPISODES else at.action, ledger.diverged or ledger.is_full()


def _draw(agent: Agent, episode: int, time: float, state: State, legal: int) -> int:
    return agent.draw(episode, time, state, legal)[0]


class Lane:
    def __init__(self, agent: Agent, warms_up: bool) -> None:
        self._warms_up = warms_up
        self.agent = agent
        self.serve(agent)

    def serve(self, agent: Agent) -> None:
        """Carry on with another agent, whose learner has more room."""
        agent.save(self.agent.load())
        self.agent, state = agent, agent.state.get(0)
        self.begin = bind(_begin, agent, like=(0, 0.0, state, 0))
        self.turn = bind(_turn, agent, like=(0.0, state, 0, (0.0, 0.0, 0.0), False))
        self.draw = bind(_draw, agent, like=(0, 0.0, state, 0)) if self._warms_up else partial(_draw, agent)
