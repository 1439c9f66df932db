"""Streams of random numbers, each derived from a seed and a stable name."""

import hashlib
from functools import lru_cache

import numpy as np

from learners.machine import compiled, rarely, unsigned

_AT_ONCE = 1024
"""Numbers drawn together, which the processor does several at a time."""
_BITS_OF_ONE = 0x3FF0000000000000


@lru_cache(maxsize=4096)
def stream_key(seed: int, name: str) -> int:
    """Return 64 bits that depend on the seed and the name alone, on any machine and in any process."""
    return int.from_bytes(hashlib.blake2b(f"{seed}/{name}".encode(), digest_size=8).digest(), "little")


def generator(seed: int, name: str) -> np.random.Generator:
    """Return a NumPy generator, for chance that Python draws."""
    return np.random.default_rng(stream_key(seed, name))


@compiled
class Random:
    """SplitMix64 (Steele, Lea and Flood, 2014), for chance that a compiled rule or environment draws."""

    def __init__(self, seed: int, name: str) -> None:
        self.name = name
        self.counter, self.drawn, self.used = np.zeros(1, np.uint64), np.zeros(_AT_ONCE), _AT_ONCE
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self.counter[0], self.used = stream_key(seed, self.name), _AT_ONCE

    def uniform(self) -> float:
        """Return a number from 0 up to, but never, 1."""
        used = unsigned(self.used)
        if rarely(used >= _AT_ONCE):
            self.draw_more()
            used = unsigned(0)
        self.used = used + unsigned(1)
        return self.drawn[used]

    def draw_more(self) -> None:
        counter, drawn = unsigned(self.counter[0]), self.drawn
        for place in range(_AT_ONCE):
            counter = unsigned(counter + 0x9E3779B97F4A7C15)
            bits = unsigned((counter ^ (counter >> 30)) * 0xBF58476D1CE4E5B9)
            bits = unsigned((bits ^ (bits >> 27)) * 0x94D049BB133111EB)
            # The top 52 bits become the fraction of a number between 1 and 2, which is quicker than converting them.
            drawn[place] = np.uint64((bits ^ (bits >> 31)) >> 12 | _BITS_OF_ONE).view(np.float64) - 1.0
        self.counter[0] = counter
