"""Exit statuses, and the failures that end the command with a message and no traceback."""

import difflib
import enum
import errno
import os
import sys
from collections.abc import Callable, Iterable


class Status(enum.IntEnum):
    """The command's exit statuses, which are also those of a log's `end` record."""

    OK = 0
    FAILED = 1
    BAD_REQUEST = 2
    DAMAGED = 3
    UNAVAILABLE = 77
    TIMED_OUT = 124


WORST_FIRST = (Status.DAMAGED, Status.TIMED_OUT, Status.BAD_REQUEST, Status.FAILED,
               Status.UNAVAILABLE)
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


def worst(*statuses: object) -> int:
    """The status of a run whose parts ended with STATUSES."""
    return next((status for status in WORST_FIRST if status in statuses), Status.OK)


class Failure(Exception):
    """Its message, which says what was wrong and what to try, is shown after `bareperf: `."""

    status = Status.FAILED


class BadRequest(Failure):
    """A wrong option, word or input file."""

    status = Status.BAD_REQUEST


class Damaged(Failure):
    """A machine that crashed, or a log that was cut or altered."""

    status = Status.DAMAGED


class Unavailable(Failure):
    """The chosen machine, or a tool that it needs, is missing here."""

    status = Status.UNAVAILABLE


class TimedOut(Failure):
    """The run reached its time limit."""

    status = Status.TIMED_OUT


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an "unknown X 'word': " message: the nearest choice, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    if nearest:
        return f"did you mean '{by_lower_case[nearest[0]]}'?"
    return "choose from " + ", ".join(by_lower_case.values())


def write_to_stderr(content: bytes) -> None:
    """If that fails there is nobody to tell, and the other outputs go on."""
    try:
        sys.stderr.flush()
        sys.stderr.buffer.write(content)
        sys.stderr.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def note(message: str) -> None:
    """Tells the user something on stderr, which keeps stdout for results."""
    sys.stdout.flush()
    write_to_stderr(f"bareperf: {message}\n".encode(sys.stderr.encoding, "backslashreplace"))


def attempt(work: Callable[[], None]) -> int:
    """Does WORK, whose failure is told at once and stops nothing else. Returns its status."""
    try:
        work()
    except Failure as failure:
        note(str(failure))
        return failure.status
    return Status.OK
