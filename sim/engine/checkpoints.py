"""Checkpoints: the arrays of a trial whose parts are all compiled, from which it can go on or be explained."""

from collections.abc import Mapping

import numpy as np

from learners.arrays import Array
from sim.engine.pupil import Pupil
from sim.engine.rig import Rig
from sim.engine.stream import Stream
from sim.journal.faults import Damaged
from sim.journal.records import RECENT, Table

SPACING = 2**21
"""Steps between checkpoints, at least. Larger learners are saved less often, so that saving stays a small cost."""
_BYTES_A_STEP = 8
_READ_AHEAD = 2**22
"""Learners make room for steps that have been read and not yet learned from, which are fewer than this."""
_FARTHEST = 10**15


class Checkpointer:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._stream = rig, rig.streams[0]
        self._last, self._spacing = self._stream.steps, SPACING

    def save_if_due(self) -> None:
        stream = self._stream
        if stream.steps - self._last < self._spacing:
            return
        arrays = live_arrays(self._rig)
        self._spacing = max(SPACING, sum(array.nbytes for array in (arrays or {}).values()) // _BYTES_A_STEP)
        if arrays is None or stream.steps - self._last < self._spacing:
            return
        rows: dict[str, dict[Table, int]] = {}
        for (name, table), digest in stream.transcript.digests.items():
            rows.setdefault(name, {})[table] = digest.rows
        stream.recorder.checkpoint(stream.trial, arrays | _position(stream), rows)
        self._last = stream.steps


def live_arrays(rig: Rig) -> dict[str, Array] | None:
    """Return the arrays that make up a trial's state, or None if they are not all of it."""
    stream, arrays = rig.streams[0], rig.arrays()
    if arrays is None or stream.diverged_at or not all(pupil.is_compiled for pupil in stream.pupils):
        return None
    for pupil in stream.pupils:
        arrays = arrays | _of_pupil(pupil, stream.pupils.index(pupil))
    return arrays


def _of_pupil(pupil: Pupil, place: int) -> dict[str, Array]:
    return {f"{place}:{path}": array for path, array in pupil.arrays().items()}


def _position(stream: Stream) -> dict[str, Array]:
    returns = stream.returns
    return {
        "position": np.array([stream.steps, returns.count, max((p.longest for p in stream.pupils), default=0)]),
        "totals": np.array([stream.time, returns.total]),
        "recent": returns.recent,
    }


def restore_pupil(pupil: Pupil, place: int, saved: Mapping[str, Array]) -> None:
    """Put a learner as it was. `place` is its place among the stream's learners, of which the actor is first."""
    _copy({"position": (position := np.zeros(3, np.int64))}, saved)
    if position.min() < 0 or position.max() > _FARTHEST or position[2] > 2 * (position[0] + _READ_AHEAD):
        raise Damaged("a checkpoint's position is out of range")
    pupil.reserve(int(position[2]), exactly=True)
    _copy(_of_pupil(pupil, place), saved)
    pupil.distrust()


def restore_trial(rig: Rig, saved: Mapping[str, Array]) -> None:
    stream = rig.streams[0]
    if live_arrays(rig) is None:
        raise Damaged("journal.jsonl: it names a checkpoint of a trial that cannot have one")
    _copy({"position": np.zeros(3, np.int64)}, saved)
    for place, pupil in enumerate(stream.pupils):
        restore_pupil(pupil, place, saved)
    stream.steps, stream.returns.count, _ = saved["position"].tolist()
    totals, stream.returns.recent = np.zeros(2), np.zeros(min(RECENT, stream.returns.count))
    _copy((rig.arrays() or {}) | {"totals": totals, "recent": stream.returns.recent}, saved)
    stream.time, stream.returns.total = totals.tolist()
    rig.restored()


def _copy(arrays: Mapping[str, Array], saved: Mapping[str, Array]) -> None:
    for name, array in arrays.items():
        if name not in saved or saved[name].shape != array.shape or saved[name].dtype != array.dtype:
            raise Damaged(f"a checkpoint's array {name} does not fit the learner that the scenario describes")
        array[...] = saved[name]
