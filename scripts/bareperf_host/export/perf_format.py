"""The pieces of perf.data, as in Linux's tools/perf/Documentation/perf.data-file-format.txt."""

import struct
from collections.abc import Iterable, Sequence

FILE_HEADER = struct.Struct("<8s8Q32s")
ATTRIBUTE = struct.Struct("<IIQQQQQ24xQ")
SECTION = struct.Struct("<QQ")
RECORD_HEADER = struct.Struct("<IHH")
MISC_USER = 2

# perf works out the size of some sections from this, and not from the lengths that they give.
NAME_ALIGN = 64


def padded(text: bytes, alignment: int = 8) -> bytes:
    return text + bytes(alignment - len(text) % alignment)


def string(text: str) -> bytes:
    content = padded(text.encode(errors="replace"), NAME_ALIGN)
    return struct.pack("<I", len(content)) + content


def counted(items: Sequence[bytes]) -> bytes:
    return struct.pack("<I", len(items)) + b"".join(items)


def strings(texts: Iterable[str]) -> bytes:
    return counted([string(text) for text in texts])


def record(kind: int, body: bytes, misc: int = MISC_USER) -> bytes:
    return RECORD_HEADER.pack(kind, misc, RECORD_HEADER.size + len(body)) + body
