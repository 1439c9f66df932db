"""The learners and behaviours of a run as a figure tells them apart."""

from collections.abc import Iterator, Sequence
from typing import Any

from attrs import frozen

from sim.journal.log import Columns
from sim.journal.records import StreamState, Table
from sim.reporting.chart import PALETTE, short
from sim.runs.results import Result, bears_on
from sim.runs.run import Run

MOST_ROWS = 4_000_000
"""How many logged steps or updates one figure reads, so that a report's time does not grow with them."""
_SYMBOLS = {"alpha": "α", "lambda": "λ", "epsilon": "ε", "gamma": "γ"}


@frozen(eq=False)
class Series:
    """One learner or behaviour at one point of the sweep."""

    run: Run
    result: Result
    swept: dict[str, Any]
    """Only the keys that bear on it."""
    stopped: list[StreamState]
    """Its trials that diverged, failed or were cut short."""
    colour: str = PALETTE[0]
    """The same in every figure of a report."""

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def streams(self) -> list[StreamState]:
        return self.result.streams

    @property
    def first(self) -> StreamState:
        return (self.streams or self.stopped)[0]

    @property
    def acts(self) -> bool:
        return self.first.actor == self.name

    @property
    def learns(self) -> bool:
        return self.name in self.first.learners

    @property
    def per_action(self) -> bool:
        return self.learns and self.first.learners[self.name].per_action

    @property
    def keys(self) -> dict[str, Any]:
        return dict(self.run.scenario.at(self.result.point).settings.learners[self.name])

    @property
    def losses(self) -> str:
        """Say how many trials are missing from its means, and why."""
        counts = {"diverged": self.result.diverged, "failed": self.result.failed}
        counts["unfinished"] = len(self.stopped) - sum(counts.values())
        total = len(self.streams) + len(self.stopped)
        return ", ".join(f"{count:,} of {total:,} {why}" for why, count in counts.items() if count)

    @property
    def label(self) -> str:
        named = ", ".join(filter(None, (short(self.name), setting(self.swept))))
        return f"{named} ({self.losses})" if self.stopped else named

    def blocks(self, stream: StreamState, table: Table, stop: int | None = None) -> Iterator[Columns]:
        owner = stream.actor if table in ("steps", "episodes") else self.name
        return self.run.log.blocks(stream.trial, owner, table, stop=stop)


def series_of(run: Run) -> list[Series]:
    """Return each series once: a key that is swept for one learner only repeats the others' trials."""
    trials: dict[tuple[int, str], list[StreamState]] = {}
    for stream in run.streams:
        for name in dict.fromkeys((stream.actor, *stream.learners)):
            trials.setdefault((stream.point, name), []).append(stream)
    found: dict[str, Series] = {}
    for result in run.results:
        every, done = trials[result.point, result.name], {stream.trial for stream in result.streams}
        swept = {key: value for key, value in result.swept.items() if bears_on(key, result.name, every[0].actor)}
        stopped = [stream for stream in every if stream.trial not in done]
        found.setdefault(repr((result.name, swept)), Series(run, result, swept, stopped))
    order = [*run.scenario.settings.learners, *run.scenario.settings.behaviours]
    return sorted(found.values(), key=lambda series: order.index(series.name) if series.name in order else len(order))


def symbol(key: str) -> str:
    """Return a dotted key as a figure names it."""
    last = key.rpartition(".")[2]
    return _SYMBOLS.get(last, short(last))


def setting(swept: dict[str, Any]) -> str:
    symbols = [symbol(key) for key in swept]
    names = symbols if len(set(symbols)) == len(symbols) else [short(key) for key in swept]
    return ", ".join(f"{name} = {choice(value)}" for name, value in zip(names, swept.values(), strict=True))


def choice(value: object) -> str:
    """Return a swept value in few letters; a table, by its values alone."""
    return short(" ".join(map(str, value.values())) if isinstance(value, dict) else value, 28)


def over_seeds(series: Sequence[Series], spread: str = "bands") -> str:
    """Say what a figure's means are over."""
    most = max(len(each.streams) + len(each.stopped) for each in series)
    noun = "seed" if series[0].first.label is None else "participant"
    if most == 1:
        return f"One {noun}." * (series[0].run.scenario.settings.source is None)
    finished = " that finished" if any(each.stopped for each in series) else ""
    means = f"Means over the {noun}s{finished}, of {most:,}" if finished else f"Means over {most:,} {noun}s"
    return f"{means}; {spread} are 95% intervals." if spread else f"{means}, where they updated the value."
