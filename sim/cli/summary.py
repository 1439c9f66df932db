"""What `run` and `replay` print when they end."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from attrs import asdict, evolve

from learners.recommendation import greedy_table
from sim.cli.output import table
from sim.cli.replay_summary import replay_parts
from sim.environments.grid_drawing import draw, greedy_path
from sim.journal.records import RECENT
from sim.runs.differences import TRAINING_RETURN
from sim.runs.findings import findings
from sim.runs.results import Result, bears_on
from sim.runs.run import Run

_SHOWN_ROWS = 60
_SHOWN_DIFFERENCES = 24
_ENDS_OF_INTERVAL = ("_low", "_high")
_SHOWN_PATHS = 4
_LARGEST_DRAWN = 2_500


def as_document(run: Run) -> dict[str, Any]:
    results = [
        asdict(result, filter=lambda field, _: field.name not in ("streams", "model")) | {"trials": len(result.streams)}
        for result in run.results
    ]
    found = [asdict(finding) for finding in findings(run)]
    return {
        "out": run.out,
        "digest": run.digest,
        "steps": run.step_count,
        "results": results,
        "differences": [asdict(difference) for difference in run.differences],
        "findings": found,
        "problems": run.problems,
    }


def as_text(run: Run) -> str:
    folder = shlex.quote(str(run.out))
    episodes = sum(stream.episodes for stream in run.streams)
    counts = {"trial": run.log.header.trials, "episode": episodes, "step": run.step_count}
    size = ", ".join(_counted(count, noun) for noun, count in counts.items())
    if (passes := run.scenario.settings.passes) > 1:
        size += f" in all {passes:,} passes"
    is_replay = run.scenario.settings.source is not None
    parts = [
        "\n".join(filter(None, (run.scenario.title, f"{run.scenario.name}: {size}"))),
        *(replay_parts(run) if is_replay else [_results(run), *_differences(run)]),
        *_paths(run),
        f"Log     {run.out}\nDigest  {run.digest}\nCheck   tdlab audit {folder}\nLook    tdlab report {folder}",
    ]
    return "\n\n".join(parts)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _distinct(run: Run) -> list[Result]:
    """Return each result once, with only the swept keys that bear on it."""
    actors = {(stream.point, name): stream.actor for stream in run.streams for name in (stream.actor, *stream.learners)}
    found: dict[tuple[str, str], Result] = {}
    for result in run.results:
        actor = actors[result.point, result.name]
        swept = {key: value for key, value in result.swept.items() if bears_on(key, result.name, actor)}
        found.setdefault((result.name, repr(swept)), evolve(result, swept=swept))
    return list(found.values())


def _results(run: Run) -> str:
    results = _distinct(run)
    shown = results[:_SHOWN_ROWS]
    recent = min(RECENT, max(stream.episodes for stream in run.streams))
    columns: dict[str, list[Any]] = {"": [result.name for result in shown]}
    columns |= {key: [str(result.swept.get(key, "")) for result in shown] for key in run.scenario.sweep}
    columns[f"return (last {_counted(recent, 'episode')})"] = [result.recent_return for result in shown]
    for key in dict.fromkeys(key for result in shown for key in result.measures):
        if not key.endswith(_ENDS_OF_INTERVAL):
            columns[_words(key)] = [_measure(result, key) for result in shown]
    columns["RMS error"] = [result.error for result in shown]
    columns["greedy value"] = [result.greedy_value for result in shown]
    columns["diverged"] = [result.diverged or None for result in shown]
    columns["failed"] = [result.failed or None for result in shown]
    lines = [table(list(columns), zip(*columns.values(), strict=True), drops_empty=True)]
    if len(results) > len(shown):
        lines.append(f"... and {len(results) - len(shown):,} more rows, which --json and the report give.")
    return "\n".join([*lines, "", *_legend(run, results)]).rstrip()


def _measure(result: Result, key: str) -> object:
    """A single trial's paired gain comes with the ends of its interval, as two more measures."""
    mean, low, high = (result.measures.get(key + end) for end in ("", *_ENDS_OF_INTERVAL))
    return f"{mean.value:.4g} (95%: {low.value:.4g} to {high.value:.4g})" if mean and low and high else mean


def _legend(run: Run, results: list[Result]) -> Iterator[str]:
    if any(len(result.streams) > 1 for result in results):
        yield "± gives the 95% interval over seeds."
    if any(result.diverged or result.failed for result in results):
        yield "Means are over the trials that finished; the rest are counted beside them."
    against = {"optimal": "the optimal values", "policy": "the true values of the policy predicted"}
    if kinds := dict.fromkeys(against[result.error_against] for result in results if result.error_against):
        yield f"RMS error is against {', or '.join(kinds)}, with no time limit."
    if limits := {result.time_limit for result in results if result.greedy_value}:
        limit = f"the limit of {limits.pop():,} steps" if len(limits) == 1 else "the time limit"
        yield "Greedy value is the greedy policy's exact value from the start, with no exploring."
        yield f"It counts {limit}, so one seed whose policy loops can outweigh the rest."
    if any(stream.gamma < 1 for stream in run.streams):
        yield "Returns are undiscounted, and values discounted."


def _paths(run: Run) -> Iterator[str]:
    drawn = [result for result in _distinct(run) if result.model is not None and result.model.space.picture]
    for result in drawn if len(drawn) <= _SHOWN_PATHS else ():
        model, name = result.model, result.name
        streams = [stream for stream in result.streams if name in stream.learners and stream.learners[name].per_action]
        if model is None or not streams or model.space.states > _LARGEST_DRAWN:
            continue
        paths = Counter(greedy_path(model, greedy_table(run.final(stream, name), model.space)) for stream in streams)
        loops = sum(count for path, count in paths.items() if path.loops)
        path = max(paths, key=lambda path: (not path.loops, paths[path]))
        name += "".join(f", {key} = {value}" for key, value in result.swept.items())
        if path.loops:
            yield f"{name}: the greedy path never reaches an end, in any of {_counted(len(streams), 'seed')}"
            continue
        seeds = f"in {paths[path]} of {_counted(len(streams), 'seed')}; {loops} loop{'s' if loops == 1 else ''}"
        heading = f"{name}: the most common greedy path, {_counted(len(path.actions), 'step')}, {seeds}"
        yield f"{heading}\n{draw(model.space, path)}"


def _differences(run: Run) -> Iterator[str]:
    if 0 < len(run.differences) <= _SHOWN_DIFFERENCES:
        rows = (
            (f"{d.name} − {d.baseline}", *map(str, run.scenario.swept(d.point).values()), _words(d.measure), d.mean)
            for d in run.differences
        )
        yield table(["Paired by seed", *run.scenario.sweep, "", "difference"], rows)
    elif run.differences:
        yield f"--json and the report give {len(run.differences):,} differences, paired by seed."


def _words(measure: str) -> str:
    return "return" if measure == TRAINING_RETURN else measure.replace("_", " ")
