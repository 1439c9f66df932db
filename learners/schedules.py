"""Schedules: how a step size, an ε or a temperature changes as learning goes on."""

from typing import Literal

from learners.errors import BadKey, under
from learners.keys import Count, Fraction, Keys, NonNegative, Positive, choose, configure, conform, split_kind
from learners.machine import Fixed, compiled
from learners.step import Situation

Clock = Literal["visits", "episodes", "time"]
Scheduled = float | Literal["1/n", "1/k"] | Keys
_VISITS, _EPISODES = 0, 1


@compiled
class Schedule:
    """A constant, and the base of all that are not."""

    def __init__(self, start: float) -> None:
        self.start = float(start)

    def at(self, visits: int, situation: Situation) -> float:
        """Return the value, given how many earlier visits there were."""
        return self.start


@compiled
class Falling(Schedule):
    def __init__(self, start: float, end: float, by: Clock) -> None:
        if end > start:
            raise BadKey("end", f"{end} is above the start, {start}. Lower it.")
        self.start, self.end, self.by = float(start), float(end), Fixed(("visits", "episodes", "time").index(by))

    def elapsed(self, visits: int, situation: Situation) -> float:
        if self.by == _VISITS:
            return float(visits)
        return float(situation.episode) if self.by == _EPISODES else situation.time


@compiled
class Harmonic(Falling):
    """start·(c / (c + t))^power. A power above ½, up to 1, meets the conditions of Robbins and Monro (1951)."""

    def __init__(
        self, start: Positive = 1, scale: Positive = 1, power: Positive = 1, end: NonNegative = 0, by: Clock = "visits"
    ) -> None:
        super().__init__(start, end, by)
        self.scale, self.power, self.is_exact = float(scale), float(power), power == 1

    def at(self, visits: int, situation: Situation) -> float:
        share = self.scale / (self.scale + self.elapsed(visits, situation))
        return max(self.end, self.start * (share if self.power == 1.0 else share**self.power))


@compiled
class Linear(Falling):
    """A straight line from `start` to `end`, which it reaches after `over` ticks of the clock."""

    def __init__(self, start: Positive, over: Count, end: NonNegative = 0, by: Clock = "episodes") -> None:
        super().__init__(start, end, by)
        self.over = float(over)

    def at(self, visits: int, situation: Situation) -> float:
        return max(self.end, self.start + (self.end - self.start) * (self.elapsed(visits, situation) / self.over))


@compiled
class Exponential(Falling):
    """start·rate^t, down to `end`."""

    is_exact = False

    def __init__(self, start: Positive, rate: Fraction, end: NonNegative = 0, by: Clock = "episodes") -> None:
        super().__init__(start, end, by)
        self.rate = float(rate)

    def at(self, visits: int, situation: Situation) -> float:
        return max(self.end, self.start * self.rate ** self.elapsed(visits, situation))


SCHEDULES: dict[str, type[Schedule]] = {"harmonic": Harmonic, "linear": Linear, "exponential": Exponential}


def schedule(key: str, setting: Scheduled, limits: object = NonNegative) -> Schedule:
    """Return the schedule that a key describes, whose values must all be within `limits`."""
    setting = conform(key, setting, Scheduled)
    if isinstance(setting, float):
        made = Schedule(setting)
    elif isinstance(setting, str):
        made = Harmonic(by="visits" if setting == "1/n" else "episodes")
    else:
        with under(key):
            kind, keys = split_kind(setting)
            made = configure(choose(SCHEDULES, kind), keys)
    conform(key, made.start, limits)
    return made
