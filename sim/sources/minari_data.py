"""Minari data sets, as tables of steps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import polars as pl

from learners.arrays import Array
from learners.errors import BadInput
from sim.tables.layout import numbered_from
from sim.tables.reading import PART_ROWS
from sim.tables.table import Table


def data_folder(path: Path) -> Path | None:
    """Return where a Minari data set keeps its episodes, if the path is one."""
    return next((folder for folder in (path / "data", path) if (folder / "metadata.json").is_file()), None)


def open_folder(folder: Path) -> Any:
    try:
        import minari

        # Without these two, Minari would find them by making the environment that the data names, and so run its code.
        if not {"observation_space", "action_space"} <= set(orjson.loads((folder / "metadata.json").read_bytes())):
            raise ValueError("metadata.json does not give the spaces")
        return minari.MinariDataset(folder)
    except ImportError as error:
        raise BadInput(f'{folder}: reading this needs {error.name or error}. Install "tdlab[minari]".') from None
    except (ValueError, KeyError, TypeError, AssertionError, OSError) as error:
        mend = "If you trust it, pass minari.load_dataset(...) to sim.load; if it is other data, name its files."
        raise BadInput(f"{folder}: this cannot be read as a Minari data set ({error}). {mend}") from None


def parts(name: str, data_set: Any) -> Iterator[Table]:
    space = data_set.action_space
    if type(space).__name__ != "Discrete":
        raise BadInput(f"{name}: its actions are {space}, but only discrete actions can be learned from.")
    held: list[dict[str, Array]] = []
    first = rows = 0
    for count, episode in enumerate(data_set.iterate_episodes(), 1):
        held.append(_columns(episode))
        rows += len(episode.rewards)
        if rows >= PART_ROWS or count == len(data_set):
            frame = pl.DataFrame({key: np.concatenate([one[key] for one in held]) for key in held[0]})
            yield Table(name, frame, numbered_from(first, frame))
            held, first, rows = [], first + rows, 0


def _columns(episode: Any) -> dict[str, Array]:
    states = _flat(episode.observations)
    return {
        "episode": np.full(len(episode.rewards), int(episode.id)),
        "state": states[:-1],
        "action": episode.actions,
        "reward": episode.rewards,
        "next_state": states[1:],
        "terminated": episode.terminations,
        "truncated": episode.truncations,
    }


def _flat(observations: Any) -> Array:
    """Return one row of numbers for each observation, however its space nests them."""
    if isinstance(observations, dict | tuple):
        members = observations.values() if isinstance(observations, dict) else observations
        return np.column_stack([_flat(member) for member in members])
    array = np.asarray(observations)
    return array if array.ndim == 1 else array.reshape(len(array), -1)
