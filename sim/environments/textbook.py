"""Small problems, each of which makes one point."""

from statistics import NormalDist
from string import ascii_uppercase
from typing import Annotated

import numpy as np

from learners.errors import BadKey
from learners.keys import Fraction, NonNegative, Range
from learners.model import Model, Outcomes, Start
from learners.space import Space, numbered

Length = Annotated[int, Range("a whole number from 1 to 10,000,000", 1, 10**7)]


def random_walk(
    states: Length = 5, jump: Length = 1, left_reward: float = 0.0, right_reward: float = 1.0, steered: bool = False
) -> Model:
    """A walk from the middle of a row of states until it leaves by one end (Sutton and Barto, example 6.2).

    A step goes up to `jump` states to either side. The side is left to chance, or if `steered` it is the action.
    """
    if states * jump > 2 * 10**7:
        raise BadKey("jump", f"states × jump is {states * jump:,}. Keep it to 20,000,000.")
    state, moves = np.arange(states)[:, None], np.concatenate([np.arange(-jump, 0), np.arange(1, jump + 1)])
    landed = state + moves
    left, right = landed < 0, landed >= states
    actions = ("left", "right") if steered else ("step",)
    outcomes = Outcomes(
        state,
        (moves > 0) & steered,
        landed.clip(0, states - 1),
        len(actions) / len(moves),
        np.select([left, right], [left_reward, right_reward]),
        left | right,
    )
    labels = tuple(ascii_uppercase[:states]) if states <= len(ascii_uppercase) else numbered(states + 1)[1:]
    start = (np.arange(states) == (states - 1) // 2).astype(float)
    return Model.from_outcomes(Space(actions=actions, states=states, labels=labels), outcomes, start)


def gambler(
    heads: Fraction = 0.4,
    goal: Annotated[int, Range("a whole number from 2 to 5,000", 2, 5000)] = 100,
    start: Start | None = None,
) -> Model:
    """Stakes on a coin until the goal is reached, which pays 1, or all is lost (Sutton and Barto, example 4.3)."""
    capitals, stakes = np.arange(goal + 1), np.arange(1, goal // 2 + 1)
    capital, action = np.nonzero(stakes <= np.minimum(capitals, goal - capitals)[:, None])
    after = capital + np.outer([1, -1], stakes[action])
    outcomes = Outcomes(capital, action, after, [[heads], [1 - heads]], after == goal, (after == goal) | (after == 0))
    space = Space(actions=numbered(len(stakes) + 1)[1:], states=goal + 1)
    return Model.from_outcomes(space, outcomes, goal // 2 if start is None else start)


def two_doors(
    left_chance: Fraction = 0.4, right_chance: Fraction = 0.8, left_prize: float = 1.0, right_prize: float = 1.0
) -> Model:
    """One choice between two doors, each of which pays its prize with some chance, and otherwise nothing."""
    doors = {"left": (left_chance, left_prize), "right": (right_chance, right_prize)}
    rows = [
        ("hall", door, "hall", probability, reward, True)
        for door, (chance, prize) in doors.items()
        for probability, reward in ((chance, prize), (1 - chance, 0.0))
    ]
    return Model.from_rows(rows, start="hall")


def maximisation_bias(
    bets: Annotated[int, Range("a whole number from 1 to 1,000", 1, 1000)] = 10,
    mean: float = -0.1,
    deviation: NonNegative = 1.0,
) -> Model:
    """Going left leads to many noisy bets that all lose on average (Sutton and Barto, example 6.7).

    A bet pays one of 100 equally likely quantiles of a normal distribution, scaled to have exactly this deviation.
    """
    noise = np.array([NormalDist().inv_cdf((rank + 0.5) / 100) for rank in range(100)])
    rewards = mean + deviation * noise / noise.std()
    rows = [("A", "left", "B", 1.0, 0.0, False), ("A", "right", "end", 1.0, 0.0, True)]
    rows += [("B", f"bet-{bet + 1}", "end", 0.01, reward, True) for bet in range(bets) for reward in rewards]
    return Model.from_rows(rows, start="A")


def baird() -> Model:
    """Seven states with no reward and no end, on which off-policy linear TD diverges (Baird, 1995)."""
    states = range(1, 8)
    rows = [(state, "dashed", upper, 1 / 6, 0.0, False) for state in states for upper in states[:-1]]
    rows += [(state, "solid", states[-1], 1.0, 0.0, False) for state in states]
    return Model.from_rows(rows, start=list(states))
