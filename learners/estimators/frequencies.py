"""The behaviour's probabilities, estimated again in each resample."""

import numpy as np

from learners.arrays import Floats, Integers
from learners.estimators.decisions import Decisions
from learners.machine import compiled, unsigned


@compiled
class Frequencies:
    """Each step's probability moves as the share of its action among its state's steps does."""

    def __init__(self, log: Decisions, state: Integers, action: Integers) -> None:
        width = int(action.max()) + 1
        pairs, self.pair = np.unique(state.astype(np.int64) * width + action, return_inverse=True)
        self.log, self.state = log, np.unique(pairs // width, return_inverse=True)[1]
        self.counts = np.bincount(self.pair).astype(float)
        self.totals = np.bincount(self.state, self.counts)
        self.shares = self.counts / self.totals[self.state]
        self.ratio = np.empty(len(log.ratio))

    def refit(self, copies: Floats) -> None:
        """Fill `ratio` with target ÷ behaviour, as it would have been had this resample been the log."""
        log, counts, totals = self.log, self.counts, self.totals
        counts[:], totals[:] = 0.0, 0.0
        for episode in range(log.episodes):
            times = copies[log.cluster[episode]]
            if times:
                for row in range(log.offsets[episode], log.offsets[episode + 1]):
                    counts[unsigned(self.pair[unsigned(row)])] += times
        for pair in range(len(counts)):
            totals[self.state[pair]] += counts[pair]
        factors = np.zeros(len(counts))
        for pair in range(len(counts)):
            if counts[pair]:
                factors[pair] = self.shares[pair] * totals[self.state[pair]] / counts[pair]
        for row in range(len(self.ratio)):
            self.ratio[row] = log.ratio[row] * factors[unsigned(self.pair[row])]
