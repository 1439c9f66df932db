"""Recording a game."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from attrs import define, field

from learners.errors import BadInput, inside, under
from sim.environments.kinds import build_environment
from sim.playing.player import Player, Terminal
from sim.runs.launch import execute
from sim.runs.run import Run
from sim.scenario.library import Library
from sim.scenario.scenario import Scenario

HUMAN = "human"
UNTIL_QUIT = 1_000_000
_KEPT_KEYS = ("environment", "gamma", "max_steps", "seed")


@define
class _Seated(Library):
    """Finds the player under the kind "human", so that the log names no code."""

    player: Player = field(init=False)

    def find(self, role: str, kind: object, built_in: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
        return (lambda space: self.player) if kind == HUMAN else super().find(role, kind, built_in)


def play(scenario: Scenario, out: Path, terminal: Terminal, episodes: int | None = None) -> Run:
    """Let a person act in a scenario's environment, in place of its learners and behaviours."""
    library = _Seated(scenario.library.base)
    with inside(scenario.name):
        keys = scenario.environment
        with under("environment"):
            environment = build_environment(keys, library)
        if environment.model is None:
            raise BadInput("this environment has no table of states to show. Play a grid or a table.")
    library.player = player = Player(environment.space, terminal)
    game = Scenario(
        {key: scenario.keys[key] for key in _KEPT_KEYS if key in scenario.keys},
        episodes=episodes or scenario.settings.episodes or UNTIL_QUIT,
        behaviours={HUMAN: {"kind": HUMAN}},
        # The player sees each reward before the next move.
        stretch=1,
        library=library,
        name=scenario.name,
    )
    return execute(game, out, observers=[player], jobs=1)
