"""Debian's QEMU with its libraries and firmware, as a part of an initramfs."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .. import debian_archive, paths
from ..errors import note
from ..prepare import cpio
from . import linux

PROGRAM = "/usr/bin/qemu-system-x86_64"
LIBRARIES, LOADER = "usr/lib/x86_64-linux-gnu", "ld-linux-x86-64.so.2"
FIRMWARE = ("seabios/bios-256k.bin", "seabios/vgabios-stdvga.bin", "qemu/kvmvapic.bin",
            "qemu/pvh.bin", "qemu/linuxboot_dma.bin", "qemu/multiboot_dma.bin")


def _members(root: Path) -> Iterator[cpio.Member]:
    program, loader = root / PROGRAM[1:], root / LIBRARIES / LOADER
    listing = debian_archive.run([loader, "--library-path", root / LIBRARIES, "--list", program],
                                 root, "list the libraries of Debian's QEMU")
    yield cpio.Member(PROGRAM[1:], program, linux.EXECUTABLE)
    yield cpio.Member(f"lib64/{LOADER}", loader, linux.EXECUTABLE)
    for name, path in re.findall(r"^\t(lib\S+) => (.+) \(0x", listing, re.MULTILINE):
        yield cpio.Member(f"{LIBRARIES}/{name}", Path(path))
    for name in FIRMWARE:
        yield cpio.Member(f"usr/share/{name}", root / "usr" / "share" / name)


def archive(suite: str) -> Path:
    """It is fetched into the cache on first use."""
    cache = paths.cache("linux")
    made = cache / f"qemu-{suite}.cpio"
    with paths.locked(cache, "waiting for another run to finish preparing Linux"):
        if not made.exists():
            note(f"fetching the QEMU of Debian's {suite} into {cache}; this happens once")
            with tempfile.TemporaryDirectory(dir=cache) as name:
                scratch = Path(name)
                debian_archive.Archive(scratch / "apt", suite).unpack_with_dependencies(
                    "qemu-system-x86", scratch / "root")
                cpio.write(scratch / "archive", linux.with_folders(_members(scratch / "root")))
                (scratch / "archive").rename(made)
    return made
