"""A decision maker whose steps are learned from and logged."""

from collections.abc import Hashable, Iterable, Sequence
from math import isfinite

from learners.step import UNDRAWN, State
from sim.hosting.accounts import Account
from sim.hosting.lane import Lane
from sim.hosting.role import Role
from sim.hosting.stage import ROOT, Action, Maker, Stage, Stop, in_order


class Player(Maker):
    """A step runs from one of its decisions to the next. `began` is the trial's time when the model's was 0."""

    def __init__(self, stage: Stage, name: str, role: Role, actions: Sequence[Action], began: float) -> None:
        self._account = Account(role.stream.gamma)
        super().__init__(stage, name, self._account)
        self._role, self._actions, self._began = role, actions, began
        self._lane: Lane | None = None
        """None while no step is open."""
        self._where: tuple[State, int] = (0, 0)

    def decide(self, state: Hashable, legal: Iterable[Action] | None = None, suggested: Action = None) -> Action:
        if self._stage.is_over:
            raise Stop
        role, now = self._role, self._clock.now
        if legal is not None:
            legal = tuple(legal) if type(legal) is list else in_order(legal)
        self._where = role.lexicon.look_up(state, legal)
        if role.rule is not None:
            role.dictate(role.rule, state, legal or self._actions, suggested)
        action = UNDRAWN if self._lane is None else self._complete(self._lane, now, False)
        return self._actions[self._begin(now) if action == UNDRAWN else action]

    def _begin(self, now: float) -> int:
        role, lane = self._role, self._role.lane(self.name)
        if now < role.warm_up:
            role.warm()
            return lane.draw(role.begun, self._began + now, *self._where)
        self._account.settle(now)
        self._lane, role.begun = lane, role.begun + 1
        return lane.begin(role.begun - 1, self._began + now, *self._where)

    def _complete(self, lane: Lane, now: float, terminated: bool) -> int:
        role, settled, (state, legal) = self._role, self._account.settle(now), self._where
        if not isfinite(settled[1]):
            raise OverflowError("the rewards of one step add up to more than a float can hold")
        action, needs_care = lane.turn(self._began + now, state, legal, settled, terminated)
        role.steps += 1
        role.earned += settled[1]
        role.since, role.until = min(role.since, now - settled[2]), now
        if has_ended := action == UNDRAWN and lane.agent.step_number() < 0:
            self._lane, role.ended = None, role.ended + 1
        if needs_care or role.steps >= role.due or role.ended >= role.last_episode:
            role.attend()
        # The time limit has cut the model's own episode, so the model starts again.
        if has_ended and self.name == ROOT and not terminated:
            self._stage.is_over = True
            raise Stop
        return action

    def end(self) -> None:
        if self.name == ROOT:
            super().end()
        elif not self._stage.is_over:
            self.terminate()

    def terminate(self) -> None:
        """Complete the open step, if there is one. It has no next state, so its own stands in."""
        if self._lane is not None:
            self._complete(self._lane, self._clock.now, True)
