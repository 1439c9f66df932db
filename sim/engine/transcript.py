"""One stream's rows on their way to the log: hashed, and on a resumed run checked against what is already there."""

from collections.abc import Mapping

from attrs import field, frozen

from learners.arrays import Array
from learners.errors import Failure
from sim.journal.digest import TableDigest
from sim.journal.recorder import Recorder
from sim.journal.records import Piece, Table

Key = tuple[str, Table]


class Departure(Failure):
    """A resumed trial does not repeat what its log holds."""


@frozen
class Prefix:
    """What the log already holds of a trial."""

    written: Mapping[Key, tuple[int, bytes]]
    """The count and digest of the rows, by name and table."""
    arrays: Mapping[str, Array] | None = None
    """A checkpoint to go on from. Without one, the trial is simulated again from its seed."""
    digests: Mapping[Key, TableDigest] = field(factory=dict)
    """Of the rows before the checkpoint."""


class Transcript:
    def __init__(self, recorder: Recorder, trial: int, seed: int, names: list[str], prefix: Prefix | None) -> None:
        self.recorder, self.trial, self.seed = recorder, trial, seed
        self.digests: dict[Key, TableDigest] = {}
        self.owed: dict[Key, tuple[int, bytes]] = {}
        """Rows in the log that this trial has yet to repeat."""
        if prefix is not None:
            self.digests = {key: digest for key, digest in prefix.digests.items() if key[0] in names}
            self.owed = {
                key: had for key, had in prefix.written.items() if key[0] in names and had[0] > self.count(*key)
            }

    def count(self, name: str, table: Table) -> int:
        return self.digests[name, table].rows if (name, table) in self.digests else 0

    def add(self, name: str, table: Table, columns: Mapping[str, Array], rows: int) -> None:
        if not rows:
            return
        digest = self.digests.get((name, table)) or self.digests.setdefault((name, table), TableDigest())
        if (name, table) in self.owed:
            written, expected = self.owed[name, table]
            repeated = min(rows, written - digest.rows)
            digest.add({key: column[:repeated] for key, column in columns.items()}, repeated)
            if digest.rows == written and digest.digest() == expected:
                del self.owed[name, table]
            elif digest.rows == written:
                self.require_caught_up()
            self.add(name, table, {key: column[repeated:] for key, column in columns.items()}, rows - repeated)
            return
        self.recorder.add(table, Piece(self.trial, name, digest.rows, rows), self.seed, columns)
        digest.add(columns, rows)

    def require_caught_up(self) -> None:
        for name, table in self.owed:
            raise Departure(
                f'simulated again, seed {self.seed} does not give the {table} that the log holds for "{name}". '
                "Its code has changed, or draws chance from outside its seed. Start a new run in another folder."
            )
