"""Finished episodes, as columns."""

import numpy as np

from learners.arrays import Array, Floats
from learners.machine import compiled, kernel, unsigned
from learners.steps import TERMINATED, Steps


@compiled
class Episodes:
    """One row for each episode that ended, with its undiscounted return."""

    def __init__(self, rows: int) -> None:
        self.count = 0
        self.episode, self.steps = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
        self.total, self.terminated = np.empty(rows), np.empty(rows, np.bool_)

    def add(self, episode: int, steps: int, total: float, terminated: bool) -> None:
        at = unsigned(self.count)
        self.episode[at], self.steps[at], self.total[at], self.terminated[at] = episode, steps, total, terminated
        self.count += 1

    def take(self) -> dict[str, Array]:
        """Return views of the rows so far, and start again."""
        count, self.count = self.count, 0
        return {
            "episode": self.episode[:count],
            "steps": self.steps[:count],
            "return": self.total[:count],
            "terminated": self.terminated[:count],
        }


@kernel
def _returns(numbers: Array, rewards: Floats, ends: Array, lanes: Array, totals: Floats, returns: Floats) -> None:
    ended = 0
    for row in range(len(ends)):
        lane = lanes[row] if len(lanes) else 0
        totals[lane] = (totals[lane] if numbers[row] else 0.0) + rewards[row]
        if ends[row]:
            returns[ended] = totals[lane]
            ended += 1


def episodes_in(steps: Steps, totals: Floats) -> dict[str, Array]:
    """Return the episodes that end in a block. `totals` carries each lane's unfinished return to the next block."""
    last = np.flatnonzero(steps.end != 0)
    _returns(steps.step, steps.undiscounted, steps.end, steps.lane, totals, returns := np.empty(len(last)))
    terminated = steps.end[last] & TERMINATED != 0
    return {"episode": steps.episode[last], "steps": steps.step[last] + 1, "return": returns, "terminated": terminated}
