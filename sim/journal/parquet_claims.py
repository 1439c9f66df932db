"""What a Parquet file claims of its own size. A reader makes room for the claims first, and offers no way to cap them.

The footer and each page's header are Thrift structures in the compact protocol, with numbered fields.
"""

import io
from collections import Counter
from typing import Any, NamedTuple

_TRUE, _FALSE, _BYTE, _SHORT, _INT, _LONG, _TEXT, _LIST, _STRUCT = 1, 2, 3, 4, 5, 6, 8, 9, 12
_FILE_ROWS, _GROUPS = 3, 4
_CHUNKS, _GROUP_ROWS = 1, 3
_CHUNK_DETAILS = 3
_CHUNK_VALUES, _CHUNK_UNPACKED, _CHUNK_PACKED, _FIRST_DATA, _FIRST_DICTIONARY = 5, 6, 7, 9, 11
_PAGE_UNPACKED, _PAGE_PACKED, _PAGE_KINDS, _PAGE_VALUES = 2, 3, (5, 7, 8), 1


class Claims(NamedTuple):
    rows: set[int]
    """The count in the footer, and the sum over the row groups."""
    values: int
    bytes: int
    """The most of each that any one column unpacks to. Entries of a dictionary count as values."""


def claims_of(data: bytes) -> Claims:
    """Raises ValueError, LookupError, TypeError or RecursionError for what is not Parquet."""
    file, values, sizes = io.BytesIO(data), Counter[int](), Counter[int]()
    file.seek(len(data) - 8 - int.from_bytes(data[-8:-4], "little"))
    footer, unread = _read(file, _STRUCT), len(data)
    for group in footer[_GROUPS]:
        for column, chunk in enumerate(each[_CHUNK_DETAILS] for each in group[_CHUNKS]):
            start = file.seek(chunk.get(_FIRST_DICTIONARY, chunk[_FIRST_DATA]))
            count, size, unread = 0, 0, unread - chunk[_CHUNK_PACKED]
            if unread < 0:
                raise ValueError
            while file.tell() < start + chunk[_CHUNK_PACKED]:
                page = _read(file, _STRUCT)
                count += sum(page[kind][_PAGE_VALUES] for kind in _PAGE_KINDS if kind in page)
                size += page[_PAGE_UNPACKED]
                file.seek(page[_PAGE_PACKED], io.SEEK_CUR)
            values[column] += max(count, chunk[_CHUNK_VALUES])
            sizes[column] += max(size, chunk[_CHUNK_UNPACKED])
    rows = {footer[_FILE_ROWS], sum(group[_GROUP_ROWS] for group in footer[_GROUPS])}
    return Claims(rows, max(values.values()), max(sizes.values()))


def _read(file: io.BytesIO, kind: int) -> Any:
    if kind in (_SHORT, _INT, _LONG):
        # The lowest bit is the sign, and nothing that a segment needs is negative.
        number, is_negative = divmod(_unsigned(file), 2)
        if is_negative:
            raise ValueError
        return number
    if kind == _STRUCT:
        fields, field = {}, 0
        while head := file.read(1)[0]:
            field = field + (head >> 4) if head >> 4 else _read(file, _SHORT)
            fields[field] = head & 15 == _TRUE if head & 15 in (_TRUE, _FALSE) else _read(file, head & 15)
        return fields
    if kind == _LIST:
        count, item = divmod(file.read(1)[0], 16)
        return [_read(file, item) for _ in range(_unsigned(file) if count == 15 else count)]
    if kind not in (_BYTE, _TEXT):
        raise ValueError
    size = 1 if kind == _BYTE else _unsigned(file)
    if len(text := file.read(size)) < size:
        raise ValueError
    return text


def _unsigned(file: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 64, 7):
        more, bits = divmod(file.read(1)[0], 128)
        number |= bits << shift
        if not more:
            return number
    raise ValueError
