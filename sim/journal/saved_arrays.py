"""A checkpoint's file: NumPy's own archive of arrays, with nothing pickled."""

import io
import math
import zlib
from collections.abc import Mapping
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_magic

from learners.arrays import Array
from sim.journal.faults import Damaged


def save_arrays(arrays: Mapping[str, Array]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def load_arrays(data: bytes, room: int) -> dict[str, Array]:
    """Return arrays of numbers that take `room` bytes at most. `np.load` would make room for any shape it is told."""
    arrays = {}
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                with archive.open(name) as file:
                    read_magic(file)
                    shape, is_fortran, kind = read_array_header_1_0(file)
                    size = math.prod(shape) * kind.itemsize
                    room -= size
                    if is_fortran or kind.kind not in "biuf" or size < 0 or room < 0:
                        raise ValueError
                    arrays[name.removesuffix(".npy")] = np.frombuffer(file.read(size), kind).reshape(shape)
    except (ValueError, EOFError, OSError, RuntimeError, BadZipFile, zlib.error):
        raise Damaged("checkpoints/: a file there is not an archive of a trial's arrays") from None
    return arrays
