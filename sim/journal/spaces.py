"""A space as a file: the labels and legal sets that give a log's numbers their meaning."""

import hashlib
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import orjson
from attrs import frozen
from blake3 import blake3
from cattrs.errors import CattrsError

from learners.space import Space
from sim.journal.chain import converter
from sim.journal.faults import Damaged


class SpaceFile(NamedTuple):
    data: bytes
    sha256: str
    digest: str
    """Leaves out the names of the data files."""


@lru_cache(maxsize=8)
def encode_space(space: Space) -> SpaceFile:
    document = {
        "actions": space.actions,
        "states": space.states,
        "labels": None if space.labels is None else list(space.labels),
        "low": [repr(float(bound)) for bound in space.low],
        "high": [repr(float(bound)) for bound in space.high],
        "legal_sets": _flags(space.legal_sets),
        "legal_in": None if space.legal_in is None else space.legal_in.tolist(),
        "supported": _flags(space.supported),
        "picture": space.picture,
        "timed_rewards": space.timed_rewards,
        "lanes": space.lanes,
    }
    data = orjson.dumps(document | {"files": space.files})
    return SpaceFile(data, hashlib.sha256(data).hexdigest(), blake3(orjson.dumps(document)).hexdigest())


def _flags(table: Any) -> list[str] | None:
    """Write each row of flags as a word of 0s and 1s."""
    if table is None:
        return None
    words = np.ascontiguousarray(table.astype(np.uint8) + ord("0")).view(f"S{table.shape[1]}")
    return [word.decode() for word in words.ravel().tolist()]


@frozen
class _Document:
    actions: list[str]
    states: int
    labels: list[str] | None
    low: list[str]
    high: list[str]
    legal_sets: list[str] | None
    legal_in: list[int] | None
    supported: list[str] | None
    picture: list[str]
    timed_rewards: bool
    lanes: list[str]
    files: list[str]


def _from_words(words: list[str] | None, actions: int) -> Any:
    if words is None:
        return None
    return (np.frombuffer("".join(words).encode(), np.uint8) == ord("1")).reshape(len(words), actions)


def decode_space(data: bytes) -> Space:
    try:
        document = converter.structure(orjson.loads(data), _Document)
        space = Space(
            actions=document.actions,
            states=document.states,
            labels=document.labels,
            low=tuple(map(float, document.low)),
            high=tuple(map(float, document.high)),
            legal_sets=_from_words(document.legal_sets, len(document.actions)),
            legal_in=None if document.legal_in is None else np.array(document.legal_in, np.uint32),
            supported=_from_words(document.supported, len(document.actions)),
            picture=tuple(document.picture),
            timed_rewards=document.timed_rewards,
            lanes=tuple(document.lanes),
            files=tuple(document.files),
        )
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, CattrsError):
        space = None
    if space is None or not _is_sound(space):
        raise Damaged("spaces/: a file there does not describe states and actions")
    return space


def _is_sound(space: Space) -> bool:
    sets = 1 if space.legal_sets is None else len(space.legal_sets)
    return (
        bool(space.actions)
        and len(space.low) == len(space.high)
        and not (space.dimension and (space.states or space.supported is not None))
        and all(each is None or len(each) == space.states for each in (space.labels, space.legal_in, space.supported))
        and (space.legal_in is None or bool((space.legal_in < sets).all()))
        and (not space.picture or {len(row) * len(space.picture) for row in space.picture} == {space.states})
    )
