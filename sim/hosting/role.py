"""One actor in a model: its learner or rule, its decision makers' lanes, and the steps that they have taken."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from learners.arrays import Floats
from learners.chance import Random
from learners.episodes import Episodes
from learners.errors import Failure
from learners.learner import Learner
from learners.ledger import Ledger
from learners.machine import arrays_of, compiled
from learners.policies import Policy
from learners.step import Situation
from learners.values import Values
from sim.engine.agent import Agent, Tape
from sim.engine.pupil import BLOCK, Idle, Pupil, no_values
from sim.engine.stand_ins import for_learner, for_policy
from sim.engine.stream import Stream
from sim.hosting.lane import Lane
from sim.hosting.lexicon import Lexicon
from sim.hosting.stage import Action, Chooser, chances_of

MOST_MAKERS = 10_000


@compiled
class Dictated(Policy):
    """Whatever chances Python has just written."""

    def weigh(self, values: Values, situation: Situation) -> Floats:
        return self.chances


class Role:
    """Serves one trial. Its makers call `attend` when `steps` reaches `due`, and whenever else they need the engine."""

    def __init__(
        self, stream: Stream, lexicon: Lexicon, rule: Chooser | None, max_steps: int, warm_up: float, choices: str
    ) -> None:
        self.stream, self.lexicon, self.rule, self.warm_up = stream, lexicon, rule, warm_up
        self.steps = self.due = self.begun = self.ended = 0
        self.earned, self.since, self.until = 0.0, math.inf, 0.0
        self.last_episode = 0
        self.attend: Callable[[], None] = lambda: None
        self.warm: Callable[[], None] = lambda: None
        """Called for each decision of the warm-up."""
        self._max_steps, self._random = max_steps, Random(stream.seed, choices)
        self._tape, self._episodes = Tape(lexicon.room, BLOCK), Episodes(BLOCK)
        self._dictated, self._lanes = Dictated(lexicon.room), dict[str, Lane]()
        self._forgetful: set[Pupil] = set()
        lexicon.on_growth = self._grow
        for pupil in stream.pupils:
            pupil.reset(stream.seed, lexicon.room)

    def lane(self, name: str) -> Lane:
        if name not in self._lanes:
            if len(self._lanes) == MOST_MAKERS:
                raise Failure(f"there are over {MOST_MAKERS:,} decision makers. Use a name again after end().")
            self._lanes[name] = Lane(self._agent(len(self._lanes)), bool(self.warm_up))
            self.lexicon.lanes.append(name)
        return self._lanes[name]

    def _agent(self, lane: int) -> Agent:
        pupil, room = self.stream.pupil, self.lexicon.room
        learner = Idle(no_values(room)) if pupil is None else for_learner(pupil.lane(lane), room)
        policy = for_policy((pupil and pupil.policy) or self._dictated, learner.values, room)
        parts = (learner, policy, self._random, self._tape, self._episodes)
        return Agent(room, *parts, self.stream.gamma, self._max_steps, lane)

    def dictate(self, rule: Chooser, state: Any, legal: Sequence[Action], suggested: Action) -> None:
        chances = self._dictated.chances
        chances.fill(0.0)
        for action, chance in chances_of(rule(state, legal, suggested), legal).items():
            chances[self.lexicon.number_of(action)] = chance

    def _grow(self) -> None:
        for pupil in self.stream.pupils:
            pupil.reserve(0, self.lexicon.room)
        self._rebind()

    def _rebind(self) -> None:
        for number, lane in enumerate(self._lanes.values()):
            lane.serve(self._agent(number))

    def make_room(self, stretch: int) -> None:
        """See that episodes can go on for another stretch.

        A continuing model is one endless episode, so a learner that keeps none of its steps is not asked again.
        """
        pupils = [pupil for pupil in self.stream.pupils if pupil not in self._forgetful]
        if not pupils:
            return
        longest = max((lane.agent.step_number() for lane in self._lanes.values()), default=0)
        longest = min(self._max_steps, longest + stretch)
        for pupil in (pupil for pupil in pupils if pupil.longest < longest):
            size = _size(pupil.learner)
            pupil.reserve(longest)
            if _size(pupil.learner) == size and not _learns_at_the_end(pupil.learner):
                self._forgetful.add(pupil)
            self._rebind()

    def publish(self) -> None:
        stream, (steps, count) = self.stream, self._tape.take()
        if stream.relay is not None:
            stream.space = self.lexicon.so_far()
        time = float(steps.time[count - 1] + steps.duration[count - 1]) if count else stream.time
        stream.publish(steps, 0, count, self._episodes.take(), time)


def _size(learner: Learner) -> int:
    return sum(array.size for array in arrays_of(learner, (Ledger,)).values())


def _learns_at_the_end(learner: Learner) -> bool:
    return type(learner).on_episode_end is not Learner.on_episode_end
