"""A stream boiled down to its distinct transitions."""

import numpy as np

from learners.errors import BadInput
from learners.machine import compiled, whole
from learners.space import Space, legal_sets
from learners.step import Legal, Step, allows

_NONE = 0


@compiled
class Transitions:
    """For each state and action, the sum of its rewards, and of the discounts with which it reached each successor.

    A successor is a next state with a set of legal actions. Those of one state and action form a tree that branches
    on the bits of the next state, so a look-up is quick however many there are. Nodes are numbered from 1.
    """

    def __init__(self, space: Space, most: int) -> None:
        self.actions, self.sets = len(space.actions), legal_sets(space)
        pairs, sets = space.states * self.actions, 1 if space.legal_sets is None else len(space.legal_sets)
        self.rewards, self.roots, self.count = np.zeros(pairs), np.zeros(pairs, np.uint32), 0
        room = 1 + min(most, pairs * space.states * sets)
        self.pair, self.next_state, self.next_legal = (np.zeros(room, np.uint32) for _ in range(3))
        self.children, self.discounts = np.zeros((room, 2), np.uint32), np.zeros(room)

    def add(self, step: Step) -> None:
        pair = step.state * self.actions + step.action
        self.rewards[pair] += step.reward
        if not step.terminated:
            self.discounts[self.node_of(pair, step)] += step.discount

    def node_of(self, pair: int, step: Step) -> int:
        if self.roots[pair] == _NONE:
            self.roots[pair] = self.new_node(pair, step)
        node, bits = whole(self.roots[pair]), step.next_state
        while self.next_state[node] != step.next_state or not self.is_set(self.next_legal[node], step.next_legal):
            if self.children[node, bits & 1] == _NONE:
                self.children[node, bits & 1] = self.new_node(pair, step)
            node, bits = whole(self.children[node, bits & 1]), bits >> 1
        return node

    def new_node(self, pair: int, step: Step) -> int:
        if self.count + 1 == len(self.pair):
            raise BadInput("fitted-q met more distinct transitions than it has room for. Raise its key `transitions`.")
        self.count += 1
        number = 0
        while not self.is_set(number, step.next_legal):
            number += 1
        self.pair[self.count], self.next_state[self.count], self.next_legal[self.count] = pair, step.next_state, number
        return self.count

    def is_set(self, number: int, legal: Legal) -> bool:
        same = True
        for action in range(self.actions):
            same &= allows(self.sets.get(number), action) == allows(legal, action)
        return same
