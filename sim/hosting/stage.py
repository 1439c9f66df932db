"""One run of a model, and the `agent` that it talks to."""

import random
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from math import isfinite
from typing import Any, Protocol

from sim.hosting.accounts import Account

ROOT = "agent"
"""The name of the agent that a model is handed."""
Action = Any
Choice = Action | Mapping[Action, float]
Chooser = Callable[[Any, Sequence[Action], Action], Choice]
"""Given a state, the legal actions and the model's suggestion, returns an action or the chance of each."""


class Timed(Protocol):
    @property
    def now(self) -> float: ...


class Stop(BaseException):
    """Unwinds a process that asks for a decision when its run is over."""


class Stage:
    """`make` builds each decision maker when the model first names it. `tally` hears of every reward once."""

    def __init__(self, clock: Timed, make: Callable[["Stage", str], "Maker"], tally: Account | None = None) -> None:
        self.clock, self.make, self.tally = clock, make, tally
        self.is_over = self.has_terminated = False
        self.makers: dict[str, Maker] = {}
        self.agent = self.makers[ROOT] = make(self, ROOT)


class Maker:
    """A decision maker, as a model sees it."""

    def __init__(self, stage: Stage, name: str, account: Account | None = None) -> None:
        self.name, self._stage, self._clock = name, stage, stage.clock
        self._accounts = [each for each in (account, stage.tally) if each is not None]
        self._rate = 0.0
        if account is not None and name != ROOT:
            stage.agent._accounts.append(account)
            account.set_rate(ROOT, stage.agent._rate, stage.clock.now)

    def decide(self, state: Hashable, legal: Iterable[Action] | None = None, suggested: Action = None) -> Action:
        """Return one of the legal actions; by default any. `suggested` is what the model's own rule would do."""
        raise NotImplementedError

    def reward(self, amount: float) -> None:
        """Earn a lump, now. What the model's own `agent` earns, every decision maker earns."""
        if not isfinite(amount):
            raise ValueError(f"a reward must be a finite number, not {amount}")
        amount, now = float(amount), self._clock.now
        for account in self._accounts:
            account.add(amount, now)

    def reward_rate(self, rate: float) -> None:
        """Earn this much for each unit of time from now on, in place of the rate set before."""
        if not isfinite(rate):
            raise ValueError(f"a reward rate must be a finite number, not {rate}")
        self._rate, now = float(rate), self._clock.now
        for account in self._accounts:
            account.set_rate(self.name, self._rate, now)

    def end(self) -> None:
        """Terminate the episode: for the model's own `agent` the whole run of the model, and otherwise one's own."""
        if self.name == ROOT and not self._stage.is_over:
            self._stage.is_over = self._stage.has_terminated = True

    def named(self, name: object) -> "Maker":
        """Return the decision maker of this name, who has a trajectory of its own."""
        stage, name = self._stage, str(name)
        if name not in stage.makers:
            stage.makers[name] = stage.make(stage, name)
        return stage.makers[name]


class Adviser(Maker):
    """Follows a fixed policy, and neither learns nor logs."""

    def __init__(self, stage: Stage, name: str, choose: Chooser, actions: Sequence[Action], seed: str) -> None:
        super().__init__(stage, name)
        self._choose, self._actions, self._seed = choose, actions, seed
        self._random: random.Random | None = None

    def decide(self, state: Hashable, legal: Iterable[Action] | None = None, suggested: Action = None) -> Action:
        allowed = self._actions if legal is None else in_order(legal)
        choice = self._choose(state, allowed, suggested)
        chances = chances_of(choice, allowed)
        if len(chances) == 1:
            return next(iter(chances))
        self._random = self._random or random.Random(f"{self._seed}/{self.name}")
        return self._random.choices(list(chances), list(chances.values()))[0]

    @property
    def total_reward(self) -> float:
        """All that the model has earned so far, undiscounted."""
        tally, now = self._stage.tally, self._clock.now
        assert tally is not None
        total = tally.settle(now)[1]
        tally.add(total, now)
        return total


def in_order(legal: Iterable[Action]) -> tuple[Action, ...]:
    """Return legal actions in an order that does not change from one process to the next."""
    if isinstance(legal, str):
        raise TypeError(f"`legal` is a list of actions, as in [{legal!r}]")
    if not (ordered := tuple(sorted(legal, key=str) if isinstance(legal, set | frozenset) else legal)):
        raise ValueError("`legal` is empty. Ask for a decision only when something can be done")
    return ordered


def chances_of(choice: Choice, legal: Sequence[Action]) -> Mapping[Action, float]:
    """Return what a rule chose as chances, having checked them."""
    chances = {key: chance for key, chance in choice.items() if chance} if isinstance(choice, dict) else {choice: 1.0}
    for action, chance in chances.items():
        if action not in legal or not chance > 0:
            raise ValueError(f"the rule chose {choice!r}, where the legal actions are {list(legal)}")
    if not abs(sum(chances.values()) - 1) < 1e-6:
        raise ValueError(f"the rule's chances, {choice!r}, do not add up to 1")
    return chances
