"""One pass over the inputs, which leaves checked steps in a spool."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from learners.arrays import Array, Flags
from learners.errors import BadInput
from learners.steps import BLIND, TERMINATED
from sim.sources import ordering
from sim.sources.encoding import Encoder
from sim.sources.final_rows import fold
from sim.sources.findings import Findings, Rows, select
from sim.sources.hashing import falls_within
from sim.sources.inputs import Input
from sim.sources.linking import Linker
from sim.sources.options import SourceOptions
from sim.sources.ordering import OutOfOrder
from sim.sources.shaping import Shaper
from sim.sources.spool import Spool
from sim.tables.faults import Faults

PAGE_ROWS = 1 << 17


class Span(NamedTuple):
    """Some rows of a spool's page."""

    page: int
    start: int
    stop: int


class Trial:
    def __init__(self, codes: dict[str, int]) -> None:
        self.codes = codes
        """Of its seed, participant and sweep point, where it has them."""
        self.steps: list[Span] = []
        self.episodes: list[Span] = []


class Log:
    """Steps whose labels still go by their codes, and where each trial's steps and episodes' keys are kept."""

    def __init__(self, inputs: list[Input], options: SourceOptions, faults: Faults) -> None:
        self.options, self._inputs = options, inputs
        self.findings = Findings(tuple(one.name for one in inputs), faults)
        self.shaper, self.encoder = Shaper(options, self.findings), Encoder(options, self.findings)
        self.steps, self.episodes = Spool(), Spool()
        self.trials: dict[int, Trial] = {}
        self.columns: tuple[str, ...] = ()
        self.bootstraps = False
        self._episode_count, self._latest_trial = 0, -1
        self._greatest_key, self._keys_rise = -1, True

    @classmethod
    def read(cls, inputs: list[Input], options: SourceOptions, *, held_out: bool, collect: bool) -> "Log":
        """Read the inputs. With `collect`, faulty rows are listed and patched over, for inspection alone."""
        try:
            log = cls(inputs, options, Faults(collect=collect))
            log._fill(log._parts(), held_out)
        except OutOfOrder:
            log = cls(inputs, options, Faults(collect=collect))
            log._fill(ordering.in_sorted_order(log._parts()), held_out)
            log.findings.note(
                "The rows were not in order. Those that share an episode or a trial were brought together."
            )
        if not log.trials and options.holdout is None:
            raise BadInput(f"{inputs[0].name}: no row has an action. Check --column action.")
        if not log.trials:
            side, mend = ("is held out", "Raise") if held_out else ("is left", "Lower")
            raise BadInput(f"with --holdout {options.holdout}, no episode {side}. {mend} it.")
        return log

    def _parts(self) -> Iterator[Rows]:
        for file, table in self.shaper.tables(self._inputs):
            yield self.encoder.encode(table, file, self.shaper.roles)

    def _fill(self, parts: Iterator[Rows], held_out: bool) -> None:
        parts = chain([next(parts)], parts)
        roles = self.shaper.roles
        linker, identities = Linker(self.options, self.findings, roles.is_export), Spool()
        for rows, starts in ordering.whole_episodes(parts, self.options, roles.has_lists):
            if self.options.final_rows:
                rows, starts = fold(rows, starts, self.findings, adds_rewards=self.options.final_rows == "reward")
                if not len(starts):
                    continue
            heads = self._heads(rows, starts, identities)
            if self.options.holdout is not None:
                kept = self._is_held_out(heads, self.options.holdout) == held_out
                kept_rows = kept[np.cumsum(starts) - 1]
                self.findings.count(rows, ~kept_rows, "Rows not held out" if held_out else "Rows held out")
                rows, starts, heads = select(rows, kept_rows), starts[kept_rows], select(heads, kept)
            if len(starts):
                self._keep(linker.link(rows, starts), starts, heads)
        if not self._keys_rise:
            keys = np.concatenate([identities.read(page)["key"] for page in range(len(identities))])
            if ordering.repeats(keys):
                raise OutOfOrder

    def _heads(self, rows: Rows, starts: Flags, identities: Spool) -> Rows:
        """Return each episode's key and trial, having checked that it has not come up before."""
        first = np.flatnonzero(starts)
        heads: Rows = {name: rows[name][first] for name in ("key", "seed", "by", "point") if name in rows}
        if "key" not in heads:
            heads["key"] = np.arange(self._episode_count, self._episode_count + len(first), dtype=np.uint64)
        elif "lane" not in rows:
            keys = ordering.identities(heads)
            if self.options.chain:
                keys = keys[ordering.changes(keys)][int(keys[0] == self._greatest_key) :]
            self._check_new(keys, identities)
        self._episode_count += len(first)
        if "point" in rows:
            problem = "this is of another point of the sweep. Choose one with --where, with its name in double quotes."
            first_point = next(iter(self.trials.values())).codes["point"] if self.trials else rows["point"][0]
            self.findings.refuse(rows, rows["point"] != first_point, problem)
        return heads

    def _check_new(self, keys: Array, identities: Spool) -> None:
        if ordering.repeats(keys):
            raise OutOfOrder
        if len(keys):
            self._keys_rise &= int(keys[0]) > self._greatest_key and bool((keys[1:] > keys[:-1]).all())
            self._greatest_key = int(keys[-1])
            identities.append({"key": keys})

    def _is_held_out(self, heads: Rows, share: float) -> Flags:
        return falls_within(self.encoder.words["by"].hashes[heads["by"]] if "by" in heads else heads["key"], share)

    def _keep(self, steps: Rows, starts: Flags, heads: Rows) -> None:
        self.columns = tuple(steps)
        self.bootstraps = self.bootstraps or not (steps["end"] & (TERMINATED | BLIND)).all()
        for name in ("state", "next_state", "action", "next_action", "step"):
            steps[name] = _narrowed(steps[name])
        page, keys_page = self.steps.append(steps), self.episodes.append({"key": heads["key"]})
        role = ordering.trial_role(heads)
        cuts = [0] if role is None else np.flatnonzero(ordering.changes(heads[role])).tolist()
        rows = np.append(np.flatnonzero(starts), len(starts))
        for first, stop in pairwise([*cuts, len(heads["key"])]):
            trial = self._trial(heads, first, 0 if role is None else int(heads[role][first]))
            trial.episodes.append(Span(keys_page, first, stop))
            bounds = [*range(rows[first], rows[stop], PAGE_ROWS), int(rows[stop])]
            trial.steps += [Span(page, *bound) for bound in pairwise(bounds)]

    def _trial(self, heads: Rows, at: int, code: int) -> Trial:
        if code != self._latest_trial and code in self.trials:
            raise OutOfOrder
        if code not in self.trials:
            self.trials[code] = Trial({role: int(heads[role][at]) for role in ("seed", "by", "point") if role in heads})
        self._latest_trial = code
        return self.trials[code]

    def episode_ids(self, trial: Trial) -> list[str]:
        keys = np.concatenate([self.episodes.read(page, None, *rows)["key"] for page, *rows in trial.episodes])
        if "lane" in self.columns:
            keys = np.arange(keys.max() + 1, dtype=np.uint64)
        return [self._names.get(key) or str(key) for key in keys.tolist()]

    @cached_property
    def _names(self) -> dict[int, str]:
        return self.encoder.ids.names()


def _narrowed(column: Array) -> Array:
    """Return codes in fewer bytes, if they fit."""
    return column if column.ndim == 2 or column.max() >= 2**15 else column.astype(np.int16)
