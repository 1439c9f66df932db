"""A person as a policy."""

import math
from string import ascii_lowercase
from typing import Protocol

from learners.events import EpisodeEnd, StepEvent
from learners.policies import Policy
from learners.space import Space
from learners.step import UNDRAWN, Situation, allows
from learners.values import Values
from sim.engine.rig import Quit
from sim.environments.grid_drawing import ARROWS, drawn

QUIT, ENTER = "q", "\n"
_GRID_KEYS = (
    ("w", "\x1b[A", "\x1bOA"),
    ("d", "\x1b[C", "\x1bOC"),
    ("s", "\x1b[B", "\x1bOB"),
    ("a", "\x1b[D", "\x1bOD"),
)
_SINGLE_KEYS = "123456789" + ascii_lowercase.replace(QUIT, "")


class Terminal(Protocol):
    def key(self) -> str:
        """Wait for a key. Raises Quit if the player has left."""

    def show(self, screen: str) -> None: ...


def bindings(space: Space) -> dict[str, int]:
    """Return the action that each key takes. Where there are too many for single keys, a number and Enter do."""
    if space.picture:
        return {key: action for action, keys in enumerate(_GRID_KEYS) for key in keys}
    labels = [label.lower() for label in space.actions]
    if len(set(labels)) == len(labels) and set(labels) <= set("0" + _SINGLE_KEYS):
        return {label: action for action, label in enumerate(labels)}
    if len(labels) <= len(_SINGLE_KEYS):
        return {key: action for action, key in enumerate(_SINGLE_KEYS[: len(labels)])}
    names = labels if all(label.isascii() and label.isdigit() for label in labels) else range(1, len(labels) + 1)
    return {f"{name}{ENTER}": action for action, name in enumerate(names)}


class Player(Policy):
    """Also an observer of its own steps, which is how it knows what to show."""

    is_person = True

    def __init__(self, space: Space, terminal: Terminal) -> None:
        super().__init__(space)
        self._space, self._terminal, self._keys = space, terminal, bindings(space)
        self._steps, self._return, self._news = 0, 0.0, ""
        self._has_moved = False

    def on_step(self, step: StepEvent) -> None:
        self._steps, self._return, self._has_moved = self._steps + 1, self._return + step.reward, False
        move = ARROWS[int(step.action)] if self._space.picture else step.action
        self._news = f"{move}: reward {step.reward:g}."

    def on_episode_end(self, end: EpisodeEnd) -> None:
        how = "ended" if end.terminated else "reached its time limit"
        self._news += f" Episode {end.episode + 1} {how} at step {end.steps:,}, with return {end.total_reward:g}."
        self._steps, self._return = 0, 0.0

    def choose(self, values: Values, situation: Situation, draw: float) -> tuple[int, float]:
        """Nobody knows with what probability a person chose."""
        # At a time limit the engine asks what would have come next. A move that is never made is not asked for.
        if self._has_moved:
            return UNDRAWN, math.nan
        offered = {key: action for key, action in self._keys.items() if allows(situation.legal, action)}
        self._terminal.show(self._screen(situation, offered))
        typed = ""
        while typed not in offered:
            key = self._terminal.key().replace("\r", ENTER)
            key = key.lower() if len(key) == 1 else key
            if key == QUIT:
                raise Quit
            is_number = key.isdigit() or key == ENTER
            typed = typed + key if is_number and typed.isdigit() and ENTER in next(iter(offered)) else key
        self._has_moved = True
        return offered[typed], math.nan

    def _screen(self, situation: Situation, offered: dict[str, int]) -> str:
        space = self._space
        heading = f"Episode {situation.episode + 1}   step {self._steps + 1}   return {self._return:g}"
        if space.picture:
            place, keys = drawn(space, {situation.state: "@"}), "You are @. Move with the arrows, or w a s d."
        else:
            place = f"State: {space.label(situation.state)}"
            keys = "  ".join(f"[{key.strip()}] {space.actions[action]}" for key, action in offered.items())
            keys += "\nType a number, then Enter." if ENTER in next(iter(offered)) else ""
        return f"{heading}\n\n{place}\n\n{self._news}\n{keys}\n{QUIT} quits, and keeps what you played."
