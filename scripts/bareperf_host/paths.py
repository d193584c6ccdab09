"""Where bareperf's own files are.

An installation's PREFIX/lib/bareperf repeats the checkout's layout for the files that it holds
(scripts/, build/, emulator/ and so on), so one path below ROOT serves both.
"""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from .errors import Unavailable, note

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"


def in_checkout() -> bool:
    """Whether there are sources to build from, as opposed to an installation."""
    return (ROOT / "Makefile").is_file()


def for_qemu(path: str | Path) -> str:
    """PATH as it must be written inside a QEMU option of the form key=value,key=value."""
    return str(path).replace(",", ",,")


def cache(*parts: str) -> Path:
    """A folder of the user's cache, created if it is missing."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("BAREPERF_CACHE") or Path(base, "bareperf"), *parts).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"cannot create the cache {folder}: {error.strerror}; "
                          "set BAREPERF_CACHE to a folder that you can write") from error
    return folder


@contextlib.contextmanager
def locked(folder: Path, waiting: str | None = None) -> Iterator[None]:
    """Keeps other bareperf processes out of FOLDER; says WAITING if one of them is in it.

    The kernel drops the lock when its holder dies, so a killed run never leaves one behind.
    """
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if waiting:
                note(waiting)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
