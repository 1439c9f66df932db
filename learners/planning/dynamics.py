"""A model as planning sees it: states own choices, and a choice has an expected reward and rows that go on."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from attrs import evolve, frozen

from learners.arrays import Array, Flags, Floats, Integers
from learners.model import Model
from learners.planning import loops
from learners.space import read_only

_WORTH_UNROLLING = 50_000
"""The states from which loops compiled for one width repay their compiling."""


class Sweep(NamedTuple):
    """The values after a sweep, each state's best choice, and the least and greatest change."""

    values: Floats
    chosen: Integers
    low: float
    high: float

    @property
    def residual(self) -> float:
        return max(-self.low, self.high) + 0.0


def starts_of(counts: Array) -> Integers:
    """Return where each of a run of lists begins, given their lengths, and then where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


@frozen(kw_only=True, eq=False)
class Dynamics:
    """Every state has a choice. Outcomes that terminate have no row, so a choice's chances may sum to less than 1."""

    first_choice: Integers
    first_row: Integers
    next_state: Integers
    chance: Floats
    reward: Floats
    ends: Flags
    """By choice, whether it may end the episode."""
    gamma: float
    widest: int
    """The most terms in the sum for one choice."""
    cancelled: float
    """The most that cancels in one expected reward."""

    @classmethod
    def of(cls, model: Model, gamma: float) -> Self:
        """Return the dynamics whose choices are the model's pairs that `choosable` marks."""
        offsets, (states, actions) = model.offsets, model.shape
        first_choice: Integers = np.arange(0, states * actions + 1, actions)
        if not model.legal().all():
            pairs = choosable(model)
            offsets, first_choice = offsets[np.append(pairs, True)], starts_of(pairs.sum(axis=1))
        reward = np.empty(len(offsets) - 1)
        widest, cancelled = loops.average_rewards(offsets, model.probability, model.reward, reward)
        first_row, next_state, chance, ends = offsets, model.next_state, model.probability, offsets[1:] == offsets[:-1]
        if model.terminated.any():
            goes_on = ~model.terminated
            first_row, next_state, chance = starts_of(goes_on)[offsets], next_state[goes_on], chance[goes_on]
            ends |= np.diff(first_row) < np.diff(offsets)
        return cls(
            first_choice=first_choice,
            first_row=first_row,
            next_state=next_state,
            chance=chance,
            reward=reward,
            ends=ends,
            gamma=float(gamma),
            widest=widest,
            cancelled=cancelled,
        )

    @property
    def states(self) -> int:
        return len(self.first_choice) - 1

    @property
    def is_even(self) -> bool:
        """Whether every choice has as many rows as the widest."""
        return len(self.chance) == len(self.reward) * self.widest

    @cached_property
    def rows(self) -> loops.Rows:
        # Read-only throughout, since each mix of writable and read-only arrays would be compiled anew.
        arrays = (self.first_row, self.next_state, self.chance, self.reward)
        ruler = (0,) * self.widest if self.is_even and self.states >= _WORTH_UNROLLING and self.widest <= 8 else ()
        return *(read_only(array.view()) for array in arrays), self.gamma, ruler  # type: ignore[return-value]

    @cached_property
    def largest_reward(self) -> float:
        return float(max(self.reward.max(), -self.reward.min()))

    @cached_property
    def owner(self) -> Integers:
        """By choice, its state."""
        return np.repeat(np.arange(self.states, dtype=np.uint32), np.diff(self.first_choice))

    @cached_property
    def row_choice(self) -> Integers:
        return np.repeat(np.arange(len(self.reward), dtype=np.uint32), np.diff(self.first_row))

    @cached_property
    def entrances(self) -> tuple[Integers, Integers]:
        """Where each state's list begins, and the lists of the choices that may lead to each."""
        first = starts_of(np.bincount(self.next_state, minlength=self.states))
        choices = np.empty(len(self.next_state), np.uint32)
        loops.list_entrances(self.first_row, self.next_state, first.copy(), choices)
        return first, choices

    def count(self, choices: Flags) -> Integers:
        """Return how many of the marked choices each state has."""
        return np.bincount(self.owner[choices], minlength=self.states)

    def best(self, scores: Floats) -> Floats:
        """Return, by choice, the highest score of its state."""
        return np.maximum.reduceat(scores, self.first_choice[:-1])[self.owner]

    def only(self, choices: Flags) -> Self:
        """Return the dynamics with just the marked choices, of which every state must have one."""
        return self.keeping(np.flatnonzero(choices), self.count(choices))

    def chance_of(self, rows: Flags) -> Floats:
        """Return, by choice, the chance of the marked rows."""
        return np.bincount(self.row_choice[rows], self.chance[rows], len(self.reward)).astype(float)

    def rounding(self, values: Floats) -> float:
        """Return a bound on the floating-point error in the worth of a choice that is near its state's value."""
        size = max(values.max(initial=0), -values.min(initial=0))
        return float((self.widest + 2) * loops.EPSILON * (size + min(2 * size, self.largest_reward) + self.cancelled))

    def worth(self, values: Floats) -> Floats:
        """Return r + γ·Σ p·V(s′) for each choice."""
        worth = np.empty(len(self.reward))
        loops.weigh_choices(self.rows, values, worth)
        return worth

    def sweep(self, values: Floats) -> Sweep:
        """Apply the optimality operator."""
        out, chosen = np.empty(self.states), np.empty(self.states, np.int64)
        return Sweep(out, chosen, *loops.sweep_best(self.first_choice, self.rows, values, out, chosen))

    def follow(self, values: Floats, sweeps: int, in_place: bool = False) -> tuple[Floats, Floats]:
        """Sweep dynamics with one choice a state, overwriting `values`. Return the values and each sweep's residual."""
        spare, residuals = values if in_place else np.empty(self.states), np.empty(sweeps)
        done = loops.sweep_chain(self.rows, values, spare, residuals)
        return spare if done % 2 else values, residuals[:done]

    def keeping(self, choices: Integers, counts: Integers | None = None) -> Self:
        """Return the dynamics with just these choices, of which each state in turn has its count, or else one."""
        room = min(len(self.chance), len(choices) * self.widest)
        first_row, reward = np.zeros(len(choices) + 1, np.int64), np.empty(len(choices))
        next_state, chance = np.empty(room, np.uint32), np.empty(room)
        loops.copy_choices(self.rows, choices, first_row, next_state, chance, reward)
        return evolve(
            self,
            first_choice=np.arange(len(choices) + 1) if counts is None else starts_of(counts),
            first_row=first_row,
            next_state=next_state[: first_row[-1]],
            chance=chance[: first_row[-1]],
            reward=reward,
            ends=self.ends[choices],
        )

    def regrouped(self, place: Integers, kept: Flags) -> Self:
        """Return the dynamics of the kept choices with each state moved to its `place`, which states may share."""
        choices = np.flatnonzero(kept)
        owners = place[self.owner[choices]]
        moved = self.keeping(choices[np.argsort(owners, kind="stable")], np.bincount(owners))
        return evolve(moved, next_state=place.astype(np.uint32)[moved.next_state])

    def ending(self, choices: Flags, reward: Floats) -> Self:
        """Return the dynamics in which the marked choices end the episode, with their entry of `reward`."""
        widths = np.diff(self.first_row)
        rows = np.repeat(~choices, widths)
        return evolve(
            self,
            first_row=starts_of(widths * ~choices),
            next_state=self.next_state[rows],
            chance=self.chance[rows],
            reward=np.where(choices, reward, self.reward),
            ends=self.ends | choices,
        )

    def mixed(self, shares: Floats) -> Self:
        """Return the chain, with one choice a state, of a policy that takes each choice with its share."""
        taken = shares > 0
        used = self.only(taken)
        firsts, paid = used.first_choice[:-1], used.reward * shares[taken]
        reward = np.add.reduceat(paid, firsts)
        return evolve(
            used,
            first_choice=np.arange(self.states + 1),
            first_row=used.first_row[used.first_choice],
            chance=used.chance * shares[taken][used.row_choice],
            reward=reward,
            ends=np.logical_or.reduceat(used.ends, firsts),
            widest=self.widest * int(np.diff(used.first_choice).max()),
            cancelled=self.cancelled + float((np.add.reduceat(abs(paid), firsts) - abs(reward)).max()),
        )


def choosable(model: Model) -> Flags:
    """Return the legal pairs, and the first pair of each state that has none: it ends at once, for nothing."""
    pairs = model.legal()
    pairs[:, 0] |= ~pairs.any(axis=1)
    return pairs
