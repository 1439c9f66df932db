"""Running a scenario, or replaying a source, from its keys to its sealed log."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import fields_dict

from learners.errors import BadInput, Failure, inside
from learners.keys import Count, Keys, conform
from sim.engine.observers import named_observers
from sim.engine.relay import HOOKS
from sim.journal.digest import run_digest
from sim.journal.log import Log
from sim.journal.reader import Unstarted, is_run, open_log
from sim.journal.records import LogMode, Seal
from sim.journal.writer import WritableLog, require_unused, writing
from sim.runs.header import header_for
from sim.runs.run import Run
from sim.scenario.misplaced import placing_keys
from sim.scenario.overrides import with_changes
from sim.scenario.scenario import Scenario
from sim.sources.options import SourceOptions
from sim.sources.scenario_source import source_of
from sim.trials.plan import Plan
from sim.trials.resuming import require_continuation
from sim.workers.sharing import Progress, connect, run_here, run_on_cluster

Folder = str | PathLike[str]


class TrialWarning(UserWarning):
    """Some trials of a run diverged or failed."""


def run(
    scenario: Scenario | Keys | str | PathLike[str],
    out: Folder | None = None,
    *,
    log: LogMode | None = None,
    observers: Sequence[object] = (),
    jobs: int | None = None,
    cluster: str | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Run a scenario: a file, a bundled one's name, a dict of keys or a Scenario.

    With no `out` nothing is written, and only episodes and final values are kept, unless `log` asks for more.
    Trials that diverge or fail are listed in `Run.problems` and warned of. If every one fails, that is an error.
    """
    finished = execute(Scenario.of(scenario), out, log, observers, jobs, cluster, resume, progress)
    if all(stream.status == "failed" for stream in finished.streams):
        raise Failure(finished.problems[0])
    if problems := finished.problems:
        more = f" See Run.problems for {len(problems) - 1:,} more." if len(problems) > 1 else ""
        warnings.warn(problems[0] + more, TrialWarning, stacklevel=2)
    return finished


def replay(source: Any, learner: Any = "q-learning", *, out: Folder | None = None, **options: Any) -> Run:
    """Replay logged steps into learners: from files, a data frame, a run, or what `load` returned.

    `learner` is a kind, a table of keys, or a list of either. The other keywords are `gamma`, `passes`, the source
    options, keys for every learner such as `alpha`, and those of `run`.
    """
    how = {key: options.pop(key) for key in list(options) if key in ("log", "observers", "jobs", "resume", "progress")}
    whole = {key: options.pop(key) for key in list(options) if key in ("gamma", "passes", "stretch")}
    reading = {key: options.pop(key) for key in list(options) if key in fields_dict(SourceOptions)}
    learners = learner if isinstance(learner, list | tuple) else [learner]
    keys = {key.removesuffix("_"): value for key, value in options.items()}
    return run(replay_scenario(source, learners, keys, reading, **whole), out, **how)


def replay_scenario(source: Any, learners: Iterable[Any], keys: Keys, reading: Keys, **whole: Any) -> Scenario:
    """Return the scenario that a replay is short for. Each learner is named after its kind."""
    tables: dict[str, Keys] = {}
    for learner in learners:
        table = dict(learner) if isinstance(learner, dict) else {"kind": learner}
        kind = table.get("kind")
        name = table.pop("name", None) or str(getattr(kind, "__name__", kind)).rpartition(":")[2]
        tables[name if name not in tables else f"{name}-{len(tables) + 1}"] = table
    for_one = {key: value for key, value in keys.items() if key.partition(".")[0] in tables}
    for_all = {key: value for key, value in keys.items() if key not in for_one}
    tables = with_changes(
        {name: with_changes(with_changes({}, for_all), table) for name, table in tables.items()}, for_one
    )
    if isinstance(source, Run):
        source = source.out or source.log
    return Scenario(source={"path": source, **reading}, learners=tables, name="replay", **whole)


def execute(
    scenario: Scenario,
    out: Folder | None,
    log: LogMode | None = None,
    observers: Sequence[object] = (),
    jobs: int | None = None,
    cluster: str | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Run:
    """As `run`, but leaving it to the caller to speak of trials that diverged or failed."""
    folder = None if out is None else Path(out)
    mode, scenario = _mode(folder, log, resume), copy(scenario)
    scenario.library = scenario.library.afresh()
    jobs = None if jobs is None else conform("jobs", jobs, Count)
    with _inside(scenario):
        named = named_observers(scenario)
    observers = [*observers, *named]
    for observer in observers:
        if not any(hasattr(observer, hook) for hook in (*HOOKS, "process")):
            raise BadInput(f"the observer {observer!r} would hear nothing. Give it one of {', '.join(HOOKS)}.")
    with _inside(scenario):
        source = source_of(scenario)
        if source is not None and scenario.gamma is None and "gamma" not in scenario.sweep:
            scenario = scenario.changed({"gamma": source.gamma})
        plan = Plan(scenario, source, mode != "summary", observers)
        with placing_keys():
            plan.check()
    header, inputs = header_for(plan, mode, folder is not None)
    with ExitStack() as stack:
        for observer in named:
            stack.callback(getattr(observer, "close", lambda: None))
        remote = None if cluster is None else connect(plan, cluster, jobs)
        if remote is not None:
            stack.enter_context(closing(remote.client))
        book = Log(header) if folder is None else stack.enter_context(writing(folder, header, resume))
        if isinstance(book, WritableLog):
            if not book.is_new:
                require_continuation(book.header, header)
            if book.seal is not None and not book.is_cut and book.header.scenario == header.scenario:
                return Run(book, scenario)
            book.discard_leftovers()
        book.append(header, inputs)
        if remote is None:
            run_here(plan, book, jobs, progress)
        else:
            run_on_cluster(plan, book, remote, progress)
        streams = book.streams.values()
        book.append(Seal(run_digest(header, streams), sum(stream.steps for stream in streams)))
    return Run(book, scenario)


def _inside(scenario: Scenario) -> AbstractContextManager[None]:
    return nullcontext() if scenario.name in ("scenario", "replay") else inside(scenario.name)


def _mode(folder: Path | None, log: LogMode | None, resume: bool) -> LogMode:
    """Settle the log's mode, and refuse a folder that cannot be used before any work is done."""
    if folder is None and resume:
        raise BadInput("--resume needs the run to carry on. Give its folder with --out.")
    if folder is not None and not (resume and is_run(folder)):
        require_unused(folder)
    if log is not None:
        return conform("log", log, LogMode)
    if folder is None:
        return "summary"
    try:
        return open_log(folder).header.log if is_run(folder) else "parquet"
    except Unstarted:
        return "parquet"
