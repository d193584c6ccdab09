"""Files that bareperf writes for the user: checked before the run, then written whole or not."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from .errors import BadRequest


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_stream(path: Path) -> bool:
    """A pipe, a terminal or /dev/null, which is written to and never replaced."""
    return path.is_fifo() or path.is_char_device() or path.parent in (Path("/dev"), Path("/dev/fd"))


def check(path: Path, taken: Iterable[Path] = ()) -> None:
    """Refuses a PATH that could not be written, or that is TAKEN by an input or the log."""
    folder = _real(path).parent
    if path.is_dir() or path.is_block_device():
        reason = "it is not a file"
    elif not _is_stream(path) and _real(path) in map(_real, taken):
        reason = "this command uses it for something else"
    elif path.exists() and not os.access(path, os.W_OK):
        reason = "permission denied"
    elif path.exists() and _is_stream(path):
        return
    elif not folder.is_dir():
        reason = f"there is no folder '{path.parent}'"
    elif not os.access(folder, os.W_OK):
        reason = f"permission denied in '{folder}'"
    else:
        return
    raise BadRequest(f"cannot write '{path}': {reason}")


@contextlib.contextmanager
def _replacing(path: Path, keep_old: bool) -> Iterator[IO[bytes]]:
    umask = os.umask(0)
    os.umask(umask)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".bareperf-")
    try:
        with open(descriptor, "wb") as file:
            os.fchmod(descriptor, 0o666 & ~umask)
            yield file
        if keep_old and path.is_file():
            os.replace(path, f"{path}.old")
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


@contextlib.contextmanager
def whole(path: Path, keep_old: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes PATH's place only if the block ends without an exception.

    With KEEP_OLD, the file that was there becomes PATH.old, as with `perf record`.
    """
    try:
        if path.exists() and _is_stream(path):
            sys.stdout.flush()
            with path.open("ab") as stream:
                yield stream
        else:
            with _replacing(_real(path), keep_old) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BadRequest(f"cannot write '{path}': {error.strerror}") from error
