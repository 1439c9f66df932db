"""Any model as an environment, so that what is simulated and what is solved can never differ."""

import numpy as np

from learners.arrays import Array, Floats, Integers
from learners.chance import Random
from learners.machine import Fixed, compiled, kernel, unsigned, whole
from learners.model import Model
from learners.space import read_only
from learners.values import unrolled
from sim.environments.environment import Environment, Outcome


@kernel
def _running_totals(probability: Floats, offsets: Integers) -> Floats:
    totals = probability.copy()
    for pair in range(len(offsets) - 1):
        for row in range(offsets[pair] + 1, offsets[pair + 1]):
            totals[row] += totals[row - 1]
    return totals


@compiled
def _pick(totals: Floats, first: int, last: int, draw: float) -> int:
    """Return the first row whose running total exceeds the draw, or else the last."""
    while first < last:
        middle = (first + last) >> 1
        if totals[unsigned(middle)] > draw:
            last = middle
        else:
            first = middle + 1
    return first


@compiled
class Sampled(Environment):
    def __init__(self, model: Model) -> None:
        self.model, self.space, self.max_steps = model, model.space, model.max_steps
        self.actions = unrolled(len(model.space.actions))
        # With one outcome for each state and action, there is nothing to search and nothing to draw.
        self.is_certain = Fixed(bool((np.diff(model.offsets) == 1).all()))
        self.offsets, self.next_state = model.offsets, model.next_state
        self.reward, self.terminated = model.reward, model.terminated
        self.totals = read_only(np.ones(0) if self.is_certain else _running_totals(model.probability, model.offsets))
        self.starts: Array = read_only(np.flatnonzero(model.start).astype(np.uint32))
        self.start_totals = read_only(np.cumsum(model.start[self.starts]))
        legal_in = model.space.legal_in
        self.has_limits = Fixed(legal_in is not None)
        self.legal_in: Array = read_only(np.array(() if legal_in is None else legal_in, np.uint32))

    def reset(self, random: Random) -> int:
        if len(self.starts) == 1:
            return whole(self.starts[0])
        return whole(self.starts[unsigned(_pick(self.start_totals, 0, len(self.starts) - 1, random.uniform()))])

    def step(self, state: int, action: int, random: Random) -> Outcome:
        row = unsigned(state * self.actions + action)
        if not self.is_certain:
            first, last = self.offsets[row], self.offsets[row + unsigned(1)] - 1
            row = unsigned(_pick(self.totals, first, last, random.uniform()))
        return Outcome(whole(self.next_state[row]), self.reward[row], self.terminated[row], False, 1.0)

    def legal(self, state: int) -> int:
        return whole(self.legal_in[unsigned(state)]) if self.has_limits else 0
