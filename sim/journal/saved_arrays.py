"""A checkpoint's file: NumPy's own archive of arrays, with nothing pickled."""

import io
from collections.abc import Mapping

import numpy as np

from learners.arrays import Array


def save_arrays(arrays: Mapping[str, Array]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def load_arrays(data: bytes) -> Mapping[str, Array]:
    return np.load(io.BytesIO(data), allow_pickle=False)
