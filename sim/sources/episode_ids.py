"""Episodes' ids as 64-bit keys: a plain whole number is its own key, and any other id is hashed."""

import numpy as np
import polars as pl

from learners.arrays import Array
from sim.sources.hashing import packed, text_hashes
from sim.sources.spool import Spool
from sim.sources.vocabulary import labels_of, spelling
from sim.tables.table import Table

_HASHED = np.uint64(1 << 63)


class EpisodeIds:
    def __init__(self) -> None:
        self._texts = Spool()

    def keys(self, table: Table) -> Array:
        cells = table.column("episode")
        if cells.dtype.is_integer() and not cells.null_count() and (numbers := cells.to_numpy()).min() >= 0:
            return numbers.astype(np.uint64)
        spellings = spelling(cells).fill_null("")
        is_new = (spellings != spellings.shift()).fill_null(True)
        ids, lengths = spellings.filter(is_new), np.diff(is_new.arg_true().to_numpy(), append=len(table))
        keys = _plain_numbers(ids)
        if keys.null_count():
            ids = labels_of(table, ids, exported=False)
            table.refuse(np.repeat(ids.is_null().to_numpy(), lengths), "episode", ". Fill it in, or remove the row.")
            return np.repeat(self._of_labels(ids.fill_null("")), lengths)
        return np.repeat(keys.to_numpy().view(np.uint64), lengths)

    def _of_labels(self, ids: pl.Series) -> Array:
        numbers = _plain_numbers(ids)
        keys, is_text = numbers.fill_null(0).to_numpy().astype(np.uint64), numbers.is_null()
        if is_text.any():
            texts = ids.filter(is_text)
            keys[is_text.to_numpy()] = hashes = text_hashes(texts) | _HASHED
            self._texts.append(dict(zip(("key", "text", "length"), (hashes, *packed(texts)), strict=True)))
        return keys

    def names(self) -> dict[int, str]:
        """Return the ids that are not plain numbers, by key."""
        found: dict[int, str] = {}
        for page in map(self._texts.read, range(len(self._texts))):
            text, stops = page["text"].tobytes(), np.cumsum(page["length"]).tolist()
            texts = (text[start:stop].decode() for start, stop in zip([0, *stops], stops, strict=False))
            found.update(zip(page["key"].tolist(), texts, strict=True))
        return found


def _plain_numbers(ids: pl.Series) -> pl.Series:
    """Return null but for whole numbers spelt in the shortest way, since `007` is not `7`."""
    numbers = ids.cast(pl.Int64, strict=False)
    return pl.select(pl.when((numbers >= 0) & (numbers.cast(pl.String) == ids)).then(numbers)).to_series()
