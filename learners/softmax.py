"""The softmax policy."""

import math
import sys

from learners.arrays import Floats
from learners.keys import Positive
from learners.machine import compiled, window
from learners.policies import Policy
from learners.schedules import Scheduled, schedule
from learners.space import Space
from learners.step import Situation, masked
from learners.values import Values, highest

_COLDEST = sys.float_info.min


@compiled
class Softmax(Policy):
    """Each legal action in proportion to exp(Q / temperature)."""

    needs_action_values = True
    is_exact = False

    def __init__(self, space: Space, temperature: Scheduled = 1.0) -> None:
        super().__init__(space)
        self.temperature = schedule("temperature", temperature, Positive)

    def weigh(self, values: Values, situation: Situation) -> Floats:
        # A schedule may end at 0, where the policy becomes greedy.
        temperature = max(self.temperature.at(values.visits_to(situation.state), situation), _COLDEST)
        row, among = values.row(situation.state), values.support.among(situation)
        top, total = highest(row, among), 0.0
        for action in range(len(row)):
            self.chances[action] = math.exp(float(masked(among, action, row[action]) - top) / temperature)
            total += self.chances[action]
        for action in range(len(row)):
            self.chances[action] /= total
        return window(self.chances, 0, values.actions)
