"""The `learned_from` column of an exported policy, by which evaluation knows the episodes that it came from."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np
from attrs import frozen

from learners.arrays import Array

_MOST_FILES = 8
"""The text is repeated in every row."""
_DIGITS = 10


@frozen
class Origin:
    fingerprint: str
    files: tuple[str, ...] = ()
    """How the hashes of some of the files begin."""
    holdout: str = ""
    taught: str = ""
    """With a holdout, the `episodes_hash` of the rest. It shows the split, whatever ids and options decided that."""

    @classmethod
    def of(cls, fingerprint: str, hashes: Iterable[str], holdout: str = "", taught: str = "") -> Self:
        return cls(fingerprint, tuple(sorted(sha[:_DIGITS] for sha in hashes)[:_MOST_FILES]), holdout, taught)

    @classmethod
    def parse(cls, text: str) -> Self:
        fingerprint, holdout, taught, files, *_ = *text.removeprefix("log-").split("/"), "", "", ""
        return cls(fingerprint, tuple(filter(None, files.split("+"))), holdout, taught)

    def __str__(self) -> str:
        return f"log-{self.fingerprint}/{self.holdout}/{self.taught}/{'+'.join(self.files)}".rstrip("/")

    def is_in(self, fingerprint: str, hashes: Iterable[str]) -> bool:
        """Return whether a source has the same rows, or one of the same files."""
        return fingerprint == self.fingerprint or any(sha[:_DIGITS] in self.files for sha in hashes)


def episodes_hash(blocks: Iterable[Mapping[str, Array]], passes: int = 1) -> str:
    """Return a hash of episodes' lengths and returns, in any order. Each is listed `passes` times."""
    pairs = np.concatenate([block["steps"] + 1j * block["return"] for block in blocks])
    return hashlib.sha256((np.sort(pairs)[::passes] + 0j).astype("<c16").tobytes()).hexdigest()[:_DIGITS]
