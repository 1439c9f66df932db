"""Hashes that are the same on every machine and in every release, as Python's and Polars's are not."""

import numpy as np
import polars as pl

from learners.arrays import Array
from learners.machine import kernel


def packed(texts: pl.Series) -> tuple[Array, Array]:
    """Return the texts' bytes end to end, and the length of each."""
    return np.frombuffer(texts.str.join("").item().encode(), np.uint8), texts.str.len_bytes().to_numpy()


def text_hashes(texts: pl.Series) -> Array:
    return mixed(_fnv1a(*packed(texts)))


@kernel
def _fnv1a(text: Array, lengths: Array) -> Array:
    hashes, start = np.empty(len(lengths), np.uint64), 0
    for at in range(len(lengths)):
        value = np.uint64(0xCBF29CE484222325)
        for byte in text[start : start + lengths[at]]:
            value = (value ^ np.uint64(byte)) * np.uint64(0x100000001B3)
        hashes[at], start = value, start + lengths[at]
    return hashes


def mixed(values: Array) -> Array:
    """Return SplitMix64's scrambling of each 64-bit value."""
    found = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        found ^= found >> np.uint64(shift)
        found *= np.uint64(factor)
    return found ^ (found >> np.uint64(31))


def falls_within(keys: Array, share: float) -> Array:
    """Return, for about that share of all keys, true. A larger share keeps all of a smaller one."""
    return (mixed(keys) >> np.uint64(11)) < share * 2**53


@kernel
def content_sum(state_hashes: Array, states: Array, action_hashes: Array, actions: Array, reward_bits: Array) -> int:
    """Return the sum of a hash of each row, which no reordering changes."""
    total = np.uint64(0)
    for row in range(len(states)):
        value = (state_hashes[states[row]] + action_hashes[actions[row]] * np.uint64(3)) ^ reward_bits[row]
        value = (value ^ (value >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
        total += value ^ (value >> np.uint64(29))
    return total  # type: ignore[return-value]
