"""Where two runs part: in their settings, in their rows, and in what they learned."""

from collections.abc import Iterator
from itertools import groupby
from os import PathLike
from typing import Any

from attrs import frozen

from sim.auditing.alignment import Gap, Pair, Parting, PolicyGap
from sim.journal.digest import IMMATERIAL
from sim.journal.records import StreamState
from sim.runs.run import Run, open_run
from sim.scenario.overrides import flattened

SHOWN = 10


@frozen(kw_only=True)
class Setting:
    key: str
    first: Any
    second: Any
    """None where it is not set."""
    matters: bool
    """Whether it can change a result."""


@frozen(kw_only=True)
class Pairing:
    """Whose trials were compared with whose, in words."""

    first: str
    second: str
    trials: int


@frozen(kw_only=True)
class Difference:
    same: bool
    settings: tuple[Setting, ...]
    trials: int
    """How many could be paired."""
    paired: tuple[Pairing, ...]
    unpaired: tuple[str, ...]
    has_steps: bool
    """Whether both runs kept their steps and updates, so that those were compared."""
    first_step: Parting | None
    """Where either run kept only a summary, the first episode that differs."""
    first_update: Parting | None
    values: tuple[Gap, ...]
    """The largest differences in final values."""
    policies: tuple[PolicyGap, ...]
    """The states whose greedy actions differ, those where most is at stake first."""
    policy_count: int


def diff(first: Run | str | PathLike[str], second: Run | str | PathLike[str]) -> Difference:
    """Compare two runs under their labels, trial by trial. No code that they name is run."""
    one, other = (run if isinstance(run, Run) else open_run(run) for run in (first, second))
    pairs, unpaired = _paired(one, other)
    runs = {"first": one, "second": other}
    unpaired += [f"the end of the {which} run, which is incomplete" for which, run in runs.items() if not run.digest]
    step = update = None
    values: list[Gap] = []
    policies: list[PolicyGap] = []
    count = 0
    paired: dict[tuple[Any, ...], list[tuple[StreamState, StreamState]]] = {}
    for streams in pairs:
        pair = Pair(one, other, *streams)
        step = step or pair.first_step()
        learners, alone = _matched(list(streams[0].learners), list(streams[1].learners))
        unpaired += [f'the learner "{name}" of the {which} run' for which, name in alone]
        for who in learners or [(streams[0].actor, streams[1].actor)]:
            paired.setdefault((*who, *(stream.point for stream in streams)), []).append(streams)
        for names in learners:
            update = update or pair.first_update(*names)
            values = sorted([*values, *pair.value_gaps(*names, SHOWN)], key=lambda gap: -gap.size)[:SHOWN]
            differing, gaps = pair.policy_gaps(*names, SHOWN)
            count, policies = count + differing, sorted([*policies, *gaps], key=lambda gap: -gap.stake)[:SHOWN]
    settings = tuple(_settings(one, other))
    return Difference(
        same=not (step or update or values or unpaired or any(setting.matters for setting in settings)),
        settings=settings,
        trials=len(pairs),
        paired=tuple(
            Pairing(
                first=_described(one, who[0], [ours for ours, _ in trials]),
                second=_described(other, who[1], [theirs for _, theirs in trials]),
                trials=len(trials),
            )
            for who, trials in paired.items()
        ),
        unpaired=tuple(dict.fromkeys(unpaired)),
        has_steps=all(run.log.header.log != "summary" for run in runs.values()),
        first_step=step,
        first_update=update,
        values=tuple(values),
        policies=tuple(policies),
        policy_count=count,
    )


def _described(run: Run, name: str, streams: list[StreamState]) -> str:
    """Name a learner or an actor in some trials at one point."""
    first, source = streams[0], run.scenario.settings.source
    words = f'"{name}"'
    if source is not None:
        words += f' replaying "{source["actor"]}"' if "actor" in source else " in a replay"
    elif name != first.actor:
        words += f' watching "{first.actor}"'
    if swept := run.scenario.swept(first.point):
        words += f" at point {first.point} ({', '.join(f'{key} = {value}' for key, value in swept.items())})"
    noun = "seed" if first.label is None else "participant"
    ids = [str(stream.seed if stream.label is None else stream.label) for stream in streams]
    return f"{words}, {noun}{'s' * (len(ids) > 1)} {', '.join(ids if len(ids) <= 3 else [ids[0], '...', ids[-1]])}"


def _settings(one: Run, other: Run) -> Iterator[Setting]:
    first, second = _keys(one), _keys(other)
    for key in sorted(first.keys() | second.keys()):
        if first.get(key) != second.get(key):
            matters = key.partition(".")[0] not in (*IMMATERIAL, "log", "source")
            yield Setting(key=key, first=first.get(key), second=second.get(key), matters=matters)


def _keys(run: Run) -> dict[str, Any]:
    """Return the settings with the defaults that were taken, and each file by its content in place of its name."""
    header, keys = run.log.header, flattened(run.log.header.scenario)
    if "environment" in keys:
        keys["environment.kind"] = keys.pop("environment")
    for stream in {stream.actor: stream for stream in run.streams}.values():
        keys = flattened({name: state.defaults for name, state in stream.learners.items()}, "learners.") | keys
    for key, value in keys.items():
        file, _, name = value.rpartition(":") if ".py:" in str(value) and isinstance(value, str) else (value, "", "")
        if isinstance(file, str) and file in header.inputs:
            keys[key] = f"{name or 'a file'} with SHA-256 {header.inputs[file].sha256[:16]}"
    return keys | {"log": header.log}


def _matched(first: list[Any], second: list[Any]) -> tuple[list[tuple[Any, Any]], list[tuple[str, Any]]]:
    """Pair like with like, or, where nothing is alike and each side has as many, in order. Also return the rest."""
    shared = set(first) & set(second)
    if not shared and len(first) == len(second):
        return list(zip(first, second, strict=True)), []
    rest = [(which, key) for which, keys in (("first", first), ("second", second)) for key in keys if key not in shared]
    return [(key, key) for key in first if key in shared], rest


def _paired(one: Run, other: Run) -> tuple[list[tuple[StreamState, StreamState]], list[str]]:
    first, second = _by_actor(one), _by_actor(other)
    actors, alone = _matched(list(first), list(second))
    if not actors:
        # A replay's actor is its log, but its learner may be named after the one that acted.
        casts = [
            {frozenset(next(iter(trials.values())).learners): a for a, trials in each.items()}
            for each in (first, second)
        ]
        actors = [(actor, casts[1][cast]) for cast, actor in casts[0].items() if cast and cast in casts[1]]
        alone = [(which, name) for which, name in alone if not any(name in pair for pair in actors)]
    pairs, unpaired = [], [f'the trials of "{name}" in the {which} run' for which, name in alone]
    for ours, theirs in ((first[a], second[b]) for a, b in actors):
        trials, alone = _matched(list(ours), list(theirs))
        pairs += [(ours[a], theirs[b]) for a, b in trials]
        for (which, _), group in groupby(alone, lambda each: (each[0], each[1][0])):
            run, known = (one, ours) if which == "first" else (other, theirs)
            left = [known[key] for _, key in group]
            unpaired.append(f"{_described(run, left[0].actor, left)}, in the {which} run")
    return pairs, unpaired


def _by_actor(run: Run) -> dict[str, dict[tuple[int, int, str | None], StreamState]]:
    found: dict[str, dict[tuple[int, int, str | None], StreamState]] = {}
    for stream in run.streams:
        found.setdefault(stream.actor, {})[stream.point, stream.seed, stream.label] = stream
    return found
