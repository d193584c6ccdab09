"""The caller's standard input, which is read only as far as a program asks for it."""

import array
import errno
import fcntl
import os
import select
import stat
import termios
import time
from collections.abc import Callable

from ..errors import note
from . import files
from .messages import InputKind

STDIN = 0

# A stream is cut into pieces by size, so that the writer's timing cannot change a count. Only a
# long pause ends a piece early, since the program may need no more than has come.
PIECE_BYTES = 64 << 10
PAUSE_SECONDS = 2


def kind() -> InputKind:
    status = os.fstat(STDIN)
    if (fcntl.fcntl(STDIN, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY
            or os.path.samestat(status, os.stat(os.devnull))):
        return InputKind.NONE
    return InputKind.FILE if stat.S_ISREG(status.st_mode) else InputKind.STREAM


def is_waiting() -> bool:
    """Whether a file or a pipe has something to read right now."""
    count = array.array("i", [0])
    try:
        fcntl.ioctl(STDIN, termios.FIONREAD, count)
    except OSError:
        return False
    return count[0] > 0 and not os.isatty(STDIN)


def _comes_within(seconds: float) -> bool:
    return bool(select.select([STDIN], [], [], seconds)[0])


def may_come() -> bool:
    """Whether the caller has redirected something to us, even if that is slow to come."""
    return is_waiting() or not (os.isatty(STDIN) or _comes_within(0))


def file_attributes() -> bytes:
    """Of the part of the file that the caller has not read. It can be read, whoever owns it."""
    fields = list(map(int, os.fstat(STDIN)))
    fields[stat.ST_MODE] |= 0o444
    fields[stat.ST_SIZE] = max(fields[stat.ST_SIZE] - os.lseek(STDIN, 0, os.SEEK_CUR), 0)
    return files.attributes_of(os.stat_result(fields, {"st_mtime_ns": 0}))


def file_content(most: int) -> bytes:
    return files.read_from(STDIN, os.lseek(STDIN, 0, os.SEEK_CUR), most)


class Stream:
    """Its pieces are kept, so that every command of a boot gets the same input."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._was_cut = False
        self._told: set[str] = set()

    def _tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            note(message)

    def _await_input(self, seconds: float, still_waiting: Callable[[], None]) -> None:
        deadline = time.monotonic() + seconds
        while not _comes_within(min(max(deadline - time.monotonic(), 0), PAUSE_SECONDS)):
            self._was_cut = True
            if time.monotonic() >= deadline:
                raise OSError(errno.EAGAIN, "no input yet")
            self._tell("the program waits for its standard input; </dev/null gives it none")
            still_waiting()

    def _read_piece(self) -> bytes:
        piece = b""
        while len(piece) < PIECE_BYTES:
            if not _comes_within(PAUSE_SECONDS):
                self._was_cut = True
                break
            more = os.read(STDIN, PIECE_BYTES - len(piece))
            piece += more
            if more and self._was_cut:
                self._tell("the input paused, so another boot may get it in other pieces and "
                           "count differently: a file avoids that")
            if not more or os.isatty(STDIN):
                break
        return piece

    def piece(self, number: int, seconds: float, still_waiting: Callable[[], None]) -> bytes:
        """Empty at the end. It waits for SECONDS, and calls STILL_WAITING now and then."""
        while len(self._pieces) <= number and b"" not in self._pieces[-1:]:
            self._await_input(seconds, still_waiting)
            self._pieces.append(self._read_piece())
        return self._pieces[min(number, len(self._pieces) - 1)]
