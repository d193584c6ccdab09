"""Writes cpio archives in the `newc` format, which the image and Linux both take at boot."""

import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

HEADER_BYTES = 110
PAGE_BYTES = 4096
LARGE_BYTES = 64 << 10


@dataclass(frozen=True)
class Member:
    """MODE includes the file type. A symbolic link's SOURCE is its target, a folder's is empty."""

    name: str
    source: bytes | Path = b""
    mode: int = stat.S_IFREG | 0o644


def _pad(archive: BinaryIO) -> None:
    archive.write(bytes(-archive.tell() % 4))


def _write_member(archive: BinaryIO, inode: int, member: Member, align_large: bool) -> None:
    source = member.source
    name = os.fsencode(member.name) + b"\0"
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    if align_large and size >= LARGE_BYTES:
        name += bytes(-(archive.tell() + HEADER_BYTES + len(name)) % PAGE_BYTES)
    owner = group = modified = major = minor = checksum = 0
    fields = (inode, member.mode, owner, group, 1, modified, size, major, minor, major, minor,
              len(name), checksum)
    archive.write(b"070701" + b"".join(b"%08X" % field for field in fields) + name)
    _pad(archive)
    if isinstance(source, bytes):
        archive.write(source)
    else:
        # A file that is still being written may differ from the size in its header.
        end = archive.tell() + size
        with source.open("rb") as content:
            shutil.copyfileobj(content, archive)
        archive.truncate(end)
        archive.seek(end)
    _pad(archive)


def write(path: Path, members: Iterable[Member], align_large: bool = False) -> None:
    """Times and owners are zero, so the same members always give the same bytes.

    ALIGN_LARGE pads names so that large members start on a page, where the image can map them
    with no copy. Linux refuses such long names.
    """
    with path.open("wb") as archive:
        for inode, member in enumerate([*members, Member("TRAILER!!!", mode=0)], start=1):
            _write_member(archive, inode, member, align_large)


def of_files(folder: Path, files: Mapping[str, Path | bytes], align_large: bool = False) -> Path:
    """An archive for the image, made in FOLDER."""
    write(folder / "bareperf.cpio", (Member(*file) for file in files.items()), align_large)
    return folder / "bareperf.cpio"
