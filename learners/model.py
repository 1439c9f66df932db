"""A known model of a discrete environment: what planning solves, and what a simulation samples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from attrs import evolve, frozen
from numpy.typing import ArrayLike

from learners.arrays import Array, Flags, Floats, Integers
from learners.errors import BadInput, BadKey, suggestion
from learners.space import Space, numbered, read_only

MOST_PAIRS = 50_000_000
"""The limit on states × actions."""
SLACK = 1e-5
"""How far from 1 probabilities may sum, as when thirds are written to six places. They are then scaled to 1."""

Start = str | int | list[str | int] | dict[str, float]
"""Where episodes start: a state's label, a list of equally likely labels, or each label's chance."""


class Outcomes(NamedTuple):
    """One entry for each way that an action can turn out. The columns are broadcast against each other."""

    state: ArrayLike
    action: ArrayLike
    next_state: ArrayLike
    probability: ArrayLike
    reward: ArrayLike
    terminated: ArrayLike


def _nth_outcome(index: int) -> str:
    return f"outcome {index + 1:,}"


@frozen(kw_only=True, eq=False)
class Model:
    """The outcomes of state s and action a are the rows from `offsets[s·A + a]` up to the next offset.

    An action with no outcomes is illegal in that state. Every state that a step reaches without terminating has a
    legal action. All arrays are read-only and have been validated, since kernels index with them unchecked: build a
    model with `from_outcomes`, `from_rows` or `from_dense`.
    """

    space: Space
    offsets: Integers
    """int64, one more than states × actions."""
    next_state: Integers
    """uint32."""
    probability: Floats
    reward: Floats
    terminated: Flags
    start: Floats
    """The chance of starting in each state."""
    max_steps: int | None = None
    """The environment's own time limit, if it has one."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.space.states, len(self.space.actions)

    def legal(self) -> Flags:
        """Return, by state and action, what has an outcome."""
        return (self.offsets[1:] > self.offsets[:-1]).reshape(self.shape)

    @classmethod
    def from_outcomes(
        cls,
        space: Space,
        outcomes: Outcomes,
        start: Start | Floats,
        max_steps: int | None = None,
        place: Callable[[int], str] = _nth_outcome,
    ) -> Self:
        """Build a model from numbered outcomes in any order. Successors may repeat, and a goal need not be absorbing.

        The space's legal actions are set from the outcomes. `place` names an outcome in errors, given its index.
        """
        check = _Check(space, place)
        state, action, next_state, probability, reward, terminated = check.columns(outcomes)
        pair = state * len(space.actions) + action
        totals = check.totals(pair, probability)
        legal = (totals > 0).reshape(space.states, -1)
        can_act = np.asarray(legal.any(axis=1))
        check.dead_ends(next_state, (probability > 0) & ~terminated, can_act)
        kept = np.flatnonzero(probability)
        kept = kept[np.argsort(pair[kept], kind="stable")]
        pair = pair[kept]
        return cls(
            space=_with_legal_sets(space, legal),
            offsets=read_only(np.concatenate([[0], np.bincount(pair, minlength=legal.size).cumsum()])),
            next_state=read_only(next_state[kept].astype(np.uint32)),
            probability=read_only(probability[kept] / totals[pair]),
            reward=read_only(reward[kept]),
            terminated=read_only(terminated[kept]),
            start=read_only(_start_chances(start, space, can_act)),
            max_steps=max_steps,
        )

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[Any]], start: Start, max_steps: int | None = None) -> Self:
        """Build a model from rows of (state, action, next_state, probability, reward, terminated), under any labels."""
        listed = list(rows)
        if not listed or any(len(row) != len(Outcomes._fields) for row in listed):
            raise BadInput(f"a model needs rows, each of which holds {', '.join(Outcomes._fields)}.")
        state, action, next_state, probability, reward, terminated = zip(*listed, strict=True)
        labels, states = _number(state + next_state)
        actions, chosen = _number(action)
        outcomes = Outcomes(states[: len(listed)], chosen, states[len(listed) :], probability, reward, terminated)
        return cls.from_outcomes(Space(actions=actions, states=len(labels), labels=labels), outcomes, start, max_steps)

    @classmethod
    def from_dense(
        cls,
        transitions: ArrayLike,
        rewards: ArrayLike,
        start: Start | Floats = 0,
        terminal: Sequence[int] = (),
        max_steps: int | None = None,
    ) -> Self:
        """Build a model from P[s, a, s′] and R[s, a] or R[s, a, s′]. A row of zeros in P is an illegal action.

        Entering a `terminal` state ends the episode, and such a state is worth 0 whatever its own rows say.
        """
        chances, paid = np.asarray(transitions, float), np.asarray(rewards, float)
        if chances.ndim != 3 or chances.shape[0] != chances.shape[2]:
            raise BadInput(f"transitions has the shape {chances.shape}. Give it as P[state, action, next_state].")
        if paid.shape not in (chances.shape, chances.shape[:2]):
            raise BadInput(f"rewards has the shape {paid.shape}. Give it the shape {chances.shape[:2]}, or that of P.")
        ends = np.isin(np.arange(len(chances)), list(terminal))
        if ends.sum() != len(set(terminal)):
            raise BadInput(f"terminal must list the numbers of states, from 0 to {len(chances) - 1}.")
        cells = state, action, next_state = np.nonzero((chances != 0) & ~ends[:, None, None])
        return cls.from_outcomes(
            Space(actions=numbered(chances.shape[1]), states=len(chances)),
            Outcomes(*cells, chances[cells], paid[cells[: paid.ndim]], ends[next_state]),  # type: ignore[call-arg]
            start,
            max_steps,
            lambda index: f"entry [{state[index]}, {action[index]}, {next_state[index]}]",
        )


@frozen
class _Check:
    space: Space
    place: Callable[[int], str]

    def refuse(self, wrong: Flags, problem: Callable[[int], str]) -> None:
        if wrong.any():
            first = int(wrong.argmax())
            raise BadInput(f"{self.place(first)}: {problem(first)}")

    def columns(self, outcomes: Outcomes) -> tuple[Array, ...]:
        states, actions = self.space.states, len(self.space.actions)
        if not 0 < states * actions <= MOST_PAIRS:
            raise BadInput(f"a model has from 1 to {MOST_PAIRS:,} states × actions, not {states:,} × {actions:,}.")
        try:
            columns = [column.ravel() for column in np.broadcast_arrays(*outcomes)]
            probability, reward = (column.astype(float, copy=False) for column in columns[3:5])
        except (TypeError, ValueError):
            raise BadInput("the columns of outcomes must hold numbers, and have the same length.") from None
        self.refuse(
            ~((probability >= 0) & (probability <= 1 + SLACK)),
            lambda row: f"probability is {probability[row]:g}. Make it a number from 0 to 1.",
        )
        self.refuse(~np.isfinite(reward), lambda row: f"reward is {reward[row]}. Make it a finite number.")
        numbers = map(self.below, Outcomes._fields, columns, (states, actions, states))
        return *numbers, probability, reward, self.below("terminated", columns[5], 2).astype(bool)

    def below(self, name: str, column: Array, count: int) -> Integers:
        fits = np.zeros(len(column), bool)
        if column.dtype.kind in "biuf":
            fits = (column >= 0) & (column < count) & (column.dtype.kind != "f" or column == np.floor(column))
        self.refuse(~fits, lambda row: f"{name} is {column[row]}. Make it a whole number from 0 to {count - 1}.")
        return column.astype(np.int64, copy=False)

    def totals(self, pair: Integers, probability: Floats) -> Floats:
        actions = self.space.actions
        totals = np.bincount(pair, probability, self.space.states * len(actions)).astype(float, copy=False)
        self.refuse(
            (abs(totals - 1) > SLACK)[pair],
            lambda row: (
                f'the probabilities of state "{self.space.label(pair[row] // len(actions))}" and action '
                f'"{actions[pair[row] % len(actions)]}" sum to {totals[pair[row]]:.9g}. Make them sum to 1.'
            ),
        )
        return totals

    def dead_ends(self, next_state: Integers, goes_on: Flags, can_act: Flags) -> None:
        self.refuse(
            goes_on & ~can_act[next_state],
            lambda row: (
                f'the episode goes on in state "{self.space.label(next_state[row])}", which has no action. '
                "Give that state its outcomes, or mark this one as terminated."
            ),
        )


def _number(things: Iterable[object]) -> tuple[tuple[str, ...], list[int]]:
    """Return the distinct labels in order of first appearance, and each thing's place among them."""
    places: dict[str, int] = {}
    numbers = [places.setdefault(str(thing), len(places)) for thing in things]
    return tuple(places), numbers


def _with_legal_sets(space: Space, legal: Flags) -> Space:
    # Nobody chooses in a state with no action at all, so such states alone do not call for masks.
    if legal[legal.any(axis=1)].all():
        return evolve(space, legal_sets=None, legal_in=None)
    packed = np.packbits(legal, axis=1)
    _, first, legal_in = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    return evolve(space, legal_sets=read_only(legal[first]), legal_in=read_only(legal_in.astype(np.uint32)))


def _start_chances(start: Start | Floats, space: Space, can_act: Flags) -> Floats:
    chances = start.astype(float) if isinstance(start, np.ndarray) else _by_label(start, space)
    if chances.shape != (space.states,) or not (chances >= 0).all():
        raise BadKey("start", "give each state one chance, of 0 or more.")
    if not abs(chances.sum() - 1) <= SLACK:
        raise BadKey("start", f"the chances sum to {chances.sum():.9g}. Make them sum to 1.")
    if (stuck := (chances > 0) & ~can_act).any():
        raise BadKey("start", f'state "{space.label(int(stuck.argmax()))}" has no action. Start somewhere else.')
    return chances / chances.sum()


def _by_label(start: Start, space: Space) -> Floats:
    listed = list(start) if isinstance(start, list | tuple | Mapping) else [start]
    numbers = {label: number for number, label in enumerate(space.state_labels())}
    chances = np.zeros(space.states)
    for label in listed:
        if str(label) not in numbers:
            raise BadKey("start", f'there is no state "{label}". {suggestion(str(label), list(numbers)[:10_000])}')
        chances[numbers[str(label)]] += start[label] if isinstance(start, Mapping) else 1 / len(listed)  # type: ignore[index]
    return chances
