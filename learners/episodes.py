"""Finished episodes, as columns."""

import numpy as np

from learners.arrays import Array, Floats
from learners.machine import bind, compiled, unsigned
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


def _add_up(episodes: Episodes, steps: Steps, totals: Floats) -> None:
    for row in range(len(steps.end)):
        lane = steps.lane[row] if len(steps.lane) else 0
        totals[lane] = (totals[lane] if steps.step[row] else 0.0) + steps.undiscounted[row]
        if steps.end[row]:
            episodes.add(steps.episode[row], steps.step[row] + 1, totals[lane], steps.end[row] & TERMINATED != 0)


def episodes_in(steps: Steps, totals: Floats) -> dict[str, Array]:
    """Return the episodes that end in a block. `totals` carries each lane's unfinished return to the next block."""
    episodes = Episodes(int(np.count_nonzero(steps.end)))
    bind(_add_up, episodes, steps, like=(totals,))(totals)
    return episodes.take()
