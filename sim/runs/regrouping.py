"""Reading one learner's rows after another's, where a log holds them interleaved."""

import tempfile
from collections.abc import Iterator, Sequence

import numpy as np

from sim.journal.log import Columns, Log
from sim.journal.records import Table


def blocks_by_name(log: Log, trial: int, names: Sequence[str], table: Table) -> Iterator[tuple[str, Columns]]:
    """Yield each name's blocks in turn.

    Going through the segments once for each of fifty watchers would unpack each segment fifty times, so they are gone
    through once, and the later names' rows wait in a temporary file.
    """
    places = [(place, name) for name in names for place in log.places(trial, name, table)]
    if len(names) < 2 or len(places) < 2 * len(names):
        yield from ((name, columns) for name in names for columns in log.blocks(trial, name, table))
        return
    order = {id(segment): number for number, segment in enumerate(log.segments)}
    waiting: dict[str, list[tuple[int, list[str]]]] = {name: [] for name in names[1:]}
    with tempfile.TemporaryFile() as spool:
        for place, name in sorted(places, key=lambda each: order[id(each[0].segment)]):
            for columns in log.blocks(trial, name, table, place.start, place.start + place.rows):
                if name not in waiting:
                    yield name, columns
                    continue
                waiting[name].append((spool.tell(), list(columns)))
                for column in columns.values():
                    np.save(spool, column)
        for name, blocks in waiting.items():
            for offset, keys in blocks:
                spool.seek(offset)
                yield name, {key: np.load(spool) for key in keys}
