"""Eligibility traces, kept as a list of the weights that have one, so that a step costs nothing for the rest."""

import numpy as np

from learners.machine import Fixed, compiled, unsigned
from learners.step import State
from learners.values import Values

NEGLIGIBLE = 2.0**-64
"""A trace that has faded to this share of a fresh one is dropped, long before it could turn denormal and slow."""
FAR_FROM_OVERFLOW = 1e200


@compiled
class Traces:
    """A visit adds amount·∇value to z. If it `replaces`, it sets those traces instead (Singh and Sutton, 1996)."""

    def __init__(self, values: Values, replaces: bool = False) -> None:
        size, self.replaces = len(values.weights), Fixed(replaces)
        self.cells, self.amounts, self.count = np.zeros(size, np.uint32), np.zeros(size), 0
        # A place counts only if the list agrees with it, so clearing need not touch this array.
        self.places = np.zeros(size, np.uint32)
        self.faded, self.bound = 1.0, 0.0

    def fade(self, values: Values, factor: float) -> None:
        if factor == 0.0:
            self.count, self.faded, self.bound = 0, 1.0, 0.0
            return
        amounts = self.amounts
        for place in range(self.count):
            amounts[unsigned(place)] *= factor
        self.faded, self.bound = min(1.0, self.faded * factor), self.bound * factor
        if self.faded < NEGLIGIBLE:
            self.prune()

    def prune(self) -> None:
        kept, least = 0, NEGLIGIBLE * max(self.bound, NEGLIGIBLE)
        for place in range(self.count):
            cell, amount = self.cells[place], self.amounts[place]
            if not abs(amount) < least:
                self.cells[kept], self.amounts[kept], self.places[cell] = cell, amount, kept
                kept += 1
        self.count, self.faded = kept, 1.0

    def place_of(self, cell: int) -> int:
        """Return where a weight's trace is in the list, adding it if need be."""
        place, count = unsigned(self.places[cell]), unsigned(self.count)
        if place < count and self.cells[place] == cell:
            return place
        self.cells[count], self.amounts[count], self.places[cell] = cell, 0.0, count
        self.count += 1
        return count

    def mark(self, values: Values, state: State, action: int, amount: float) -> None:
        for term in range(values.differentiate(state, action)):
            cell, slope = values.slope(state, action, term)
            if slope != 0.0:
                place = self.place_of(cell)
                self.amounts[place] = amount * slope if self.replaces else self.amounts[place] + amount * slope
        self.bound += abs(amount)

    def trace_of(self, cell: int) -> float:
        return self.amounts[self.place_of(cell)]

    def overlap(self, values: Values, state: State, action: int) -> float:
        """Return z·∇value."""
        total = 0.0
        for term in range(values.differentiate(state, action)):
            cell, slope = values.slope(state, action, term)
            total += self.trace_of(cell) * slope
        return total

    def credit(self, values: Values, error: float) -> None:
        """w ← w + error·z."""
        weights, cells, amounts = values.weights, self.cells, self.amounts
        for place in range(self.count):
            weights[cells[unsigned(place)]] += error * amounts[unsigned(place)]
        # The ledger sees only the step's own value, and an earlier one may overflow first.
        if not abs(error) * self.bound < FAR_FROM_OVERFLOW:
            for place in range(self.count):
                values.ledger.check(weights[cells[place]])
