"""Values and policy over states of two numbers, such as the car's position and velocity."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from learners.arrays import Floats
from learners.errors import BadInput
from learners.machine import bind
from learners.steps import Vectors
from learners.values import Values
from sim.engine.pupil import Pupil
from sim.reporting.chart import (
    PALETTE,
    SHADES,
    Chart,
    colour_bar,
    colours,
    finished,
    name_axes,
    name_panel,
    panels,
    short,
)
from sim.reporting.series import Series

_SIDE = 80
_MOST_PLANES = 3
_CAR = ("Position", "Velocity"), ("push left", "coast", "push right")
_CAR_SHADES = (PALETTE[0], "#CCCCCC", PALETTE[4])
_LAST_STEPS = 1_000


def _fill(values: Values, states: Vectors, table: Floats) -> None:
    for number in range(len(table)):
        row = values.row(states.get(number))
        for action in range(len(row)):
            table[number, action] = row[action]


def surface(each: Series) -> Floats | None:
    """Return the first trial's values by row, column and action; None if that needs code that is not trusted."""
    run, stream, space = each.run, each.first, each.run.space(each.first)
    if space.dimension != 2 or not np.isfinite([space.low, space.high]).all():
        return None
    try:
        pupil = Pupil(
            each.name, each.keys, space, stream.gamma, run.scenario.library, acts=each.acts, keeps_updates=False
        )
    except BadInput:
        return None
    weights, values = run.final(stream, each.name), pupil.learner.values
    values.restore(weights)
    sides = (np.linspace(low, high, 2 * _SIDE + 1)[1::2] for low, high in zip(space.low, space.high, strict=True))
    states = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2)
    table = np.empty((len(states), weights.shape[1]))
    bind(_fill, values, Vectors(states), like=(table,))(table)
    return table.reshape(_SIDE, _SIDE, -1)


def plane_chart(series: Sequence[Series]) -> Iterator[Chart]:
    learners = [each for each in series if each.learns and each.streams][:_MOST_PLANES]
    tables = {each: table for each in learners if (table := surface(each)) is not None}
    if not tables:
        return
    across = 1 + any(each.per_action for each in tables)
    figure, every = panels(across * len(tables), across, 3.7)
    for number, (each, table) in enumerate(tables.items()):
        space, row = each.run.space(each.first), every[across * number :][:across]
        is_car = "mountaincar" in str(each.run.scenario.settings.environment).lower().replace("-", "")
        axis_names, actions = _CAR if is_car else (("First number of the state", "Second number"), space.actions)
        extent = space.low[0], space.high[0], space.low[1], space.high[1]
        image = row[0].imshow(table.max(axis=2), SHADES, aspect="auto", origin="lower", extent=extent)
        colour_bar(image, row[:1], "Value")
        row[0].plot(*_last_episode(each).T, color=PALETTE[1], linewidth=1.8, scalex=False, scaley=False)
        name_panel(row[0], each.label)
        if each.per_action:
            shades = list(_CAR_SHADES if is_car else colours(len(actions)))[: len(actions)]
            greedy = np.where(np.ptp(table, axis=2) > 0, table.argmax(axis=2), np.nan)
            limits = {"vmin": -0.5, "vmax": len(actions) - 0.5, "interpolation": "nearest"}
            row[1].imshow(greedy, ListedColormap(shades), aspect="auto", origin="lower", extent=extent, **limits)  # type: ignore[arg-type]
            patches = [Patch(color=shade) for shade in shades[:8]]
            row[1].legend(patches, [f" {short(action, 16)}" for action in actions[:8]], fontsize=9, loc="upper left")
            name_panel(row[1], "Greedy action")
        for axes in row:
            name_axes(axes, axis_names[0], axis_names[1] * (axes is row[0]), None)
    yield finished(
        figure,
        "plane",
        "Learned values and policy over the plane of states",
        f"Seed {next(iter(tables)).first.seed}. The line is its last episode, where steps were logged.",
        "States that it never came near keep their first values, and have no greedy action.",
    )


def _last_episode(each: Series) -> Floats:
    stream = each.first
    blocks = list(each.run.log.blocks(stream.trial, stream.actor, "steps", max(0, stream.steps - _LAST_STEPS)))
    if not blocks:
        return np.zeros((0, 2))
    last = blocks[-1]["episode"][-1]
    return np.concatenate([block["state"][block["episode"] == last] for block in blocks])
