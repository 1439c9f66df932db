"""The report of a run or a replay."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from learners.errors import BadInput
from sim.journal.records import RECENT
from sim.reporting.chart import short
from sim.reporting.document import SAVE_SETTINGS, Document, Listing
from sim.reporting.run_charts import run_charts
from sim.reporting.series import setting
from sim.runs.differences import TRAINING_RETURN
from sim.runs.findings import findings
from sim.runs.run import Run
from sim.scenario.bundle import bundled
from sim.scenario.scenario import Scenario

_SHOWN_PROBLEMS = 3
_LONGEST_PROBLEM = 2_000


def run_document(run: Run) -> Document:
    header, (charts, omissions) = run.log.header, run_charts(run)
    counts = {"trial": header.trials, "episode": sum(s.episodes for s in run.streams), "step": run.step_count}
    is_replay = run.scenario.settings.source is not None
    return Document(
        name=header.name,
        headline=header.title or _subject(run),
        size=", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count),
        warnings=list(_warnings(run)),
        lead=" ".join(omissions),
        notes=list(_notes(run)),
        charts=charts,
        listings=[_findings(run) if is_replay else _results(run), _differences(run)],
        settings=header.scenario,
        facts={
            "Digest": run.digest or "none, since the run is incomplete",
            **{f"SHA-256 of {name}": sha256 for name, sha256 in list(header.sources.items())[:20]},
            "Versions": ", ".join(f"{name} {version}" for name, version in header.versions.items()),
            "Platform": header.platform,
        },
        commands=list(_commands(run)),
    )


def _subject(run: Run) -> str:
    settings = run.scenario.settings
    names = short(", ".join([*settings.learners, *settings.behaviours]), 80)
    if settings.source is not None:
        return f"{names}, learning from a log"
    world = run.scenario.environment
    return f"{names} on {world.get('id') or world.get('model') or world.get('kind')}"


def _warnings(run: Run) -> Iterator[str]:
    if run.digest is None:
        yield "This run is incomplete. Means are over the trials that finished; --resume carries it on."
    if problems := run.problems:
        yield f"Diverged or failed: {len(problems):,}. Means leave these out, and each figure and table counts them."
        yield from (problem[:_LONGEST_PROBLEM] for problem in problems[:_SHOWN_PROBLEMS])


def _notes(run: Run) -> Iterator[str]:
    if (code := run.log.header.code) and not run.scenario.library.trusts_code:
        yield (
            f"This run names the code {', '.join(code)}, which the report did not run. Anything that needs it (true "
            "values, or values over a plane of states) is left out. Read it, and add --trust-code."
        )
    yield from run.notes if run.streams else ()


def _words(measure: str) -> str:
    return "return while training" if measure == TRAINING_RETURN else measure.replace("_", " ")


def _results(run: Run) -> Listing:
    results = run.results
    columns: dict[str, Sequence[object]] = {"": [result.name for result in results]}
    columns |= {key: [str(result.swept[key]) for result in results] for key in run.scenario.sweep}
    columns["finished"] = [len(result.streams) for result in results]
    columns["diverged"] = [result.diverged or None for result in results]
    columns["failed"] = [result.failed or None for result in results]
    columns[_words(TRAINING_RETURN)] = returns = [result.recent_return for result in results]
    for key in dict.fromkeys(key for result in results for key in result.measures):
        columns[_words(key)] = [result.measures.get(key) for result in results]
    columns["final RMS error"] = [result.error for result in results]
    columns["greedy value"] = greedy = [result.greedy_value for result in results]
    return Listing.of(
        "Results",
        columns,
        "± gives the 95% interval over the seeds that finished." * (run.scenario.settings.seeds > 1),
        f"The return while training is over each trial's last {RECENT} episodes, or all if fewer." * any(returns),
        "Greedy value is the greedy policy's exact value from the start, counting the time limit." * any(greedy),
    )


def _differences(run: Run) -> Listing:
    found = run.differences
    columns: dict[str, Sequence[object]] = {
        "": [f"{each.name} − {each.baseline}" for each in found],
        "setting": [setting(run.scenario.swept(each.point)) or None for each in found],
        "in": [_words(each.measure) for each in found],
        "difference": [each.mean for each in found],
        "seeds": [each.mean.trials for each in found],
    }
    return Listing.of("Paired differences", columns, "± gives the 95% interval over the seeds that both finished.")


def _findings(run: Run) -> Listing:
    found = findings(run)
    columns: dict[str, Sequence[object]] = {
        "": [each.name for each in found],
        "settings": [each.settings for each in found],
        "diverged": [result.diverged or None for result in run.results],
        "failed": [result.failed or None for result in run.results],
        "start value": [each.start_value for each in found],
        "best first action": [each.start_action for each in found],
        "states with data": [each.states for each in found],
        "disagrees in": [each.disagreements for each in found],
    }
    remarks = dict.fromkeys(f"{each.name} {each.remark}" for each in found if each.remark)
    caution = "A learned value is no proof that its policy is better: tdlab evaluate says whether the data can tell."
    first = "States are counted in the first trial." * any(len(result.streams) > 1 for result in run.results)
    return Listing.of("Results", columns, *remarks, first, caution)


def _commands(run: Run) -> Iterator[str]:
    header = run.log.header
    log = ["--log", "summary"] * (header.log == "summary")
    if _is_bundled(run):
        yield shlex.join(
            ["tdlab", "run", header.name, *(w for each in header.overrides for w in ("--set", each)), *log]
        )
    else:
        yield SAVE_SETTINGS
        yield shlex.join(["tdlab", "run", "scenario.toml", *log])
    if run.out is not None and run.digest is not None:
        yield "# Or check this folder:"
        flags = ["--rerun"] * (run.scenario.settings.source is None) + ["--trust-code"] * bool(header.code)
        yield shlex.join(["tdlab", "audit", str(run.out), "--expect", run.digest, *flags])


def _is_bundled(run: Run) -> bool:
    """Whether a bundled scenario's name and the recorded overrides give these very settings."""
    header = run.log.header
    with suppress(BadInput, KeyError):
        return Scenario.load(bundled()[header.name], header.overrides).settings == run.scenario.settings
    return False
