"""Grids drawn as text, and the textbook's own."""

import numpy as np

from learners.arrays import Array, Flags, Floats, Integers
from learners.errors import BadKey
from learners.keys import Fraction
from learners.model import Model, Outcomes
from learners.space import Space, numbered

OPEN, WALL, START, GOAL, CLIFF = ".#SGC"
MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
"""Up, right, down and left, in rows and columns: the order of Gymnasium's cliff."""
MOST_CELLS = 2_250_000


def grid(
    map: str,
    step_reward: float = -1.0,
    rewards: dict[str, float] | None = None,
    goals: str = GOAL,
    slip: Fraction = 0.0,
    wind: tuple[int, ...] = (),
) -> Model:
    """A grid drawn as text, with walls, starts, goals, cliffs, rewards, slip and wind.

    A step pays what `rewards` gives for the character that it ends on, or else `step_reward`. The characters in `goals`
    end the episode, and a cliff sends the walker back to a start. With chance `slip` a move goes to one side or the
    other. `wind` is how many cells each column pushes upward whoever steps from it.
    """
    picture = _picture(map)
    cells = np.array(picture).view("U1").reshape(len(picture), -1)
    _check_characters(cells, rewards or {}, goals)
    is_wall, is_goal, is_start = (cells == WALL).ravel(), np.isin(cells, list(goals)).ravel(), (cells == START).ravel()
    pay = np.full(cells.size, step_reward)
    for character, reward in {CLIFF: -100.0, **(rewards or {})}.items():
        pay[cells.ravel() == character] = reward

    turns, chances = ([0, 1, 3], [1 - slip, slip / 2, slip / 2]) if slip else ([0], [1.0])
    state, action = np.arange(cells.size)[:, None, None], np.arange(len(MOVES))[:, None]
    # Goals and walls are states too, so that state = row × width + column. Nothing more happens in them.
    is_over = (is_wall | is_goal)[state]
    landed = _landings(cells == WALL, _wind(wind, cells.shape))[:, (action + turns) % len(MOVES)]
    landed = np.where(is_over, state, landed)
    outcomes = Outcomes(state, action, landed, chances, np.where(is_over, 0.0, pay[landed]), is_over | is_goal[landed])
    start = is_start / is_start.sum()
    if CLIFF not in goals and (cells == CLIFF).any():
        outcomes = _sent_back(outcomes, (cells == CLIFF).ravel(), start)
    return Model.from_outcomes(Space(actions=numbered(len(MOVES)), states=cells.size, picture=picture), outcomes, start)


def _picture(text: str) -> tuple[str, ...]:
    rows = tuple(filter(None, ("".join(line.split()) for line in text.splitlines())))
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise BadKey("map", f"row {number} has {len(row)} cells and row 1 has {len(rows[0])}. Make them equal.")
    if not any(START in row for row in rows):
        raise BadKey("map", f'there is no start. Mark a cell with "{START}".')
    if len(rows) * len(rows[0]) > MOST_CELLS:
        raise BadKey("map", f"it has {len(rows) * len(rows[0]):,} cells. Keep to {MOST_CELLS:,}.")
    return rows


def _check_characters(cells: Array, rewards: dict[str, float], goals: str) -> None:
    if (unknown := ~np.isin(cells, [OPEN, WALL, START, GOAL, CLIFF, *goals, *rewards])).any():
        row, column = np.argwhere(unknown)[0]
        raise BadKey(
            "map",
            f'"{cells[row, column]}" in row {row + 1}, column {column + 1} means nothing. Use . (open), # (wall), '
            "S (start), G (goal) or C (cliff), or name it in rewards or goals.",
        )
    for key, characters in (("rewards", list(rewards)), ("goals", [] if goals == GOAL else list(goals))):
        for character in characters:
            if character == WALL or not (cells == character).any():
                raise BadKey(key, f'no step can end on "{character}". Name a character of the map that is no wall.')
    if START in goals:
        raise BadKey("goals", f'an episode cannot end where it starts. Remove "{START}".')


def _wind(wind: tuple[int, ...], shape: tuple[int, ...]) -> Integers:
    height, width = shape
    if wind and len(wind) != width:
        raise BadKey("wind", f"it has {len(wind)} numbers for {width} columns. Give one for each column.")
    return np.array([max(-height, min(push, height)) for push in wind] or [0] * width)


def _landings(walls: Flags, wind: Integers) -> Integers:
    """Return, by cell and move, where the walker ends up: across first, then up or down until something blocks it."""
    blocked = np.pad(walls, 1, constant_values=True)
    row, column = (index.reshape(-1, 1) for index in np.indices(walls.shape))
    fall = MOVES[:, 0] - wind[column]
    column = np.where(blocked[row + 1, column + MOVES[:, 1] + 1], column, column + MOVES[:, 1])
    for distance in range(abs(fall).max()):
        onward = row + np.sign(fall) * (abs(fall) > distance)
        row = np.where(blocked[onward + 1, column + 1], row, onward)
    return row * walls.shape[1] + column


def _sent_back(outcomes: Outcomes, is_cliff: Flags, start: Floats) -> Outcomes:
    """Replace each outcome that lands on a cliff by one for each start."""
    columns = [column.ravel() for column in np.broadcast_arrays(*outcomes)]
    falls, starts = is_cliff[columns[2]], np.flatnonzero(start)
    if falls.sum() * len(starts) > 10 * MOST_CELLS:
        raise BadKey("map", "each cliff leads to each start, and there are too many such pairs. Use fewer starts.")
    fallen = [np.repeat(column[falls], len(starts)) for column in columns]
    fallen[2], fallen[3] = np.tile(starts, falls.sum()), fallen[3] / len(starts)
    return Outcomes(*(np.concatenate([column[~falls], more]) for column, more in zip(columns, fallen, strict=True)))


def cliff_walking(slip: Fraction = 0.0) -> Model:
    """A walk along a cliff: each step costs 1, and a fall 100 (Sutton and Barto, example 6.6)."""
    return grid("............\n" * 3 + "SCCCCCCCCCCG", slip=slip)


def windy_gridworld(slip: Fraction = 0.0) -> Model:
    """A crossing with an upward wind in the middle columns (Sutton and Barto, example 6.5)."""
    calm = "..........\n" * 3
    return grid(f"{calm}S......G..\n{calm}", slip=slip, wind=(0, 0, 0, 1, 1, 1, 2, 2, 1, 0))


def gridworld() -> Model:
    """The 4×4 grid that starts anywhere and ends in two corners (Sutton and Barto, example 4.1)."""
    return grid("GSSS\nSSSS\nSSSS\nSSSG")
