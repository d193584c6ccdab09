"""A program of any Debian suite, with its libraries and data, as a part of an initramfs."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import debian_archive, paths
from ..errors import note
from ..prepare import cpio
from . import linux

LIBRARIES, LOADER = "usr/lib/x86_64-linux-gnu", "ld-linux-x86-64.so.2"


class Program(NamedTuple):
    title: str
    package: str
    path: str
    shared_files: Sequence[str] = ()

    def _members(self, root: Path) -> Iterator[cpio.Member]:
        program, loader = root / self.path[1:], root / LIBRARIES / LOADER
        listing = debian_archive.run(
            [loader, "--library-path", root / LIBRARIES, "--list", program], root,
            f"list the libraries of Debian's {self.title}")
        yield cpio.Member(self.path[1:], program, linux.EXECUTABLE)
        yield cpio.Member(f"lib64/{LOADER}", loader, linux.EXECUTABLE)
        for name, path in re.findall(r"^\t(lib\S+) => (.+) \(0x", listing, re.MULTILINE):
            yield cpio.Member(f"{LIBRARIES}/{name}", Path(path))
        for name in self.shared_files:
            yield cpio.Member(f"usr/share/{name}", root / "usr" / "share" / name)

    def archive(self, suite: str) -> Path:
        """It is fetched into the cache on first use."""
        cache = paths.cache("linux")
        made = cache / f"{self.title.lower()}-{suite}.cpio"
        with paths.locked(cache, "waiting for another run to finish preparing Linux"):
            if not made.exists():
                note(f"fetching the {self.title} of Debian's {suite} into {cache}; "
                     "this happens once")
                with tempfile.TemporaryDirectory(dir=cache) as name:
                    scratch, root = Path(name), Path(name, "root")
                    debian_archive.Archive(scratch / "apt", suite).unpack_with_dependencies(
                        self.package, root)
                    cpio.write(scratch / "archive", linux.with_folders(self._members(root)))
                    (scratch / "archive").rename(made)
        return made


QEMU = Program("QEMU", "qemu-system-x86", "/usr/bin/qemu-system-x86_64",
               ("seabios/bios-256k.bin", "seabios/vgabios-stdvga.bin", "qemu/kvmvapic.bin",
                "qemu/pvh.bin", "qemu/linuxboot_dma.bin", "qemu/multiboot_dma.bin"))
