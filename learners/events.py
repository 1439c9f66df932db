"""The events that a plain Python observer receives, in the user's own labels.

An observer is any object with some of `on_episode_start`, `on_step`, `on_episode_end` and `on_update`. Steps run in
stretches, so by the time that it hears of an event the run has moved on: it should rely on the event alone.
"""

from attrs import frozen

Label = int | str
StateLabel = Label | tuple[float, ...]


@frozen
class Event:
    actor: str
    seed: int
    episode: int


@frozen
class EpisodeStart(Event):
    time: float
    state: StateLabel


@frozen
class StepEvent(Event):
    step: int
    time: float
    duration: float
    state: StateLabel
    action: Label
    reward: float
    discount: float
    next_state: StateLabel | None
    next_action: Label | None
    terminated: bool
    truncated: bool
    probability: float | None
    legal: tuple[Label, ...]
    next_legal: tuple[Label, ...]


@frozen
class EpisodeEnd(Event):
    time: float
    steps: int
    total_reward: float
    terminated: bool


@frozen
class Update(Event):
    learner: str
    update: int
    step: int
    state: StateLabel
    action: Label
    before: float
    target: float
    error: float
    alpha: float
    after: float
