"""What reading a source brings to light: faults, which stop it, and notes, which do not."""

from collections import Counter

import numpy as np

from learners.arrays import Array, Flags
from sim.tables.faults import Faults

Rows = dict[str, Array]
"""Columns of numbers, among them the `file` and `row` that each came from."""


def select(rows: Rows, which: Array | slice) -> Rows:
    return {name: column[which] for name, column in rows.items()}


class Findings:
    def __init__(self, files: tuple[str, ...], faults: Faults) -> None:
        self.files, self.faults = files, faults
        self._notes: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def place(self, rows: Rows, index: int) -> str:
        return f"{self.files[rows['file'][index]]}, row {rows['row'][index]:,}"

    def refuse(self, rows: Rows, wrong: Flags, problem: str) -> None:
        self.faults.report(wrong, lambda index: f"{self.place(rows, index)}: {problem}")

    def note(self, text: str) -> None:
        self._notes.setdefault(text, "")

    def count(self, rows: Rows, which: Flags, what: str) -> None:
        """Count some rows, to be noted as `WHAT: COUNT (the first: PLACE)`."""
        if found := int(np.count_nonzero(which)):
            self._notes.setdefault(what, self.place(rows, int(np.argmax(which))))
            self._counts[what] += found

    def notes(self) -> tuple[str, ...]:
        return tuple(
            f"{text}: {self._counts[text]:,} (the first: {place})." if place else text
            for text, place in self._notes.items()
        )
