"""Traces whose cost for a step is that of the step's own features, however many weights have a trace.

All traces fade by the same factor and earn the same errors, so both can be kept as one number each: a trace is its
stored amount times `scale`, and a weight is its stored value plus `owed` times that amount (Wiering and Schmidhuber,
1998). The sums are the same as those of `Traces`, in another order.
"""

import numpy as np

from learners.approximation.linear import Linear
from learners.arrays import Floats
from learners.horizons.traces import FAR_FROM_OVERFLOW, NEGLIGIBLE, Traces
from learners.machine import Fixed, compiled, unsigned
from learners.step import State
from learners.values import Values

_DRIFT = 2.0**8
"""How far `scale` may stray from 1 before all is paid up. Rounding errors grow by as much."""


@compiled
class DeferredTraces(Traces):
    def __init__(self, values: Values, replaces: bool) -> None:
        size, self.replaces = len(values.weights), Fixed(replaces)
        self.cells, self.is_listed, self.count = np.zeros(size, np.uint32), np.zeros(size, np.bool_), 0
        self.stored, self.scale, self.owed, self.bound = np.zeros(size), 1.0, 0.0, 0.0

    def fade(self, values: Values, factor: float) -> None:
        self.scale, self.bound = self.scale * factor, self.bound * factor
        if not 1.0 / _DRIFT < self.scale < _DRIFT:
            self.pay_up(values)

    def pay_up(self, values: Values) -> None:
        kept, least, scale, owed = 0, NEGLIGIBLE * max(self.bound, NEGLIGIBLE), self.scale, self.owed
        for place in range(self.count):
            cell = self.cells[unsigned(place)]
            values.weights[cell] += owed * self.stored[cell]
            values.ledger.check(values.weights[cell])
            trace = self.stored[cell] * scale
            stays = not abs(trace) < least
            self.stored[cell], self.is_listed[cell], self.cells[unsigned(kept)] = trace if stays else 0.0, stays, cell
            kept += stays
        self.count, self.scale, self.owed = kept, 1.0, 0.0

    def mark(self, values: Values, state: State, action: int, amount: float) -> None:
        fresh, owed, count = amount / self.scale, self.owed, self.count
        for term in range(values.differentiate(state, action)):
            cell, slope = values.slope(state, action, term)
            if slope != 0.0:
                change = fresh * slope - self.stored[cell] if self.replaces else fresh * slope
                self.stored[cell] += change
                values.weights[cell] -= owed * change  # Errors already made are not owed to this visit.
                if not self.is_listed[cell]:
                    self.cells[unsigned(count)], self.is_listed[cell] = cell, True
                    count += 1
        self.count, self.bound = count, self.bound + abs(amount)

    def trace_of(self, cell: int) -> float:
        return self.stored[cell] * self.scale

    def credit(self, values: Values, error: float) -> None:
        self.owed += error * self.scale
        if not abs(self.owed) * self.bound < FAR_FROM_OVERFLOW:
            self.pay_up(values)


@compiled
class Owed(Linear):
    """Linear values, read with what their traces still owe them."""

    def __init__(self, values: Linear, traces: DeferredTraces) -> None:
        vars(self).update(vars(values))
        self.traces = traces

    def worth(self, state: State, action: int) -> float:
        return self.dot(self.weights, state, action) + self.traces.owed * self.dot(self.traces.stored, state, action)

    def all_weights(self) -> Floats:
        return self.weights + self.traces.owed * self.traces.stored

    def restore(self, table: Floats) -> None:
        super().restore(table)
        self.traces.stored[:] = 0.0
