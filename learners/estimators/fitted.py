"""Fitted Q evaluation over a table, up to the log's own ends."""

import numpy as np

from learners.arrays import Floats, Integers
from learners.estimators.history import History
from learners.machine import compiled, unsigned

_SETTLED = 1e-13
_SEEN, _PAID, _MOVED, _SURVIVED, _STOPPED = range(5)


@compiled
class FittedValues:
    """Qₜ(s,a) ← mean of r + γ·(1 − cutₜ)·Σ π(a′|s′)·Qₜ₊₁(s′,a′) over its steps (Le, Voloshin and Yue, 2019).

    Rewards and moves are pooled over the step numbers t. Only cutₜ, the share of running episodes that the log cuts
    off after step t, depends on t, so nothing is credited beyond a truncation. An action with no data is taken to be
    worth the mean of its state's steps, and a state with none the mean of all steps.
    """

    def __init__(self, log: History, actions: int) -> None:
        self.cell = log.situation if log.cells is None else log.cells[log.situation]
        self.cells, self.actions = int(self.cell.max()) + 1, actions
        self.offsets, self.cluster, self.terminated = log.offsets, log.cluster, log.terminated
        self.situation, self.reward, self.discount = log.situation, log.reward, log.discount
        self.longest, self.pair = int(log.lengths.max()), self.cell * actions + log.action
        # An episode's last row gets a move too, which is never counted.
        moves, self.move = np.unique(self.pair * self.cells + np.roll(self.cell, -1), return_inverse=True)
        self.destination = (moves % self.cells).astype(np.uint32)
        self.first_move = np.searchsorted(moves, np.arange(self.cells * actions + 1) * self.cells).astype(np.uint64)
        self.by_pair, self.onward = np.empty((self.cells * actions, 5)), np.empty(len(moves))
        self.running, self.cut = np.empty(self.longest), np.empty(self.longest)
        self.q, self.v = np.empty(self.cells * actions), np.empty(self.cells)

    def work(self) -> int:
        """Return about how many operations one fit takes at most."""
        return len(self.pair) + self.longest * (len(self.q) + len(self.onward))

    def fit(self, copies: Floats) -> None:
        self.by_pair[:], self.onward[:], self.running[:], self.cut[:], self.v[:] = 0.0, 0.0, 0.0, 0.0, 0.0
        for episode in range(len(self.cluster)):
            times = copies[self.cluster[episode]]
            if times:
                self.count(episode, times)
        for pair in range(len(self.q)):
            sums = self.by_pair[pair]
            if sums[_MOVED]:
                share = sums[_SURVIVED] / (sums[_SURVIVED] + sums[_STOPPED]) / sums[_MOVED]
                for move in range(self.first_move[pair], self.first_move[pair + 1]):
                    self.onward[move] *= share

    def count(self, episode: int, times: float) -> None:
        first, last = self.offsets[episode], self.offsets[episode + 1] - 1
        for row in range(first, last + 1):
            at = unsigned(row)
            sums = self.by_pair[unsigned(self.pair[at])]
            sums[_SEEN] += times
            sums[_PAID] += times * self.reward[at]
            if row < last:
                sums[_MOVED] += times
                sums[_SURVIVED] += times
                self.onward[unsigned(self.move[at])] += times * self.discount[at]
                self.running[unsigned(row - first)] += times
        # The longest episodes may have been ended by the clock, whatever the log calls it: they say nothing of states.
        if last - first < self.longest - 1:
            self.by_pair[self.pair[last], _STOPPED if self.terminated[episode] else _SURVIVED] += times
            self.cut[last - first] += 0.0 if self.terminated[episode] else times

    def kept(self, number: int) -> float:
        """Return 1 − cutₜ."""
        return self.running[number] / (self.running[number] + self.cut[number]) if self.running[number] else 0.0

    def back_up(self, number: int, policy: Floats, was_settled: bool) -> bool:
        """Turn the values of step number + 1 into those of this step. Return whether they stayed as they were."""
        kept = self.kept(number)
        if was_settled and kept == self.kept(number + 1):
            return True
        total, seen = 0.0, 0.0
        for pair in range(len(self.q)):
            times = self.by_pair[pair, _SEEN]
            self.q[pair] = self.by_pair[pair, _PAID] / times + kept * self.ahead(pair) if times else 0.0
            total, seen = total + times * self.q[pair], seen + times
        is_settled = True
        for cell in range(self.cells):
            self.fill_gaps(cell, total / seen if seen else 0.0)
            value = self.expected(cell, policy[cell])
            is_settled &= abs(value - self.v[cell]) <= _SETTLED * abs(value)
            self.v[cell] = value
        return is_settled

    def ahead(self, pair: int) -> float:
        """Return the discounted value of where a state and action lead."""
        value = 0.0
        for move in range(self.first_move[pair], self.first_move[pair + 1]):
            value += self.onward[move] * self.v[self.destination[move]]
        return value

    def fill_gaps(self, cell: int, overall: float) -> None:
        total, seen = 0.0, 0.0
        for pair in range(cell * self.actions, (cell + 1) * self.actions):
            total, seen = total + self.by_pair[pair, _SEEN] * self.q[pair], seen + self.by_pair[pair, _SEEN]
        for pair in range(cell * self.actions, (cell + 1) * self.actions):
            if not self.by_pair[pair, _SEEN]:
                self.q[pair] = total / seen if seen else overall

    def expected(self, cell: int, chances: Floats) -> float:
        value = 0.0
        for action in range(self.actions):
            value += chances[action] * self.q[unsigned(cell * self.actions + action)]
        return value


def start_total(values: FittedValues, copies: Floats, policy: Floats) -> float:
    """Fit to a resample, and return the sum of V̂ over its episodes' first states."""
    values.fit(copies)
    is_settled, total = False, 0.0
    for number in range(values.longest - 1, -1, -1):
        is_settled = values.back_up(number, policy, is_settled)
    for episode in range(len(values.cluster)):
        total += copies[values.cluster[episode]] * values.v[values.cell[values.offsets[episode]]]
    return total


def predict(
    values: FittedValues, copies: Floats, policy: Floats, chances: Floats, rows: Integers, numbers: Integers
) -> tuple[Floats, Floats]:
    """Fit to some clusters, and return Q̂ and V̂ for other rows, which come in falling order of their step `numbers`.

    `policy` is by cell, and `chances` by situation.
    """
    values.fit(copies)
    q, v, is_settled, at = np.empty(len(rows)), np.empty(len(rows)), False, 0
    for number in range(values.longest - 1, -1, -1):
        is_settled = values.back_up(number, policy, is_settled)
        while at < len(rows) and numbers[at] == number:
            q[at] = values.q[values.pair[rows[at]]]
            v[at] = values.expected(values.cell[rows[at]], chances[values.situation[rows[at]]])
            at += 1
    return q, v
