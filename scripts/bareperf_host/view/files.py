"""Answers about the host's files. Nothing here writes, and only regular files are opened."""

import errno
import filecmp
import os
import stat
from collections.abc import Mapping
from pathlib import Path

from .messages import ATTRIBUTES, Given

# The image makes up its own, which describe its machine.
HIDDEN = (b"/proc/", b"/sys/", b"/dev/")

FOLDER_SIZE = 4096
MODE_TYPE_SHIFT = 12


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def attributes_of(status: os.stat_result, given: Given = Given.NONE, target: bytes = b"") -> bytes:
    links, size, modified = status.st_nlink, status.st_size, max(status.st_mtime_ns, 0)
    # Others change a folder such as /tmp all the time, and bareperf itself does.
    if stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_ISVTX:
        links, size, modified = 1, FOLDER_SIZE, 0
    return ATTRIBUTES.pack(status.st_mode, status.st_uid, status.st_gid, links, size,
                           min(modified, (1 << 63) - 1), given,
                           status.st_gid in os.getgroups()) + target + b"\0"


def read_from(descriptor: int, offset: int, most: int) -> bytes:
    if os.fstat(descriptor).st_size - offset > most:
        raise _error(errno.EFBIG)
    pieces = []
    while piece := os.pread(descriptor, max(os.fstat(descriptor).st_size - offset, FOLDER_SIZE),
                            offset):
        pieces.append(piece)
        offset, most = offset + len(piece), most - len(piece)
        if most < 0:
            raise _error(errno.EFBIG)
    return b"".join(pieces)


def _open_unnoticed(path: bytes, flags: int) -> int:
    """The date of access stays, where that is the caller's to ask."""
    flags |= os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        return os.open(path, flags | os.O_NOATIME)
    except PermissionError:
        return os.open(path, flags)


def _entry_type(entry: "os.DirEntry[str]") -> int:
    if entry.is_symlink():
        return stat.S_IFLNK >> MODE_TYPE_SHIFT
    if entry.is_dir():
        return stat.S_IFDIR >> MODE_TYPE_SHIFT
    return stat.S_IFREG >> MODE_TYPE_SHIFT if entry.is_file() else 0


class Files:
    """GIVEN are the --files, by name. SCRATCH is out of sight."""

    def __init__(self, given: Mapping[str, Path], scratch: Path) -> None:
        self._given = {os.fsencode(name): path for name, path in given.items()}
        self._scratch = os.fsencode(scratch.resolve())
        self._first_names: dict[tuple[int, int], bytes] = {}

    def _status(self, path: bytes) -> os.stat_result:
        """The image follows links itself, so a PATH that leads through one is not its own."""
        folder = os.path.dirname(path)
        is_plain = path == b"/" + os.path.normpath(path).lstrip(b"/")
        is_hidden = (path + b"/").startswith((*HIDDEN, self._scratch + b"/"))
        if not is_plain or is_hidden or os.path.realpath(folder) != folder:
            raise _error(errno.ENOENT)
        return os.lstat(path)

    def _compare_with_given(self, path: bytes) -> Given:
        given = self._given.get(os.path.basename(path))
        if not given or not os.path.isfile(path):
            return Given.NONE
        is_same = given.samefile(os.fsdecode(path)) or (
            os.access(path, os.R_OK) and filecmp.cmp(given, os.fsdecode(path), shallow=False))
        return Given.SAME if is_same else Given.OTHER

    def attributes(self, path: bytes) -> bytes:
        status = self._status(path)
        given = self._compare_with_given(path)
        if stat.S_ISLNK(status.st_mode):
            return attributes_of(status, Given.NONE if given == Given.SAME else given,
                                 os.readlink(path))
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
            return attributes_of(status, given,
                                 self._first_names.setdefault((status.st_dev, status.st_ino), path))
        return attributes_of(status, given)

    def listing(self, path: bytes) -> bytes:
        self._status(path)
        descriptor = _open_unnoticed(path, os.O_DIRECTORY)
        try:
            entries = [(_entry_type(each), os.fsencode(each.name))
                       for each in os.scandir(descriptor)]
        finally:
            os.close(descriptor)
        return b"".join(bytes([kind]) + name + b"\0" for kind, name in entries
                        if os.path.join(path, name) != self._scratch)

    def regular_file(self, path: bytes) -> Path:
        if not stat.S_ISREG(self._status(path).st_mode):
            raise _error(errno.EACCES)
        return Path(os.fsdecode(path))

    def content(self, path: bytes, most: int) -> bytes:
        self.regular_file(path)
        descriptor = _open_unnoticed(path, 0)
        try:
            return read_from(descriptor, 0, most)
        finally:
            os.close(descriptor)
