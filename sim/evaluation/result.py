"""What an evaluation found, and the file that keeps it."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal

import cattrs
import orjson
from attrs import asdict, field, frozen

from learners.errors import BadInput
from learners.estimators.bootstrap import Interval
from sim.recipe import Recipe

FILE_NAME = "evaluation.json"
FORMAT = 1
TITLES = {
    "is": "importance sampling",
    "wis": "weighted",
    "pdis": "per-decision",
    "wpdis": "weighted per-decision",
    "dr": "doubly robust",
    "wdr": "weighted doubly robust",
    "fqe": "fitted Q evaluation",
}
Separation = Literal["independent", "held-out", "cross-fitted", "unchecked", "none"]


@frozen(kw_only=True)
class Evaluation:
    verdict: Literal["better", "worse", "this data cannot tell"]
    why: str
    reliable: bool
    """False where the data is too thin for the intervals to mean 95%."""
    policy: str
    source: str
    gamma: float
    episodes: int
    steps: int
    participants: int | None
    """How many were resampled; None where episodes were."""
    truncated: float
    """The share of episodes that were cut off."""
    ess: float
    """The effective sample size, in episodes."""
    unsupported: float
    """The policy's mean probability, over the logged steps, of actions never logged in that state."""
    unsupported_episodes: float
    """The estimated share of the policy's own episodes that would hold such an action."""
    behaviour: Interval
    """The logged episodes' own mean return."""
    estimates: dict[str, Interval | None]
    """By the keys of TITLES."""
    reasons: dict[str, str]
    """Why an estimate is None."""
    difference: Interval | None
    """`wdr` less the behaviour's return, paired. The verdict rests on it."""
    probabilities: str
    """Where the behaviour's came from: logged, uniform, estimated or file."""
    separation: Separation
    """How the episodes judged were kept apart from those that the policy was learned from."""
    resamples: int
    notes: tuple[str, ...]
    recipe: Recipe = field(factory=Recipe)

    def document(self) -> dict[str, Any]:
        return asdict(self)

    def save(self, folder: str | PathLike[str]) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with (Path(folder) / FILE_NAME).open("xb") as file:
            file.write(orjson.dumps({"format": FORMAT, **self.document()}, option=orjson.OPT_INDENT_2))


def is_evaluation(folder: str | PathLike[str]) -> bool:
    return (Path(folder) / FILE_NAME).is_file()


def load_evaluation(folder: str | PathLike[str]) -> Evaluation:
    """Return the evaluation that `tdlab evaluate --out` saved in a folder."""
    path = Path(folder) / FILE_NAME
    try:
        document = dict(orjson.loads(path.read_bytes()))
        if document.pop("format") != FORMAT:
            raise ValueError("another version of tdlab wrote it")
        found = cattrs.structure(document, Evaluation)
        if found.estimates.keys() != TITLES.keys():
            raise ValueError("it lists other estimators")
    except (OSError, ValueError, TypeError, KeyError, cattrs.BaseValidationError) as error:
        mend = "Make one with `tdlab evaluate --out`."
        raise BadInput(f"{path}: this is no saved evaluation ({error}). {mend}") from None
    return found
