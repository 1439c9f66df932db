"""The inner loops of planning. They fill arrays that the caller has made, which keeps them quick to compile."""

import math
import sys

from learners.arrays import Flags, Floats, Integers
from learners.machine import compiled, kernel, unsigned, whole

EPSILON = sys.float_info.epsilon
Rows = tuple[Integers, Integers, Floats, Floats, float, tuple[int, ...]]
"""Each choice's first row; each row's next state and chance; each choice's reward; γ; and a ruler.

The ruler is empty, or as long as every choice is wide. A tuple's length is compiled in, so that unrolls the loops.
"""


@compiled
def _extent(rows: Rows, choice: int) -> tuple[int, int]:
    """Return a choice's first row, and how many it has."""
    first_row, width = rows[0], len(rows[5])
    if width:
        return whole(choice) * width, width
    first = first_row[unsigned(choice)]
    return first, first_row[unsigned(choice + 1)] - first


@compiled
def _worth(rows: Rows, choice: int, values: Floats) -> float:
    """r + γ·Σ p·V(s′)"""
    _, next_state, chance, reward, gamma, _ = rows
    first, width = _extent(rows, choice)
    onward, row = 0.0, 0
    while row < width:
        onward += chance[unsigned(first + row)] * values[next_state[unsigned(first + row)]]
        row += 1
    return reward[unsigned(choice)] + gamma * onward


@compiled
def _best(first_choice: Integers, rows: Rows, state: int, values: Floats) -> tuple[int, float, float]:
    """Return a state's best choice, its worth, and the worth of the runner-up."""
    best_choice, best, second = first_choice[state], -math.inf, -math.inf
    for choice in range(first_choice[state], first_choice[state + 1]):
        worth = _worth(rows, choice, values)
        best_choice = choice if worth > best else best_choice
        best, second = max(best, worth), max(second, min(best, worth))
    return best_choice, best, second


@compiled
def _copy(rows: Rows, choice: int, next_state: Integers, chance: Floats, place: int) -> int:
    """Copy a choice's rows to a place, and return the place after them."""
    row, width = _extent(rows, choice)
    end = row + width
    while row < end:
        next_state[unsigned(place)], chance[unsigned(place)] = rows[1][unsigned(row)], rows[2][unsigned(row)]
        row, place = row + 1, place + 1
    return place


@kernel
def sweep_best(
    first_choice: Integers, rows: Rows, values: Floats, out: Floats, chosen: Integers
) -> tuple[float, float]:
    """Give each state the worth of its best choice, and return the least and the greatest change."""
    low, high = math.inf, -math.inf
    for state in range(len(out)):
        chosen[state], out[state], _ = _best(first_choice, rows, state, values)
        low, high = min(low, out[state] - values[state]), max(high, out[state] - values[state])
    return low, high


@kernel
def improve(
    first_choice: Integers,
    rows: Rows,
    chain: Rows,
    values: Floats,
    out: Floats,
    chosen: Integers,
    lead: Floats,
    drift: float,
) -> tuple[float, float]:
    """As `sweep_best`, but keep the chosen rows in `chain`, and keep to any choice whose lead outlasts the drift."""
    low, high = math.inf, -math.inf
    for state in range(len(out)):
        if lead[state] > drift:
            best = _worth(chain, state, values)
            lead[state] -= drift
        else:
            choice, best, second = _best(first_choice, rows, state, values)
            lead[state] = best - second
            if choice != chosen[state]:
                chosen[state], chain[3][state] = choice, rows[3][unsigned(choice)]
                first, room = _extent(chain, state)
                for row in range(_copy(rows, choice, chain[1], chain[2], first), first + room):
                    chain[1][row], chain[2][row] = state, 0.0
        low, high = min(low, best - values[state]), max(high, best - values[state])
        out[state] = best
    return low, high


@kernel
def sweep_chain(rows: Rows, values: Floats, spare: Floats, residuals: Floats) -> int:
    """Sweep states that have one choice each, to and fro between two arrays, until `residuals` is full or one is 0."""
    for sweep in range(len(residuals)):
        residual = 0.0
        for state in range(len(values)):
            worth = _worth(rows, state, values)
            residual = max(residual, abs(worth - values[state]))
            spare[state] = worth
        values, spare = spare, values
        residuals[sweep] = residual
        if residual == 0:
            return sweep + 1
    return len(residuals)


@kernel
def weigh_choices(rows: Rows, values: Floats, out: Floats) -> None:
    for choice in range(len(out)):
        out[choice] = _worth(rows, choice, values)


@kernel
def average_rewards(first_row: Integers, chance: Floats, reward: Floats, out: Floats) -> tuple[int, float]:
    """Find each choice's expected reward. Return the most rows that one has, and the most that cancels in one."""
    widest, cancelled = 0, 0.0
    for choice in range(len(out)):
        total, size, width = 0.0, 0.0, first_row[choice + 1] - first_row[choice]
        for row in range(first_row[choice], first_row[choice + 1]):
            share = chance[unsigned(row)] * reward[unsigned(row)]
            total, size = total + share, size + abs(share)
        # A fair bet must come to exactly 0, or repeating it for ever would seem to gain or lose without limit.
        out[choice] = total if abs(total) > EPSILON * size else 0.0
        widest, cancelled = max(widest, width), max(cancelled, size - abs(total))
    return widest, cancelled


@kernel
def copy_choices(
    rows: Rows, choices: Integers, first_row: Integers, next_state: Integers, chance: Floats, reward: Floats
) -> None:
    for place in range(len(choices)):
        first_row[place + 1] = _copy(rows, choices[place], next_state, chance, first_row[place])
        reward[place] = rows[3][unsigned(choices[place])]


@kernel
def find_absorbing(first_row: Integers, next_state: Integers, out: Flags) -> None:
    """Mark the states whose rows, from `first_row[state]` on, all lead back to them."""
    for state in range(len(out)):
        row = first_row[state]
        while row < first_row[state + 1] and next_state[row] == state:
            row += 1
        out[state] = row == first_row[state + 1]


@kernel
def list_entrances(first_row: Integers, next_state: Integers, free: Integers, out: Integers) -> None:
    """List the choices by the states that they lead to. `free` is where each state's list begins."""
    for choice in range(len(first_row) - 1):
        for row in range(first_row[choice], first_row[choice + 1]):
            state = next_state[unsigned(row)]
            out[unsigned(free[state])] = choice
            free[state] += 1


@kernel
def search(
    links: tuple[Integers, Integers, Integers], unused: Flags, needed: Integers, depth: Integers, queue: Integers
) -> None:
    """Search breadth first from the states of depth 0, which head the queue. A state joins after `needed` links.

    `links` holds where each state's list begins, the lists of links, and the state that each link leads to.
    """
    first, listed, leads_to = links
    head, tail = 0, 0
    while tail < len(queue) and queue[tail] >= 0:
        tail += 1
    while head < tail:
        state = queue[head]
        head += 1
        for place in range(first[state], first[state + 1]):
            link = listed[unsigned(place)]
            if unused[link]:
                unused[link] = False
                other = leads_to[link]
                needed[other] -= 1
                if needed[other] == 0 and depth[other] < 0:
                    depth[other], queue[tail] = depth[state] + 1, other
                    tail += 1
