"""A run's tables in the user's labels, a bounded number of rows at a time."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import orjson
import polars as pl

from learners.errors import BadInput, suggestion
from learners.recommendation import greedy_table
from learners.space import Space
from sim.journal.columns import TYPES
from sim.journal.log import Columns, joined
from sim.journal.records import OWNER, StreamState
from sim.journal.segments import repeated, with_flags
from sim.labels import ANY_STATE, natural, state_labels
from sim.runs.regrouping import blocks_by_name
from sim.runs.run import Run
from sim.runs.selection import Selection
from sim.tables.origin import Origin, episodes_hash

TABLES = ("steps", "updates", "episodes", "values", "policy", "measures")
_ROWS = 2**18

_ORIGINS: WeakKeyDictionary[Run, str] = WeakKeyDictionary()


class _Part(NamedTuple):
    stream: StreamState
    name: str
    start: int
    rows: int
    columns: Columns


def frames(run: Run, table: str, selection: Selection) -> Iterator[pl.DataFrame]:
    """Yield at least one frame; all have the same columns unless a sweep changes the environment."""
    _require_table(run, table, selection)
    is_empty = True
    for parts in _batches(run, table, selection):
        is_empty = False
        frame = _frame(run, table, parts)
        if table == "policy" and (space := run.space(parts[0].stream)).timed_rewards:
            frame = _with_fallback(frame, space)
        yield _filtered(frame, selection)
    if is_empty:
        names = ["state", "action", "probability", "visits"] if table == "policy" else _column_names(table)
        names = ["update", *names] if table == "updates" else names
        yield pl.DataFrame(schema=[OWNER.get(table, "learner"), "seed", *names])  # type: ignore[call-overload]


def _column_names(table: Any) -> list[str]:
    return [
        *(name for name in TYPES[table] if name != "end"),
        *(["terminated", "truncated"] if table == "steps" else []),
    ]


def _require_table(run: Run, table: str, selection: Selection) -> None:
    if table not in TABLES:
        raise BadInput(f'there is no table "{table}". {suggestion(table, TABLES)}')
    if table in ("steps", "updates") and run.log.header.log == "summary":
        mend = "Run it again with --log parquet." if run.out else 'Run it again with an `out`, or with log="parquet".'
        raise BadInput(f"this run kept only a summary, and no {table}. {mend}")
    if selection.episode is not None and table in ("values", "policy"):
        raise BadInput(f"--episode: the table {table} is as the run ended, and has no episodes. Remove it.")
    if selection.state is not None:
        if table in ("episodes", "measures") or run.space().dimension:
            raise BadInput(f"--state: the table {table} has no discrete states. Remove it.")
        spaces = map(run.space, {stream.space: stream for stream in run.streams}.values())
        if not any(str(selection.state) in space.state_labels() for space in spaces):
            hint = suggestion(str(selection.state), run.space().state_labels()[:10_000])
            raise BadInput(f'--state: this run has no state "{selection.state}". {hint}')


def _batches(run: Run, table: str, selection: Selection) -> Iterator[list[_Part]]:
    """Gather the parts of consecutive trials that share a space, since tiny trials come by the thousand."""
    batch: list[_Part] = []
    rows = 0
    for part in _parts(run, table, selection):
        if batch and (rows >= _ROWS or part.stream.space != batch[0].stream.space):
            yield batch
            batch, rows = [], 0
        batch.append(part)
        rows += part.rows
    if batch:
        yield batch


def _parts(run: Run, table: str, selection: Selection) -> Iterator[_Part]:
    chosen = list(selection.of(run, table))
    if table == "policy":
        chosen = [(stream, name) for stream, name in chosen if stream.learners[name].per_action]
        if not chosen or run.space(chosen[0][0]).dimension:
            raise BadInput("a policy's table needs action values over discrete states. Export `values` instead.")
    for _, group in groupby(chosen, lambda each: id(each[0])):
        streams, names = zip(*group, strict=True)
        if table == "policy":
            blocks = ((name, columns) for name in names for columns in _policy(run, streams[0], name))
        else:
            blocks = blocks_by_name(run.log, streams[0].trial, names, table)  # type: ignore[arg-type, assignment]
        starts = dict.fromkeys(names, 0)
        for name, columns in blocks:
            rows = len(next(iter(columns.values())))
            yield _Part(streams[0], name, starts[name], rows, columns)
            starts[name] += rows


def _policy(run: Run, stream: StreamState, learner: str) -> Iterator[Columns]:
    if stream.learners[learner].status == "done":
        chances, visits = greedy_table(run.final(stream, learner), run.space(stream)), run.counts(stream, learner)
        states, actions = np.nonzero(chances)
        yield {
            "state": states,
            "action": actions,
            "probability": chances[states, actions],
            "visits": visits[states, actions],
        }


def _with_fallback(policy: pl.DataFrame, space: Space) -> pl.DataFrame:
    """A SimPy model may come to states that the run never saw. There, any legal action will do."""
    owners = policy.drop("state", "action", "probability", "visits").unique(maintain_order=True)
    actions = pl.DataFrame({"state": ANY_STATE, "action": natural(space.actions)})
    rows = owners.join(actions, how="cross").with_columns(probability=1 / len(space.actions), visits=0)
    return pl.concat([policy, rows], how="diagonal_relaxed")


def _frame(run: Run, table: str, parts: list[_Part]) -> pl.DataFrame:
    space, counts = run.space(parts[0].stream), [part.rows for part in parts]

    def per_part(values: Sequence[Any], dtype: Any) -> pl.Series:
        return repeated(values, counts, dtype)

    owner = OWNER.get(table, "learner")  # type: ignore[call-overload]
    columns = {owner: per_part([part.name for part in parts], pl.String)}
    columns["seed"] = per_part([part.stream.seed for part in parts], pl.Int64)
    if parts[0].stream.label is not None:
        columns["participant"] = per_part([part.stream.label for part in parts], pl.String)
    for key, choices in run.scenario.sweep.items():
        values = _swept_column(choices)
        columns[key] = values.gather(per_part([_choice(run, part.stream.point, key) for part in parts], pl.UInt32))
    numbers = pl.Series(np.concatenate([np.arange(part.start, part.start + part.rows) for part in parts]))
    if table == "updates":
        columns["update"] = numbers
    frame = pl.DataFrame(columns | with_flags(joined([part.columns for part in parts])))
    frame = frame.cast({pl.UInt32: pl.Int64})
    if table == "values":
        frame = _values(
            frame, space, per_part([part.stream.learners[part.name].per_action for part in parts], pl.Boolean)
        )
    frame = _labelled(frame, space, is_weights=table == "values" and space.dimension > 0)
    if table == "steps":
        return _steps(frame, space, numbers == 0)
    if table == "policy" and run.log.header.source_fingerprint and "run" not in run.log.header.sources:
        return frame.with_columns(learned_from=pl.lit(_learned_from(run)))
    return frame.fill_nan(None) if table == "measures" else frame


def _learned_from(run: Run) -> str:
    """So that evaluate can tell when a policy is judged on the episodes that it came from."""
    if run not in _ORIGINS:
        header, settings, taught = run.log.header, run.scenario.settings, ""
        if holdout := (settings.source or {}).get("holdout", ""):
            streams = {stream.seed: stream for stream in run.streams}.values()
            blocks = [block for one in streams for block in run.log.blocks(one.trial, one.actor, "episodes")]
            taught = episodes_hash(blocks, settings.passes) if blocks else ""
        _ORIGINS[run] = str(Origin.of(header.source_fingerprint, header.sources.values(), str(holdout), taught))
    return _ORIGINS[run]


def _choice(run: Run, point: int, key: str) -> int:
    for name, choices in reversed(run.scenario.sweep.items()):
        point, index = divmod(point, len(choices))
        if name == key:
            break
    return index


def _swept_column(choices: list[Any]) -> pl.Series:
    kinds = set(map(type, choices))
    if kinds in ({int}, {bool}, {str}, {float}, {int, float}):
        return pl.Series(choices, strict=False)
    return pl.Series([choice if isinstance(choice, str) else orjson.dumps(choice).decode() for choice in choices])


def _values(frame: pl.DataFrame, space: Space, per_action: pl.Series) -> pl.DataFrame:
    """V has no action, an illegal action has no value, and one that a log never tried has no data."""
    frame = frame.with_columns(pl.when(per_action).then("action").alias("action"))
    if space.dimension:
        return frame
    states, actions, is_v = frame["state"].to_numpy(), frame["action"].fill_null(0).to_numpy(), ~per_action.to_numpy()
    if space.supported is not None:
        frame = frame.with_columns(
            pl.when(pl.Series(is_v | space.supported[states, actions])).then("value").alias("value")
        )
    if space.legal_in is None:
        return frame
    return frame.filter(is_v | space.legal()[states, actions] | (frame["visits"] > 0).to_numpy())


@lru_cache(maxsize=4)
def _state_series(space: Space) -> pl.Series:
    return pl.Series(state_labels(space))


def _labelled(frame: pl.DataFrame, space: Space, is_weights: bool) -> pl.DataFrame:
    labels = dict.fromkeys(("action", "next_action"), pl.Series(natural(space.actions)))
    if not space.dimension:
        labels |= dict.fromkeys(("state", "next_state"), _state_series(space))
    labels |= {"lane": pl.Series(space.lanes), "file": pl.Series(space.files)}
    if space.legal_sets is not None:
        sets = [_json_list(space, np.flatnonzero(row).tolist()) for row in space.legal_sets]
        labels |= dict.fromkeys(("legal", "next_legal"), pl.Series(sets))
    if "next_action" in frame:
        frame = frame.with_columns(pl.when(pl.col("next_action") >= 0).then("next_action"))
    frame = frame.with_columns(names.gather(frame[key]).alias(key) for key, names in labels.items() if key in frame)
    return frame.with_columns(state=pl.format("weight {}", "state")) if is_weights else frame


def _json_list(space: Space, actions: Sequence[int]) -> str:
    labels = natural(space.actions)
    return orjson.dumps([labels[action] for action in actions]).decode()


def _steps(frame: pl.DataFrame, space: Space, is_first: pl.Series) -> pl.DataFrame:
    frame = frame.with_columns(pl.when(~pl.col("blind")).then("next_state"), pl.col("probability").fill_nan(None))
    if space.legal_sets is None and space.supported is None:
        # Said once, so that a replay knows of actions that were legal and never taken.
        frame = frame.with_columns(actions=pl.when(is_first).then(pl.lit(_json_list(space, range(len(space.actions))))))
    return frame.drop("blind")


def _filtered(frame: pl.DataFrame, selection: Selection) -> pl.DataFrame:
    episodes = selection.episode
    if isinstance(episodes, range) and episodes.step == 1:
        frame = frame.filter(pl.col("episode").is_between(episodes.start, episodes.stop, closed="left"))
    elif episodes is not None:
        frame = frame.filter(pl.col("episode").is_in([episodes] if isinstance(episodes, int) else list(episodes)))
    return frame if selection.state is None else frame.filter(pl.col("state").cast(pl.String) == str(selection.state))
