"""Where bareperf's own files are.

An installation's PREFIX/lib/bareperf repeats the checkout's layout for the files that it holds
(scripts/, build/, emulator/ and so on), so one path below ROOT serves both.
"""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .errors import BadRequest, Unavailable, note

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"

CACHE_REMEDY = "set BAREPERF_CACHE to a folder that you can write"
NEARLY_FULL_BYTES = 1 << 20


def in_checkout() -> bool:
    """Whether there are sources to build from, as opposed to an installation."""
    return (ROOT / "Makefile").is_file()


def for_qemu(path: str | Path) -> str:
    """PATH as it must be written inside a QEMU option of the form key=value,key=value."""
    return str(path).replace(",", ",,")


def _cache_root() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("BAREPERF_CACHE") or Path(base, "bareperf")).absolute()


def cache(*parts: str) -> Path:
    """A folder of the user's cache, created if it is missing."""
    folder = _cache_root().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"cannot create the cache {folder}: {error.strerror}; "
                          f"{CACHE_REMEDY}") from error
    return folder


@contextlib.contextmanager
def writing_cache(purpose: str) -> Iterator[None]:
    """Words a failure inside the block as the cache's. PURPOSE says what needs it."""
    try:
        yield
    except (OSError, BadRequest, Unavailable) as failure:
        error = failure if isinstance(failure, OSError) else failure.__cause__
        if not isinstance(error, OSError):
            raise
        raise Unavailable(f"{purpose} the cache {_cache_root()}, which cannot be written: "
                          f"{error.strerror}; {CACHE_REMEDY}") from error


def advice_on_full_disk() -> str | None:
    """If the scratch files or the cache have no room left, a message that says so."""
    folders = {"TMPDIR": Path(tempfile.gettempdir()), "BAREPERF_CACHE": _cache_root()}
    for variable, folder in folders.items():
        with contextlib.suppress(OSError):
            if shutil.disk_usage(folder).free < NEARLY_FULL_BYTES:
                return f"no space is left in {folder}: make room there, or set {variable}"
    return None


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
