"""The rows that are wanted from each input, one a step, with a column for each role."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from attrs import evolve

from learners.arrays import Flags
from learners.errors import BadInput, BadKey, suggestion
from sim.sources import roles as known
from sim.sources.expressions import evaluate, names_read
from sim.sources.findings import Findings
from sim.sources.inputs import Input
from sim.sources.options import SourceOptions, names_in
from sim.sources.roles import Roles
from sim.sources.unfolding import by_role
from sim.tables.layout import Layout
from sim.tables.table import Table, folded


class Shaper:
    roles: Roles
    """Those of the first rows, which all others must match."""

    def __init__(self, options: SourceOptions, findings: Findings) -> None:
        self._options, self._findings = options, findings
        self._first: Table | None = None
        self._actors: dict[str, None] = {}

    def tables(self, inputs: list[Input]) -> Iterator[tuple[int, Table]]:
        """Yield the number of an input and some of its steps."""
        layout, steps = _layout(self._options), 0
        for file, one in enumerate(inputs):
            rows = 0
            for part in one.parts(layout):
                for note in part.notes:
                    self._findings.note(note)
                rows += len(part)
                if len(part) and len(table := self._wanted(part, file, one.short_name)):
                    steps += len(table)
                    yield file, evolve(by_role(table, self.roles, self._options.steps_per_row or 1), errors={})
            if not rows:
                self._findings.note(f"{one.name} has no rows.")
        if not steps:
            raise self._nothing(inputs[0].name)

    def is_column(self, text: str) -> bool:
        return self._first is not None and self._first.has(text)

    def unused(self) -> tuple[str, ...]:
        if self._first is None or self.roles.is_export:
            return ()
        texts = [term for steps in self.roles.terms.values() for terms in steps for term in terms]
        texts += filter(None, (self._options.where, self._options.actor and "actor"))
        used = {folded(name) for text in texts for name in names_read(self._first, text)}
        return tuple(name for name in self._first.frame.columns if folded(name) not in used)

    def _wanted(self, part: Table, file: int, file_name: str) -> Table:
        options = self._options
        if "file" in known.mentioned(options) and not (part.has("file") and not part.has("next_action")):
            part = evolve(part, frame=part.frame.with_columns(file=pl.lit(file_name)))
        table = self._matched(evolve(part, faults=self._findings.faults))
        if self.roles.is_export or options.actor is not None:
            table = self._keep(table, file, self._is_actor(table), "Rows of other actors, left out")
        if options.where is not None and len(table):
            kept = evaluate(table, options.where)
            if kept.dtype not in (pl.Boolean, pl.Null):
                raise BadKey("where", f'{options.where} is not true or false. Write a test, such as "choice <> -1".')
            table = self._keep(
                table, file, kept.cast(pl.Boolean).fill_null(False).to_numpy(), "Rows left out by --where"
            )
        return table

    def _matched(self, table: Table) -> Table:
        if self._first is None:
            self._first = evolve(table, frame=table.frame.clear())
            self.roles = known.assign(table, self._options)
            for note in known.cautions(self.roles, self._options):
                self._findings.note(note)
            return table
        if table.name == self._first.name:
            # JSON leaves a key out where it has no value, perhaps all through a part.
            absent = [name for name in self._first.frame.columns if not table.has(name)]
            table = evolve(table, frame=table.frame.with_columns(pl.lit(None).alias(name) for name in absent))
        if differing := set(known.assign(table, self._options).terms) ^ set(self.roles.terms):
            problem = f'"{min(differing)}" is in these rows or in the first of {self._first.name}, but not in both.'
            raise table.fault(0, f"{problem} Give them the same columns.")
        return table

    def _is_actor(self, table: Table) -> Flags:
        spellings = table.column("actor").cast(pl.String)
        distinct = spellings.unique(maintain_order=True).drop_nulls()
        labels = table.cleaned(distinct, self.roles.is_export)
        self._actors |= dict.fromkeys(labels.drop_nulls())
        if self._options.actor is not None:
            return spellings.is_in(distinct.filter(labels == self._options.actor).to_list()).fill_null(False).to_numpy()
        if len(self._actors) > 1:
            actors = ", ".join(self._actors)
            raise BadInput(f"{table.name} holds the steps of several actors, among them {actors}. Add --actor NAME.")
        return np.ones(len(table), np.bool_)

    def _keep(self, table: Table, file: int, kept: Flags, reason: str) -> Table:
        self._findings.count({"file": np.broadcast_to(file, len(table)), "row": table.rows}, ~kept, reason)
        return table.filter(kept)

    def _nothing(self, name: str) -> BadInput:
        actor = self._options.actor
        if self._first is None:
            return BadInput(f"{name}: there are no rows below the header. Save or export it again.")
        if actor is not None and actor not in self._actors:
            return BadKey("actor", f'{name} has no actor "{actor}". {suggestion(actor, self._actors)}')
        return BadKey("where", f"no row of {name} has {self._options.where}. Loosen the test.")


def _layout(options: SourceOptions) -> Layout:
    words, given = known.mentioned(options), {folded(role): value for role, value in options.column.items()}
    # A column that also serves as a label stays text.
    sources = {folded(str(given.get(role, role))): role in given for role in (*known.NUMBERS, *known.FLAGS)}
    return Layout(
        expect=(*known.ROLES, *words),
        header=None if options.header is None else names_in(options.header),
        sheet=options.sheet,
        encoding=options.encoding,
        numeric=frozenset(name for name, is_given in sources.items() if words.count(name) <= is_given),
    )
