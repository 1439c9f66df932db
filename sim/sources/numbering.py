"""The space of a log: its labels in their final order, what is legal, and what was tried where."""

import numpy as np
import polars as pl

from learners.arrays import Array, Flags, Integers
from learners.errors import BadInput
from learners.machine import kernel
from learners.space import Space, read_only
from learners.steps import BLIND, TERMINATED
from sim.sources.findings import Rows
from sim.sources.log import Log, Span, Trial
from sim.sources.options import names_in
from sim.sources.vocabulary import BLANK, looked_up
from sim.tables.cells import as_lists, tidied
from sim.tables.policy_file import positions

MOST_CELLS = 1 << 28
"""Of states × actions."""


class Numbering:
    """Reads a log's steps with their labels numbered in natural order, which the order of rows does not affect."""

    def __init__(self, log: Log) -> None:
        self._log = log
        words = log.encoder.words
        listed = self._listed_actions()
        self.states, states = words["state"].in_order()
        self.actions, actions = self._ordered_actions(listed)
        self.lanes, lanes = words["lane"].in_order()
        if max(len(self.states), len(listed), 1) * len(self.actions) > MOST_CELLS:
            raise BadInput(
                f"{len(self.states):,} states by {len(self.actions):,} actions are more than a table can hold "
                f'({MOST_CELLS:,} cells). Group them with SQL, as in --column state="floor(age / 10)", or add --vector.'
            )
        # BLANK indexes the last item: no next action, or a next legal set that the file does not give.
        self._numbers = {"action": actions, "next_action": np.append(actions.astype(np.int32), np.int32(BLANK))}
        if self.states:
            self._numbers |= {"state": states, "next_state": states}
        self.legal_sets: Flags | None = None
        self.legal_in: Integers | None = None
        if "legal" in log.columns:
            self.legal_sets, sets = self._sets(listed)
            self._numbers |= {"legal": sets, "next_legal": sets}
        if self.lanes:
            self._numbers["lane"] = lanes

    def _listed_actions(self) -> list[list[str]]:
        """Return the labels in each distinct cell of legal actions. They join those that were taken."""
        encoder = self._log.encoder
        lists = as_lists(encoder.words["legal"].labels())
        clean = (lambda labels: labels) if self._log.shaper.roles.is_export else tidied
        listed = [clean(labels).drop_nulls().to_list() for labels in lists]
        every = {label for labels in listed for label in labels}.union(encoder.stated_actions)
        encoder.words["action"].add(pl.Series(sorted(every), dtype=pl.String))
        return listed

    def _ordered_actions(self, listed: list[list[str]]) -> tuple[tuple[str, ...], Integers]:
        """An order that the user or an export gives is kept, since sums over actions depend on it in the last bit."""
        encoder = self._log.encoder
        words = encoder.words["action"]
        exported = listed if self._log.shaper.roles.is_export else []
        for given in (names_in(self._log.options.actions), encoder.stated_actions, *exported):
            if len(given) == len(set(given)) == len(words) and (places := positions(words.labels(), given)).min() >= 0:
                return tuple(given), places.astype(np.uint32)
        return words.in_order()

    def _sets(self, listed: list[list[str]]) -> tuple[Flags, Integers]:
        numbers = {label: number for number, label in enumerate(self.actions)}
        flags = np.zeros((len(listed) + 1, len(self.actions)), np.bool_)
        for row, labels in zip(flags, listed, strict=False):
            row[[numbers[label] for label in labels]] = True
        flags[BLANK] = True
        sets, places = np.unique(flags, axis=0, return_inverse=True)
        return sets, places.astype(np.uint32).ravel()

    def read(self, span: Span, names: tuple[str, ...] | None = None) -> Rows:
        rows = self._log.steps.read(span.page, names, span.start, span.stop)
        found = rows | {name: looked_up(self._numbers[name], rows[name]) for name in rows if name in self._numbers}
        if self.legal_in is not None and "next_legal" in rows:
            unsaid = rows["next_legal"] == BLANK
            found["next_legal"][unsaid] = self.legal_in[found["next_state"][unsaid]]
        return found

    def check_legal(self, spans: list[Span]) -> None:
        """Check each action against its row's legal set, and find the latest set of each state."""
        if (sets := self.legal_sets) is None:
            return
        refuse, everything = self._log.findings.refuse, self._numbers["legal"][BLANK]
        latest = np.full(len(self.states), everything)
        for rows in map(self.read, spans):
            refuse(
                rows, ~sets[rows["legal"], rows["action"]], "the action is not among the legal ones. Correct the row."
            )
            goes_on = rows["end"] & (TERMINATED | BLIND) == 0
            stuck = goes_on & (sets.sum(axis=1) == 0)[rows["next_legal"]]
            refuse(rows, stuck, "no action is legal next, but the episode does not terminate. Correct the row.")
            if self.states:
                told = goes_on & (rows["next_legal"] != everything)
                latest[rows["next_state"][told]] = rows["next_legal"][told]
                latest[rows["state"]] = rows["legal"]
        self.legal_in = latest if self.states else None

    def tally(self, trial: Trial, counts: Array, seen: Flags, reached: Flags) -> None:
        """Add a trial's steps to the counts of each state and action, and mark them and the states they lead to."""
        for span in trial.steps:
            rows = self.read(span, ("state", "action", "next_state", "end"))
            _tally(rows["state"], rows["action"], rows["next_state"], rows["end"], counts, seen, reached)

    def space(self, spans: list[Span]) -> Space:
        low, high = self._bounds(spans) if not self.states else ((), ())
        return Space(
            actions=self.actions,
            states=len(self.states),
            labels=self.states or None,
            low=low,
            high=high,
            legal_sets=None if self.legal_sets is None else read_only(self.legal_sets),
            legal_in=self.legal_in,
            timed_rewards="undiscounted" in self._log.columns,
            lanes=self.lanes,
            files=self._log.findings.files,
        )

    def _bounds(self, spans: list[Span]) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """A log's range stands in for its bounds. An export's run had its own, which the learner must be given."""
        dimension = self._log.encoder.dimension or 0
        low, high = np.full(dimension, np.inf), np.full(dimension, -np.inf)
        if self._log.shaper.roles.is_export:
            return tuple(high.tolist()), tuple(low.tolist())
        for span in spans:
            for states in self.read(span, ("state", "next_state")).values():
                low, high = np.minimum(low, states.min(axis=0)), np.maximum(high, states.max(axis=0))
        return tuple(low.tolist()), tuple(np.where(high > low, high, low + 1).tolist())


@kernel
def _tally(
    states: Array, actions: Array, next_states: Array, ends: Array, counts: Array, seen: Flags, reached: Flags
) -> None:
    for row in range(len(states)):
        counts[states[row], actions[row]] += 1
        seen[states[row], actions[row]] = True
        if not ends[row] & TERMINATED:
            reached[next_states[row]] = True
