"""Files that bareperf writes for the user: checked before the run, then written whole or not."""

import contextlib
import errno
import os
import re
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from . import file_kinds
from .errors import DISK_FULL, BadRequest, note
from .file_kinds import Kind

STANDARD_OUTPUT = Path("/dev/stdout")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def descriptor_of(path: Path) -> int | None:
    """The open descriptor that PATH is a name for, if any."""
    numbered = re.fullmatch(r"(?:/dev|/proc/self)/fd/(\d+)", str(path))
    if numbered and path.exists():
        return int(numbered[1])
    return {STANDARD_OUTPUT: 1, Path("/dev/stderr"): 2}.get(path)


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, which is written to and never replaced."""
    return descriptor_of(path) is not None or path.is_fifo() or path.is_char_device()


def open_stream(path: Path) -> int:
    """A descriptor is shared and not opened again, which would give it a position of its own."""
    descriptor = descriptor_of(path)
    return os.open(path, os.O_WRONLY) if descriptor is None else os.dup(descriptor)


def is_stdout(place: Path | int) -> bool:
    """Whether a file or descriptor leads to the same place as stdout."""
    try:
        return os.path.samestat(os.stat(place), os.fstat(1))
    except OSError:
        return False


def note_unwritten(path: Path, cause: str) -> None:
    is_stale = not is_stream(path) and path.is_file()
    note(f"{cause}, so {path} was not written" + ", and is still an earlier run's" * is_stale)


def same(first: Path, second: Path) -> bool:
    """Through symbolic and hard links, and whether or not the file exists yet."""
    with contextlib.suppress(OSError):
        return first.samefile(second)
    return _real(first) == _real(second)


def cannot_write(what: object, error: OSError) -> BadRequest:
    remedy = ("make room there, or write elsewhere" if error.errno in DISK_FULL else
              "write elsewhere" if error.errno in (errno.EROFS, errno.EACCES) else "")
    name = f"'{what}'" if isinstance(what, Path) else what
    return BadRequest(f"cannot write {name}: {error.strerror}" + (remedy and f"; {remedy}"))


def _denial(place: Path) -> str | None:
    if os.access(place, os.W_OK):
        return None
    if os.statvfs(place).f_flag & os.ST_RDONLY:
        return f"'{place}' is on a read-only file system; write elsewhere"
    return f"permission denied for '{place}'; change its mode, or write elsewhere"


def _obstacle(path: Path, kind: Kind, taken: Iterable[Path], append: bool) -> str | None:
    folder = _real(path).parent
    if path.is_dir() or path.is_block_device():
        return "it is not a file"
    if not (path.is_fifo() or path.is_char_device()) and any(same(path, each) for each in taken):
        return "this command uses it for something else"
    if is_stream(path):
        return _denial(path) if descriptor_of(path) is None else None
    if not folder.is_dir():
        return f"there is no folder '{folder if path.is_symlink() else path.parent}'"
    if not path.exists():
        return _denial(folder)
    if not (file_kinds.may_extend if append else file_kinds.may_replace)(path, kind):
        return (f"it exists and is not {kind.name}. If the option's value is missing, add it; "
                "otherwise remove the file first")
    return _denial(path) or (None if append else _denial(folder))


def check(path: Path, kind: Kind, taken: Iterable[Path] = (), append: bool = False) -> None:
    """Refuses a PATH that could not be written, is TAKEN by an input or another output, or holds a
    file of another KIND."""
    try:
        obstacle = _obstacle(path, kind, taken, append)
    except OSError as error:
        raise cannot_write(path, error) from error
    if obstacle:
        raise BadRequest(f"cannot write '{path}': {obstacle}")


def old_version(path: Path) -> Path:
    return Path(f"{_real(path)}.old")


def umask() -> int:
    mask = os.umask(0)
    os.umask(mask)
    return mask


def _take_over_mode(descriptor: int, path: Path) -> None:
    """That of the file at PATH, with its owner where we may give that; else a new file's."""
    if path.exists():
        old = path.stat()
        with contextlib.suppress(OSError):
            os.fchown(descriptor, old.st_uid, old.st_gid)
        mode = stat.S_IMODE(old.st_mode)
    else:
        mode = 0o666 & ~umask()
    # FAT has no modes.
    with contextlib.suppress(PermissionError):
        os.fchmod(descriptor, mode)


@contextlib.contextmanager
def _replacing(path: Path, keep_old: bool) -> Iterator[IO[bytes]]:
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".bareperf-")
    try:
        with open(descriptor, "wb") as file:
            _take_over_mode(descriptor, path)
            yield file
        if keep_old and path.is_file():
            os.replace(path, old_version(path))
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, BrokenPipeError) and path == STANDARD_OUTPUT:
            raise
        raise cannot_write(path, error) from error


@contextlib.contextmanager
def whole(path: Path, keep_old: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes PATH's place only if the block ends without an exception.

    With KEEP_OLD, the file that was there becomes PATH.old, as with `perf record`.
    """
    with _explained(path):
        if is_stream(path):
            sys.stdout.flush()
            with open(open_stream(path), "wb") as stream:
                yield stream
        else:
            with _replacing(_real(path), keep_old) as file:
                yield file


def append(path: Path, lines: bytes) -> None:
    """All of LINES or none, in one write, so that other commands may be adding theirs too."""
    if is_stream(path):
        with whole(path) as stream:
            stream.write(lines)
        return
    with _explained(path), path.open("a+b", buffering=0) as file:
        size = file.tell()
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            lines = b"\n" + lines
        written = file.write(lines)
        if written < len(lines):
            file.truncate(file.tell() - written)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
