"""The questions and answers of kernel/workload/linux/files/view.h, as bytes."""

import enum
import struct
from collections.abc import Iterable
from typing import NamedTuple

from ..prepare.cpio import PAGE_BYTES

VIEW_FILE = "bareperf.view"
INPUT_PATH = b"/dev/stdin"

HEAD = struct.Struct("<IIIQ")
CALLER = struct.Struct("<IIII")
ATTRIBUTES = struct.Struct("<IIIIQQHH")


class Question(enum.IntEnum):
    CALLER = 0
    ATTRIBUTES = 1
    LISTING = 2
    CONTENT = 3
    INPUT = 4
    NAMES = 5


class InputKind(enum.IntEnum):
    NONE = 0
    STREAM = 1
    FILE = 2


class Given(enum.IntEnum):
    """Whether a --file has a path's base name, and if so whether it has its content too."""

    NONE = 0
    SAME = 1
    OTHER = 2


class Answer(NamedTuple):
    question: int
    path: bytes
    error: int = 0
    data: bytes = b""

    def head(self, padding: int = 0) -> bytes:
        """All that comes before the data."""
        path = self.path + bytes(1 + padding)
        return HEAD.pack(self.question, self.error, len(path), len(self.data)) + path


# An answer without a path: the host is there, and still waits for its own input.
STILL_WAITING = HEAD.pack(Question.INPUT, 0, 0, 0)


def packed(answers: Iterable[Answer]) -> Iterable[bytes]:
    """The parts of a VIEW_FILE. Data of a page or more start on a page, to be mapped in place."""
    offset = 0
    for answer in answers:
        is_large = len(answer.data) >= PAGE_BYTES
        head = answer.head(-(offset + len(answer.head())) % PAGE_BYTES if is_large else 0)
        offset += len(head) + len(answer.data)
        yield from (head, answer.data)
