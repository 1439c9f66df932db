"""A solution as a file, from which it can be shown again without its model."""

from os import PathLike
from pathlib import Path
from typing import Any, Self

import cattrs
import numpy as np
import orjson
from attrs import asdict, field, frozen

from learners.arrays import Flags, Floats
from learners.errors import BadInput
from learners.planning import Plan
from learners.space import Space
from sim.recipe import Recipe

FILE_NAME = "solution.json"
FORMAT = 1
SETTINGS_FILE = "scenario.toml"
"""What a recipe calls a scenario that has no file of its own."""


def _floats(numbers: Any) -> Floats:
    """JSON has no −∞, so null stands for it."""
    array = np.array(numbers, float)
    return np.where(np.isnan(array), -np.inf, array)


def _texts(texts: Any) -> tuple[str, ...]:
    return tuple(map(str, texts))


def _flags(flags: Any) -> Flags:
    return np.array(flags, bool)


@frozen(kw_only=True, eq=False)
class Attempt:
    """The sweeps from one of several initial values."""

    initial: str = field(converter=str)
    start_value: float = field(converter=float)
    distance: float = field(converter=float)
    """The largest difference between the values that these sweeps ended with and those of the first attempt."""
    residuals: Floats = field(converter=_floats)

    @classmethod
    def of(cls, initial: object, plan: Plan, first: Plan) -> Self:
        finite = np.isfinite(first.values)
        return cls(
            initial=f"{initial:g}" if isinstance(initial, float) else orjson.dumps(initial).decode(),
            start_value=plan.start_value,
            distance=abs(plan.values[finite] - first.values[finite]).max(),
            residuals=plan.residuals,
        )


@frozen(kw_only=True, eq=False)
class SolutionRecord:
    name: str = field(converter=str)
    method: str = field(converter=str)
    gamma: float = field(converter=float)
    policy_name: str | None
    """What was evaluated; None where the values are the optimal ones."""
    start_value: float = field(converter=float)
    error_bound: float = field(converter=float)
    max_steps: int | None
    start_value_within_limit: float | None
    labels: tuple[str, ...] = field(converter=_texts)
    actions: tuple[str, ...] = field(converter=_texts)
    picture: tuple[str, ...] = field(converter=_texts)
    live: Flags = field(converter=_flags)
    """By state, whether an action is ever taken there."""
    values: Floats = field(converter=_floats)
    policy: Floats = field(converter=_floats)
    """By state and action; optimal actions that tie share the probability."""
    residuals: Floats = field(converter=_floats)
    attempts: tuple[Attempt, ...]
    settings: dict[str, Any] = field(factory=dict, converter=dict)
    """Those of the scenario's keys that bear on a solution."""
    recipe: Recipe = field(factory=Recipe)

    def __attrs_post_init__(self) -> None:
        shape = len(self.labels), len(self.actions)
        if self.policy.shape != shape or not self.values.shape == self.live.shape == shape[:1]:
            raise ValueError("its tables differ in size")
        if self.picture and {len(row) * len(self.picture) for row in self.picture} != {len(self.labels)}:
            raise ValueError("its picture does not fit its states")

    @property
    def space(self) -> Space:
        return Space(actions=self.actions, states=len(self.labels), labels=self.labels, picture=self.picture)

    @staticmethod
    def require_room(folder: str | PathLike[str]) -> None:
        path = Path(folder)
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise BadInput(f"{path} exists already, and is never overwritten. Give --out a new folder.")

    def save(self, folder: str | PathLike[str]) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with (Path(folder) / FILE_NAME).open("xb") as file:
            file.write(orjson.dumps({"format": FORMAT, **asdict(self)}, option=orjson.OPT_SERIALIZE_NUMPY))


def is_solution(folder: str | PathLike[str]) -> bool:
    return (Path(folder) / FILE_NAME).is_file()


def load_solution(folder: str | PathLike[str]) -> SolutionRecord:
    """Return the solution that `tdlab solve --out` saved in a folder."""
    path = Path(folder) / FILE_NAME
    try:
        document = dict(orjson.loads(path.read_bytes()))
        if document.pop("format") != FORMAT:
            raise ValueError("another version of tdlab wrote it")
        document["attempts"] = tuple(Attempt(**keys) for keys in document["attempts"])
        document["recipe"] = cattrs.structure(document.get("recipe", {}), Recipe)
        return SolutionRecord(**document)
    except (OSError, ValueError, TypeError, KeyError, cattrs.BaseValidationError) as error:
        raise BadInput(f"{path}: this is no saved solution ({error}). Make one with `tdlab solve --out`.") from None
