"""The journal's lines. Each holds the hash of the one before, and ends with its own."""

import hashlib
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any, BinaryIO

import cattrs
import orjson
import structlog
from attrs import asdict

from sim.journal.faults import Damaged
from sim.journal.records import EVENTS, Record

START = "0" * 64
MAX_LINE = 64 * 2**20
_OPENING, _CLOSING = b',"hash":"', b'"}'
_TAIL = len(_OPENING) + len(START) + len(_CLOSING)
converter = cattrs.Converter(forbid_extra_keys=True, detailed_validation=False)


def _strictly(value: Any, kind: type) -> Any:
    """Refuse what cattrs would coerce. Every whole number in a record is a count."""
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise TypeError
    if kind is int and not 0 <= value < 2**63:
        raise ValueError
    return kind(value)


for _kind in (str, bool, int, float):
    converter.register_structure_hook(_kind, _strictly)


class Chain:
    """Writes records through a logger of its own: structlog's global configuration is the user's."""

    def __init__(self, write: Callable[[bytes], None], last: str = START) -> None:
        self.info, self.last = write, last
        processors = [structlog.processors.TimeStamper("iso", key="at"), self._link]
        self._logger = structlog.BoundLogger(self, processors, {})  # type: ignore[arg-type]

    def append(self, record: Record) -> None:
        self._logger.info(EVENTS[type(record)], **asdict(record, recurse=False))

    def _link(self, _: object, __: str, entry: MutableMapping[str, Any]) -> bytes:
        line, self.last = linked({"event": entry["event"], **entry}, self.last)
        return line


def _plain(value: Any) -> Any:
    """orjson does the nesting, and asks only about records and pieces."""
    return list(value) if isinstance(value, tuple) else asdict(value, recurse=False)


def linked(entry: dict[str, Any], previous: str) -> tuple[bytes, str]:
    """Return the line for an entry, and its hash, which covers all that comes before the key "hash"."""
    body = orjson.dumps(entry | {"previous": previous}, default=_plain)[:-1]
    digest = hashlib.sha256(body).hexdigest()
    return body + _OPENING + digest.encode() + _CLOSING + b"\n", digest


def entries(journal: BinaryIO) -> Iterator[tuple[dict[str, Any], str, int]]:
    """Yield each line's entry, its hash and the offset after it. A last line that was cut short is passed over."""
    previous, number = START, 0
    while line := journal.readline(MAX_LINE):
        number += 1
        if not line.endswith(b"\n"):
            if len(line) == MAX_LINE or _hash_of(line[:-1]):
                raise Damaged(f"journal.jsonl, line {number}: it does not end as a line should")
            return
        digest = _hash_of(line[:-1])
        if digest is None:
            raise Damaged(f"journal.jsonl, line {number}: it does not match its own hash")
        try:
            entry = orjson.loads(line)
        except orjson.JSONDecodeError:
            raise Damaged(f"journal.jsonl, line {number}: it is not JSON") from None
        if entry.pop("previous", None) != previous:
            raise Damaged(f"journal.jsonl, line {number}: it does not follow the line before")
        del entry["hash"]
        previous = digest
        yield entry, digest, journal.tell()


def _hash_of(line: bytes) -> str | None:
    digest = hashlib.sha256(line[:-_TAIL]).hexdigest()
    return digest if line[-_TAIL:] == _OPENING + digest.encode() + _CLOSING else None
