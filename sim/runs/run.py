"""A run, finished or not, to look at."""

from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from learners.arrays import Floats
from learners.errors import BadInput
from learners.recommendation import greedy_table
from learners.space import Space
from sim.journal.log import Log
from sim.journal.reader import FolderLog, open_log
from sim.journal.records import StreamState
from sim.runs.header import scenario_of
from sim.runs.selection import Selection
from sim.scenario.scenario import Scenario

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from sim.runs.differences import Difference
    from sim.runs.results import Result


class Run:
    """Tables are Polars data frames in the user's labels, read when asked for. `table` takes filters."""

    def __init__(self, log: Log, scenario: Scenario) -> None:
        self.log, self.scenario = log, scenario
        self.out: Path | None = log.folder if isinstance(log, FolderLog) else None

    @property
    def digest(self) -> str | None:
        """Equal runs have equal digests. An incomplete run has none."""
        return None if self.log.seal is None else self.log.seal.digest

    @cached_property
    def streams(self) -> list[StreamState]:
        """How each actor fared in each trial."""
        return self.log.ordered()

    @property
    def step_count(self) -> int:
        return sum(stream.steps for stream in self.streams)

    @cached_property
    def problems(self) -> list[str]:
        """One message for each trial that failed and each learner that diverged."""
        found = []
        for stream in self.streams:
            troubles = {name: state.message for name, state in stream.learners.items() if state.status == "diverged"}
            for name, message in (
                troubles | ({stream.actor: stream.message} if stream.status == "failed" else {})
            ).items():
                swept = "".join(f", {key} = {value}" for key, value in self.scenario.swept(stream.point).items())
                found.append(f"{name}, {_trial_name(stream)}{swept}: {message}")
        return found

    @property
    def notes(self) -> list[str]:
        """What to know beside the results: of the source, of each learner's first trial, and of γ."""
        first = {name: stream for stream in reversed(self.streams) for name in stream.learners}
        notes = list(self.log.header.notes)
        for name, stream in first.items():
            whose = name if self.streams[0].seed == self.streams[-1].seed else f"{name}, {_trial_name(stream)}"
            notes += [f"{whose}: {note}" for note in (*stream.learners[name].notes, *self._untried(stream, name))]
        kinds = {keys.get("kind") for keys in self.scenario.settings.learners.values()} - {"differential-q"}
        if kinds and self.streams and all(stream.gamma == 1 for stream in self.streams) and not self._has_terminated():
            notes.append("gamma is 1 and no episode terminates, so values may grow without limit. Lower gamma.")
        return notes

    def _untried(self, stream: StreamState, name: str) -> list[str]:
        """A watcher cannot try an action for itself, so an initial value may stand as the best for ever."""
        state, space = stream.learners[name], self.space(stream)
        if name == stream.actor or state.status != "done" or not state.per_action or space.dimension:
            return []
        visits = self.final(stream, name, "visits")
        is_best = greedy_table(self.final(stream, name), space) > 0
        count = int((visits.any(axis=1) & (is_best & (visits == 0)).any(axis=1)).sum())
        mend = "Let the actor explore, or set `initial` below any true value."
        return [f"In {count:,} states it prefers an action that it never saw taken there. {mend}"] if count else []

    def _has_terminated(self) -> bool:
        blocks = (block for s in self.streams for block in self.log.blocks(s.trial, s.actor, "episodes"))
        return any(block["terminated"].any() for block in blocks)

    def table(self, name: str, **filters: Any) -> "pl.DataFrame":
        """Return steps, updates, episodes, values, policy or measures.

        The filters are `learner`, `state`, and `seed`, `point` and `episode`, each one number or several.
        """
        import polars as pl

        from sim.runs.tables import frames

        return pl.concat(frames(self, name, Selection(**filters)), how="diagonal_relaxed")

    @property
    def steps(self) -> "pl.DataFrame":
        return self.table("steps")

    @property
    def updates(self) -> "pl.DataFrame":
        return self.table("updates")

    @property
    def episodes(self) -> "pl.DataFrame":
        return self.table("episodes")

    @property
    def values(self) -> "pl.DataFrame":
        return self.table("values")

    @property
    def policy(self) -> "pl.DataFrame":
        return self.table("policy")

    @property
    def measures(self) -> "pl.DataFrame":
        return self.table("measures")

    @cached_property
    def results(self) -> "list[Result]":
        """Returns, errors and greedy values with their intervals, for each learner and behaviour at each point."""
        from sim.runs.results import results

        return results(self)

    @cached_property
    def differences(self) -> "list[Difference]":
        """Between learners and behaviours at the same point, paired by seed."""
        from sim.runs.differences import differences

        return list(differences(self.results))

    def only(
        self, learner: str | None = None, seed: int | None = None, point: int | None = None
    ) -> tuple[StreamState, str]:
        """Return the one trial and learner that these select, or say what else must be chosen."""
        found = list(Selection(learner=learner, seed=seed, point=point).of(self, "values"))
        if not found:
            raise BadInput("this run has no such learner: a behaviour learns nothing. Choose a learner.")
        _require_one("learner", [name for _, name in found])
        _require_one("point", [stream.point for stream, _ in found])
        _require_one("seed", [stream.seed for stream, _ in found])
        return found[0]

    def array(self, learner: str | None = None, seed: int | None = None, point: int | None = None) -> Floats:
        """Return one learner's final values by state and action, or by state; for vector states, its weights."""
        stream, name = self.only(learner, seed, point)
        table = self.final(stream, name)
        return table if stream.learners[name].per_action else table[:, 0]

    def final(self, stream: StreamState, learner: str, column: str = "value") -> Floats:
        """Return a learner's final `value` or `visits` in one trial, a row for each state."""
        columns = self.log.whole(stream.trial, learner, "values")
        if not columns:
            raise BadInput(f"seed {stream.seed} of this run was not finished, so it has no values. Use --resume.")
        return columns[column].reshape(-1, int(columns["action"][-1]) + 1)

    def counts(self, stream: StreamState, learner: str) -> Floats:
        """Return how much data lies behind each value. Going through a log again adds none."""
        return self.final(stream, learner, "visits") // self.scenario.at(stream.point).settings.passes

    def space(self, stream: StreamState | None = None) -> Space:
        return self.log.space(stream or self.streams[0])

    def figures(self) -> "dict[str, Figure]":
        """Return the report's figures by name, newly drawn."""
        from sim.reporting.run_charts import run_charts

        return {chart.name: chart.figure for chart in run_charts(self)[0]}

    def _repr_html_(self) -> str:
        from sim.reporting.page import embedded

        return embedded(self)

    def __repr__(self) -> str:
        where = "in memory" if self.out is None else f"in {self.out}"
        return f"<Run of {self.scenario.name}: {self.log.header.trials:,} trials, {self.step_count:,} steps, {where}>"


def _trial_name(stream: StreamState) -> str:
    return stream.label or f"seed {stream.seed}"


def _require_one(option: str, given: Iterable[object]) -> None:
    if len(choices := list(dict.fromkeys(given))) > 1:
        listed = ", ".join(map(str, choices[:8])) + (", ..." if len(choices) > 8 else "")
        raise BadInput(f"this run has the {option}s {listed}. Choose one with --{option}, or in Python {option}=.")


def open_run(folder: str | PathLike[str], *, trust_code: bool = False, objects: Iterable[object] = ()) -> Run:
    """Open a run's folder. Code that it names stays unloaded without `trust_code`.

    `objects` are the classes or models that were given in Python, which a log can only name.
    """
    log = open_log(Path(folder))
    return Run(log, scenario_of(log, trust_code, objects))
