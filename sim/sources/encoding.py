"""Each role's cells as numbers, with every cell checked."""

import numpy as np
import polars as pl

from learners.arrays import Array, Flags, Floats, Integers
from learners.errors import BadKey, suggestion
from sim.sources.episode_ids import EpisodeIds
from sim.sources.findings import Findings, Rows, select
from sim.sources.hashing import content_sum, mixed
from sim.sources.moments import clock_readings, holds_dates, moments, unit_of
from sim.sources.options import SourceOptions, names_in
from sim.sources.roles import FLAGS, Roles
from sim.sources.states import holds_vectors, vectors
from sim.sources.vocabulary import BLANK, Vocabulary
from sim.tables.cells import as_lists, as_text, is_blank, tidied
from sim.tables.table import Table

_LABELLED = ("state", "action", "by", "seed", "point", "lane", "legal")
_OF_ACTIONS = ("action", "next_action", "legal", "next_legal")
_MEASURES = ("reward", "duration", "discount", "undiscounted", "probability")
_NO_PROBABILITY = "Correct the row, or use --behaviour estimate."


class Encoder:
    """Turns the tables of one source into rows of numbers, and keeps what it learns of the labels on the way."""

    def __init__(self, options: SourceOptions, findings: Findings) -> None:
        self._options, self._findings = options, findings
        self.words = {role: Vocabulary() for role in _LABELLED}
        self.ids = EpisodeIds()
        self.stated_actions: tuple[str, ...] = ()
        """Those that an export says are all legal."""
        self.dimension: int | None = None
        """How many numbers a state has; 0 for a label."""
        self.has_probabilities = False
        self.content = 0
        self._blank_probability: str | None = None
        self._exported = False
        self._time_orders: bool | None = None
        self.words["action"].add(tidied(pl.Series(names_in(options.actions), dtype=pl.String)))
        self._allowed_actions = len(self.words["action"])

    def encode(self, table: Table, file: int, roles: Roles) -> Rows:
        self._exported = roles.is_export
        rows: Rows = {
            "file": np.full(len(table), file, np.min_scalar_type(len(self._findings.files))),
            "row": table.rows,
        }
        rows |= self._states(table) | self._order(table, roles)
        rows |= {role: self._codes(table, role) for role in ("by", "seed", "point", "lane") if table.has(role)}
        rows |= {role: table.flags(role, blank=False) for role in FLAGS if table.has(role)}
        return rows | (self._with_final_rows if self._options.final_rows else self._decisions)(table, rows)

    def _decisions(self, table: Table, rows: Rows) -> Rows:
        found = self._actions(table) | self._measures(table, rows)
        self._add_content(rows | found)
        return found

    def _with_final_rows(self, table: Table, rows: Rows) -> Rows:
        """A row with no action needs nothing that goes with one."""
        is_final = self._lacks_action(table)
        found: Rows = {role: np.full(len(table), BLANK, np.int32) for role in _OF_ACTIONS if table.has(role)}
        found |= {role: np.zeros(len(table)) for role in _MEASURES if table.has(role)}
        if not is_final.all():
            for role, column in self._decisions(table.filter(~is_final), select(rows, ~is_final)).items():
                found[role][~is_final] = column
        if is_final.any():
            finals = table.filter(is_final)
            found["reward"][is_final] = finals.numbers("reward", blank=0.0)
            if table.has("legal"):
                found["legal"][is_final] = self._legal(finals, "legal", optional=True)
        return found | {"final": is_final}

    def _codes(self, table: Table, role: str) -> Integers:
        words = self.words[role.removeprefix("next_")]
        codes = words.codes(table, role, exported=self._exported)
        if role.startswith("next_") or codes.min() != BLANK:
            return codes
        table.refuse(codes == BLANK, role, f". Fill it in, {self._other_mend(table, codes == BLANK)}.")
        return np.where(codes == BLANK, words.add(pl.Series(["(blank)"])), codes)

    def _other_mend(self, table: Table, blanks: Flags) -> str:
        """Leaving out a row that only ends an episode would lose that end."""
        if not self._lacks_action(table)[blanks].any():
            return "or leave such rows out with --where"
        if self._options.final_rows:
            return "since a final row needs it too"
        return "or, if such a row only records how its episode ended, add --final-rows state"

    def _lacks_action(self, table: Table) -> Flags:
        return np.asarray(self.words["action"].codes(table, "action", exported=self._exported) == BLANK)

    def _states(self, table: Table) -> Rows:
        if self.dimension is None:
            is_vector = self._options.vector or holds_vectors(table.column("state"))
            self.dimension = vectors(table, "state", None).shape[1] if is_vector else 0
        roles = [role for role in ("state", "next_state") if table.has(role)]
        return {
            role: vectors(table, role, self.dimension) if self.dimension else self._codes(table, role) for role in roles
        }

    def _actions(self, table: Table) -> Rows:
        rows = {role: self._codes(table, role) for role in ("action", "next_action") if table.has(role)}
        for role, codes in rows.items() if self._allowed_actions else ():
            if (wrong := codes >= self._allowed_actions).any():
                labels = self.words["action"].labels()
                hint = suggestion(labels[int(codes[wrong][0])], labels[: self._allowed_actions])
                table.refuse(wrong, role, f", which --actions does not list. Add it there, or correct the row. {hint}")
        rows |= {
            role: self._legal(table, role, optional=role != "legal")
            for role in ("legal", "next_legal")
            if table.has(role)
        }
        if table.has("actions") and not self.stated_actions:
            stated = table.column("actions").drop_nulls().head(1)
            self.stated_actions = tuple(as_text(as_lists(stated)[0])) if len(stated) else ()
        return rows

    def _legal(self, table: Table, role: str, *, optional: bool) -> Integers:
        """Each distinct list is one label, to be taken apart when all have been seen."""
        cells = table.column(role)
        if cells.dtype.is_nested():
            texts = as_lists(cells).cast(pl.List(pl.String))
            records = texts.to_frame("").to_struct().struct.json_encode().str.slice(4).str.strip_suffix("}")
            cells = records.set(cells.is_null(), None)
        codes = self.words["legal"].add(as_text(cells).replace("", None))
        if not optional:
            table.refuse(codes == BLANK, role, ". List the legal actions, as in admit;refuse.")
        return codes

    def _order(self, table: Table, roles: Roles) -> Rows:
        options = self._options
        rows = {"key": self.ids.keys(table)} if table.has("episode") else {}
        if table.has("step"):
            rows["order"] = moments(table, "step", options.time_format)[0]
        if roles.guesses_time and self._time_orders is None:
            self._time_orders = bool(options.time_format) or holds_dates(table.column("time"))
        if roles.guesses_time and not self._time_orders:
            rows["clock"] = clock_readings(table.column("time"))
        elif table.has("time"):
            other_mend = " To keep the file's order instead, add --column time=0." * roles.guesses_time
            rows["time"], is_dated = moments(table, "time", options.time_format, other_mend)
            if options.time_unit is not None and unit_of(options.time_unit)[1] != is_dated:
                held, example = ("dates", "day") if is_dated else ("plain numbers", "1, or how many make a unit")
                raise BadKey("time_unit", f"the times in {table.name} are {held}. Set it to {example}.")
        return rows

    def _measures(self, table: Table, places: Rows) -> Rows:
        blank = self._options.blank_reward
        mend = "Say what a blank means, as in --blank-reward 0."
        rows = {"reward": table.numbers("reward", blank=blank, mend=mend)}
        if blank is not None:
            self._findings.count(
                places, is_blank(table.column("reward")).to_numpy(), f"Blank rewards, read as {blank:g}"
            )
        rows |= {role: table.numbers(role) for role in ("duration", "discount", "undiscounted") if table.has(role)}
        if "duration" in rows:
            table.refuse(rows["duration"] < 0, "duration", ", but time cannot run backwards. Correct the row.")
        if "discount" in rows:
            table.refuse((rows["discount"] < 0) | (rows["discount"] > 1), "discount", ". Write a number from 0 to 1.")
        if table.has("probability"):
            rows["probability"] = self._probabilities(table, places)
        return rows

    def _probabilities(self, table: Table, places: Rows) -> Floats:
        """Either every row has one or none does."""
        chances = table.numbers("probability", blank=np.nan)
        if (is_zero := chances == 0).any():
            action = f'action "{as_text(table.column("action"))[int(np.argmax(is_zero))]}"'
            table.refuse(is_zero, "probability", f", so {action} could not have been chosen. {_NO_PROBABILITY}")
        table.refuse((chances < 0) | (chances > 1), "probability", f", which is not from 0 to 1. {_NO_PROBABILITY}")
        blanks = np.isnan(chances)
        self.has_probabilities |= not blanks.all()
        if self._blank_probability is None and blanks.any():
            self._blank_probability = self._findings.place(places, int(np.argmax(blanks)))
        if self.has_probabilities and self._blank_probability:
            problem = "probability is blank, though other rows have one."
            self._findings.faults.add(f"{self._blank_probability}: {problem} {_NO_PROBABILITY}")
            self._blank_probability = ""
        return chances

    def _add_content(self, rows: Rows) -> None:
        hashes: Array = self.words["state"].hashes
        states = rows["state"]
        if self.dimension:
            hashes, states = mixed(states.view(np.uint64)).sum(axis=1), np.arange(len(states), dtype=np.int32)
        rewards = np.ascontiguousarray(rows["reward"]).view(np.uint64)
        total = content_sum(hashes, states, self.words["action"].hashes, rows["action"], rewards)
        self.content = (self.content + int(total)) % 2**64
