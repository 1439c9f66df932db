"""A text file as pieces of UTF-8 that end where a line does, so that memory need not grow with the file."""

import io
import re
from collections.abc import Iterator
from typing import IO

from charset_normalizer import from_bytes

from learners.errors import BadInput

PIECE_BYTES = 1 << 22
LONGEST_ROW_BYTES = 1 << 28
_SAMPLE_BYTES = 1 << 20
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
"""In order of preference: nearly any bytes pass for cp1252, and few for UTF-8 by chance."""


def pieces(name: str, stream: IO[bytes], encoding: str | None, *, quoted: bool) -> Iterator[bytes]:
    """Yield the text in pieces. If `quoted`, a line end between double quotes does not end a row."""
    held = b""
    for read in _utf8(name, stream, encoding):
        if held:
            cut = held.rfind(b"\n") + 1
            if cut and not (quoted and b'"' in held and (cut := _last_row_end(held, cut)) == 0):
                yield held[:cut]
                held = held[cut:]
        held += read
        if len(held) > LONGEST_ROW_BYTES:
            raise BadInput(f"{name}: a row is longer than 256 MB. Look for a quotation mark that is never closed.")
    yield held


def _last_row_end(text: bytes, cut: int) -> int:
    quotes = text.count(b'"', 0, cut)
    while cut and quotes % 2:
        earlier = text.rfind(b"\n", 0, text.rfind(b'"', 0, cut)) + 1
        quotes -= text.count(b'"', earlier, cut)
        cut = earlier
    return cut


def _utf8(name: str, stream: IO[bytes], encoding: str | None) -> Iterator[bytes]:
    sample = stream.read(_SAMPLE_BYTES)
    stream.seek(0)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rpartition(b"\n")[0]
    if encoding is None:
        # A short file says too little to tell code pages apart, so any other one has to be named.
        fitting = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
        if not fitting:
            raise undecodable(name)
        encoding = min((match.encoding for match in fitting), key=_ENCODINGS.index)
    has_bare_returns = b"\r" in sample and re.search(rb"\r[^\n]", re.sub(rb'"[^"]*"', b"_", sample))
    if encoding == "utf_8" and not has_bare_returns:
        yield stream.read(PIECE_BYTES).removeprefix(b"\xef\xbb\xbf")
        yield from iter(lambda: stream.read(PIECE_BYTES), b"")
        return
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            yield text.read(PIECE_BYTES).removeprefix("\ufeff").encode()
            yield from iter(lambda: text.read(PIECE_BYTES).encode(), b"")
    except UnicodeError:
        raise undecodable(name) from None
    except LookupError:
        raise BadInput(f'--encoding: there is no encoding "{encoding}". Try utf-8, cp1251 or shift_jis.') from None


def undecodable(name: str) -> BadInput:
    return BadInput(f"{name}: this is not text in a known encoding. Save it as CSV UTF-8, or name its --encoding.")
