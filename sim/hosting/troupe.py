"""What a scenario's learners and behaviours need to act in its model."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from learners.errors import BadKey, Failure, under
from learners.keys import Keys, configure, split_kind
from learners.space import Space
from sim.hosting import choosers
from sim.hosting.accounts import Account
from sim.hosting.casts import controller, patterns_of
from sim.hosting.clock import Clock, Streams, Watchdog
from sim.hosting.lexicon import Lexicon, as_vector
from sim.hosting.stage import Action, Adviser, Choice, Chooser, Stage, Stop
from sim.hosting.world import World
from sim.labels import ANY_STATE
from sim.scenario.library import PYTHON
from sim.scenario.scenario import Scenario

_BEHAVIOURS: dict[str, Chooser] = {"uniform": choosers.uniform, "suggested": choosers.as_suggested}
_OF_LABELS = ("one-hot", "matrix")
"""The features that make sense of states which are numbered as they appear."""


def _is_file(kind: object) -> bool:
    return isinstance(kind, str) and bool(Path(kind).suffix) and ".py:" not in kind and not kind.startswith(PYTHON)


class Troupe:
    def __init__(self, scenario: Scenario) -> None:
        self.settings, self._library = scenario.settings, scenario.library
        with under("environment"):
            self.world = configure(World, split_kind(scenario.environment)[1], self._library, shared=["kind"])
        self._blanks: dict[str, tuple[Space, list[str], bool]] = {}

    @cached_property
    def rules(self) -> dict[str, Chooser]:
        return {name: self._rule(name, keys) for name, keys in self.settings.behaviours.items()}

    def _rule(self, name: str, table: Keys) -> Chooser:
        kind, keys = split_kind({key: value for key, value in table.items() if key != "controls"})
        with under(f"behaviours.{name}"):
            if _is_file(kind):
                return configure(lambda: choosers.listed(self._rows(kind), kind), keys)
            rule = self._library.find("policies", kind, _BEHAVIOURS)
            if rule in _BEHAVIOURS.values():
                return configure(lambda: rule, keys)
            try:
                if not isinstance(rule, type):
                    return choosers.from_rule(rule, keys)
            except TypeError as error:
                raise BadKey("", f"the rule cannot be called: {error}. Write def rule(state, legal).") from None
            raise BadKey("kind", "in a SimPy model a behaviour is a function, as in: def rule(state, legal).")

    def _rows(self, file: str) -> dict[str, dict[str, float]]:
        rows, known = choosers.read_rows(self._library.path(file, "")), set(map(str, self.world.actions))
        for action in {action for row in rows.values() for action, chance in row.items() if chance} - known:
            raise BadKey("", f'{file} has the action "{action}", which is not among `actions`. Correct one of them.')
        return rows

    def understudy(self, maker: str) -> Chooser:
        """Return who decides for a maker that a cast leaves out: a behaviour that controls it, or else the model."""
        name = controller(self.settings, self.rules, maker)

        def as_suggested(state: Any, legal: Sequence[Action], suggested: Action) -> Choice:
            if suggested is None:
                raise BadKey("controls", f'nobody decides for "{maker}" here. Add a behaviour that controls it.')
            return suggested

        return as_suggested if name is None else self.rules[name]

    def lexicon(self, actor: str) -> Lexicon:
        if actor not in self._blanks:
            self._blanks[actor] = self._blank(actor)
        space, foreseen, is_closed = self._blanks[actor]
        return Lexicon(space, self.world.actions, foreseen, is_closed)

    def _blank(self, actor: str) -> tuple[Space, list[str], bool]:
        low, high = self.world.low, self.world.high
        if not low and self._meets_vectors(actor):
            dimension = self._dimension(actor)
            low, high = (-math.inf,) * dimension, (math.inf,) * dimension
        names = [name for name in (actor, *self.settings.watchers_of(actor)) if name in self.settings.learners]
        featured = [] if low else [label for name in names for label in self._featured(name)]
        foreseen = featured or ([] if low else [label for name in names for label in self._listed(name)])
        return Space(actions=self.world.actions, low=low, high=high, timed_rewards=True), foreseen, bool(featured)

    def _features(self, name: str) -> tuple[Any, Keys]:
        setting = self.settings.learners[name].get("features")
        return split_kind(setting) if isinstance(setting, str | dict) else (None, {})

    def _meets_vectors(self, actor: str) -> bool:
        """Tell whether anyone who learns from the same decision makers has features of a vector."""
        settings = self.settings
        return any(
            self._features(name)[0] not in (None, *_OF_LABELS)
            and patterns_of(settings, keys.get("watches", name)) == patterns_of(settings, actor)
            for name, keys in settings.learners.items()
        )

    def _featured(self, name: str) -> list[str]:
        kind, keys = self._features(name)
        if kind != "matrix" or not isinstance(keys.get("path"), str):
            return []
        from sim.tables.reading import read_table

        with under(f"learners.{name}.features"):
            return read_table(self._library.path(keys["path"]), ("state",)).labels("state").to_list()

    def _listed(self, name: str) -> Iterator[str]:
        for key in ("policy", "target"):
            setting = self.settings.learners[name].get(key)
            if _is_file(file := setting.get("kind") if isinstance(setting, dict) else setting):
                with under(f"learners.{name}.{key}"):
                    yield from (label for label in self._rows(str(file)) if label != ANY_STATE)

    def _dimension(self, actor: str) -> int:
        """Run the model as far as the actor's first decision, to see how long a state is."""
        found: list[int] = []

        def measure(state: Any, legal: Sequence[Action], suggested: Action) -> Choice:
            found.append(len(as_vector(state, 0)))
            stage.is_over = True
            raise Stop

        def chooser_of(maker: str) -> Chooser:
            return measure if controller(self.settings, [actor], maker) else choosers.uniform

        clock, stage = self.stage(chooser_of)
        watchdog = Watchdog(problem := f'the model asks "{actor}" for no decision. Set environment.low and high.')
        self.world.start(clock, stage, Streams(self.settings.seed))
        while events := clock.advance(stage, math.inf):
            watchdog.note(events, 0)
        if not found:
            raise Failure(problem)
        return found[0]

    def stage(self, chooser_of: Callable[[str], Chooser], seed: str = "") -> tuple[Clock, Stage]:
        """Return a stage on which nobody learns."""
        clock, actions = Clock(), self.world.actions
        return clock, Stage(clock, lambda stage, name: Adviser(stage, name, chooser_of(name), actions, seed), Account())
