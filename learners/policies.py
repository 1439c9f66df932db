"""Policies: the chance of each action, given the values and the situation."""

import numpy as np

from learners.arrays import Floats
from learners.keys import Fraction
from learners.machine import compiled, unsigned, whole, window
from learners.schedules import Scheduled, schedule
from learners.space import Space, read_only
from learners.step import Legal, Situation, allows, masked
from learners.values import Values, highest

_FEW = 8


@compiled
def count_legal(legal: Legal, actions: int) -> int:
    count = 0
    for action in range(actions):
        count += allows(legal, action)
    return count


@compiled
def nth_legal(legal: Legal, actions: int, nth: int) -> int:
    if legal is None:
        return nth
    for action in range(actions):
        nth -= allows(legal, action)
        if nth < 0:
            return action
    return actions - 1


@compiled
def count_tied(row: Floats, among: Legal, top: float) -> int:
    count = 0
    for action in range(len(row)):
        count += masked(among, action, row[action]) == top
    return count


@compiled
def beats_the_rest(row: Floats, among: Legal, action: int) -> bool:
    for other in range(len(row)):
        if other != action and not masked(among, action, row[action]) > masked(among, other, row[other]):
            return False
    return True


@compiled
def clear_winner(row: Floats, among: Legal) -> int:
    """Return the one best of a few actions, or −1. The processor predicts these tests, where it waits for a maximum."""
    if len(row) > _FEW:
        return -1
    for action in range(len(row)):
        if beats_the_rest(row, among, action):
            return action
    return -1


@compiled
def one_of(count: int, bits: int) -> int:
    """Return a number below `count` from a draw's lowest bits, which say nothing of how large the draw is."""
    return ((bits & 0x3FFFFFF) * count) >> 26


@compiled
def nth_tied(row: Floats, among: Legal, top: float, nth: int) -> int:
    """Counts in place of searching, since no processor can predict where a random search stops."""
    passed = 0
    for action in range(len(row) - 1):
        nth -= masked(among, action, row[action]) == top
        passed += nth >= 0
    return passed


@compiled
class Policy:
    """Subclasses write `weigh`. They may also write `choose`, to draw from the same chances faster."""

    needs_action_values = False

    def __init__(self, space: Space) -> None:
        self.chances = np.zeros(len(space.actions))

    def weigh(self, values: Values, situation: Situation) -> Floats:
        """Fill and return `self.chances`, the probability of each action. Illegal actions get 0."""
        raise NotImplementedError

    def choose(self, values: Values, situation: Situation, draw: float) -> tuple[int, float]:
        """Return the action that a uniform draw picks, and the probability that it had."""
        chances = self.weigh(values, situation)
        chosen, total = -1, 0.0
        for action in range(values.actions):
            chance = chances[action]
            if chance > 0.0 and total <= draw:
                chosen = action
            total += chance
        if chosen < 0 or not abs(total - 1.0) < 1e-6 or not allows(situation.legal, chosen):
            raise ValueError("a policy's chances must add up to 1 over the legal actions")
        return chosen, chances[chosen]

    def expect(self, values: Values, situation: Situation) -> float:
        """Return Σ π(a|s)·Q(s,a)."""
        chances = self.weigh(values, situation)
        row, total = values.row(situation.state), 0.0
        for action in range(len(row)):
            total += chances[action] * row[action]
        return total


@compiled
class Uniform(Policy):
    """Every legal action is as likely as any other."""

    def weigh(self, values: Values, situation: Situation) -> Floats:
        share = 1.0 / max(1, count_legal(situation.legal, values.actions))
        for action in range(values.actions):
            self.chances[action] = share * allows(situation.legal, action)
        return window(self.chances, 0, values.actions)

    def choose(self, values: Values, situation: Situation, draw: float) -> tuple[int, float]:
        count = count_legal(situation.legal, values.actions)
        return nth_legal(situation.legal, values.actions, whole(draw * count)), 1.0 / count


@compiled
def epsilon_greedy(epsilon: float, legal_count: int, is_greedy: bool, tied_count: int) -> float:
    return epsilon / legal_count + ((1.0 - epsilon) / tied_count if is_greedy else 0.0)


@compiled
class EpsilonGreedy(Policy):
    """With chance ε any legal action, and otherwise a best one. Tied actions share the greedy probability."""

    needs_action_values = True

    def __init__(self, space: Space, epsilon: Scheduled = 0.1) -> None:
        super().__init__(space)
        self.epsilon = schedule("epsilon", epsilon, Fraction)

    def weigh(self, values: Values, situation: Situation) -> Floats:
        epsilon = self.epsilon.at(values.visits_to(situation.state), situation)
        row, among = values.row(situation.state), values.support.among(situation)
        top = highest(row, among)
        legal, tied = count_legal(situation.legal, len(row)), count_tied(row, among, top)
        for action in range(len(row)):
            chance = epsilon_greedy(epsilon, max(1, legal), masked(among, action, row[action]) == top, max(1, tied))
            self.chances[action] = chance * allows(situation.legal, action)
        return window(self.chances, 0, values.actions)

    def choose(self, values: Values, situation: Situation, draw: float) -> tuple[int, float]:
        epsilon = self.epsilon.at(values.visits_to(situation.state), situation)
        row, among = values.row(situation.state), values.support.among(situation)
        top = highest(row, among)
        legal, tied = count_legal(situation.legal, len(row)), count_tied(row, among, top)
        bits = whole(draw * 2.0**53)
        if draw < epsilon:
            action = nth_legal(situation.legal, len(row), one_of(legal, bits))
        else:
            action = clear_winner(row, among)
            if action < 0:
                action = nth_tied(row, among, top, one_of(tied, bits))
        return action, epsilon_greedy(epsilon, legal, masked(among, action, row[unsigned(action)]) == top, tied)


def greedy(space: Space) -> Policy:
    """Always a best action. Tied actions share the probability."""
    return EpsilonGreedy(space, 0.0)


class UnlistedState(LookupError):
    """A policy's table was asked about a state that it lacks, whose number is the argument."""


@compiled
class TablePolicy(Policy):
    """Fixed chances for each discrete state. A row of NaN is a state that the table lacks."""

    def __init__(self, table: Floats) -> None:
        self.table = read_only(np.ascontiguousarray(table, np.float64))

    def weigh(self, values: Values, situation: Situation) -> Floats:
        if np.isnan(self.table[situation.state, 0]):
            raise UnlistedState(situation.state)
        return self.table[situation.state]


@compiled
class SameEverywhere(TablePolicy):
    """The chances of a table's only row, for states that are vectors."""

    def weigh(self, values: Values, situation: Situation) -> Floats:
        return self.table[0]
