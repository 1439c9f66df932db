"""Carrying on a run that was stopped, or extending one that finished."""

import math

from learners.errors import BadInput
from sim.engine.transcript import Key, Prefix
from sim.journal.digest import TableDigest
from sim.journal.log import Log
from sim.journal.records import Checkpoint, Header, Table
from sim.journal.saved_arrays import load_arrays
from sim.scenario.overrides import flattened

BUDGETS = ("episodes", "steps", "until", "passes")
_CONTINUED: tuple[Table, ...] = ("steps", "episodes", "updates", "measures")


def require_continuation(earlier: Header, later: Header) -> None:
    """Refuse settings under which the log so far would not be the start of the whole."""
    old, new = flattened(earlier.scenario), flattened(later.scenario)
    mend = "Only a budget may be raised. Restore it, or start a new run with another --out."
    for key in sorted(old.keys() | new.keys()):
        was, now = old.get(key), new.get(key)
        default = 1 if key == "passes" else math.inf
        is_allowed = key in ("stretch", "source.path") or (key in BUDGETS and (now or default) >= (was or default))
        if was != now and not is_allowed:
            raise BadInput(f"--resume: {key} was {'not set' if was is None else was} in that run. {mend}")
    if later.log != earlier.log:
        raise BadInput(f"--resume: that run was logged with --log {earlier.log}. Use the same.")
    if earlier.inputs != later.inputs or earlier.code != later.code:
        raise BadInput(f"--resume: a file that the scenario names has changed since that run. {mend}")
    if sorted(earlier.sources.values()) != sorted(later.sources.values()) or earlier.trials != later.trials:
        raise BadInput(f"--resume: the source has changed since that run. {mend}")


def unfinished(log: Log) -> list[int]:
    """Return the trials that have yet to be run to their end."""
    stopped = {stream.trial for stream in log.streams.values() if log.has_stopped(stream)}
    return [trial for trial in range(log.header.trials) if trial not in stopped]


class Prefixes:
    """What a log holds of each trial."""

    def __init__(self, log: Log, uses_checkpoints: bool = True) -> None:
        self._log, self._uses_checkpoints = log, uses_checkpoints
        self._names: dict[int, set[str]] = {}
        for stream in log.streams.values():
            self._names.setdefault(stream.trial, set()).update((stream.actor, *stream.learners))

    def __contains__(self, trial: int) -> bool:
        return trial in self._names

    def __call__(self, trial: int) -> Prefix | None:
        if trial not in self._names:
            return None
        saved = self._log.checkpoints.get(trial) if self._uses_checkpoints else None
        checkpoint = saved[-1] if saved else None
        written, digests = {}, {}
        for key in ((name, table) for name in self._names[trial] for table in _CONTINUED):
            if self._log.count(trial, *key):
                cut = _rows_at(checkpoint, key)
                digests[key] = self._hashed(TableDigest(), trial, key, cut)
                whole = self._hashed(digests[key].copy(), trial, key, None)
                written[key] = whole.rows, whole.digest()
        if checkpoint is None:
            return Prefix(written)
        return Prefix(written, load_arrays(self._log.read(checkpoint.file), self._log.room()), digests)

    def _hashed(self, digest: TableDigest, trial: int, key: Key, stop: int | None) -> TableDigest:
        for columns in self._log.blocks(trial, *key, start=digest.rows, stop=stop):
            digest.add(columns, len(columns["episode"]))
        return digest


def _rows_at(checkpoint: Checkpoint | None, key: Key) -> int:
    return 0 if checkpoint is None else checkpoint.rows.get(key[0], {}).get(key[1], 0)
