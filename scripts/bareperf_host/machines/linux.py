"""Debian's own kernel, with busybox and some of this machine's programs in an initramfs.

The script that it runs has the first serial port as its stdin and stdout, untouched by the
terminal driver. Its stderr and the kernel's serious messages go to QEMU's stderr.
"""

import hashlib
import lzma
import os
import re
import shutil
import stat
import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .. import debian_archive, packages, paths
from ..debian_archive import run
from ..errors import Unavailable, note
from ..prepare import cpio

KERNEL_PACKAGE = "linux-image-cloud-amd64"
MODULES = ("irqbypass", "kvm", "kvm-amd")
ENERGY_MODULE = "rapl"  # only of the default suite

# Fields of a bzImage (Documentation/arch/x86/boot.rst).
SETUP_SECTORS_AT, PAYLOAD_AT, SECTOR_BYTES = 0x1F1, 0x248, 512

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

# The watchdog would take a counter.
ARGUMENTS = ("console=ttyS1", "loglevel=3", "panic=-1", "reboot=triple", "nmi_watchdog=0")
FOR_A_QUICK_BOOT = ("mitigations=off", "cryptomgr.notests", "init_on_alloc=0", "no_timer_check",
                    "noreplace-smp", "rodata=off",
                    "initcall_blacklist=jent_mod_init,trace_eval_init")
INIT = """#!/bin/busybox sh
/bin/busybox mkdir -p /dev /proc /sys /tmp
/bin/busybox ln -s busybox /bin/sh
/bin/busybox mount -t devtmpfs dev /dev
/bin/busybox mount -t proc proc /proc
/bin/busybox mount -t sysfs sys /sys
exec </dev/ttyS0 >/dev/ttyS0
/bin/busybox stty raw -echo
/bin/busybox sh /script
/bin/busybox stty raw  # This and the next wait until all output has left.
/bin/busybox stty raw <&2
echo 0 >/proc/sys/kernel/printk
/bin/busybox reboot -f
"""
EXECUTABLE = stat.S_IFREG | 0o755


def _uncompress_kernel(packed: Path, target: Path) -> None:
    """QEMU boots the ELF file directly, which spares the emulated CPU this work.

    The kernels that are older than zstd have no entry for that, and stay as they are.
    """
    image = packed.read_bytes()
    offset, size = struct.unpack_from("<II", image, PAYLOAD_AT)
    start = (image[SETUP_SECTORS_AT] + 1) * SECTOR_BYTES + offset
    if not image.startswith(ZSTD_MAGIC, start):
        target.write_bytes(image)
        return
    payload = target.with_suffix(".zst")
    payload.write_bytes(image[start:start + size - 4])  # The uncompressed size follows the stream.
    run([packages.tool("zstd", "nested"), "-q", "-d", "--rm", payload], target.parent,
        "uncompress Linux")


def _find(folder: Path, pattern: str) -> Path:
    for path in folder.rglob(pattern):
        if path.is_file():
            return path
    raise Unavailable(f"Debian's packages of this kernel have no {pattern}")


def _fetch_kernel(suite: str, scratch: Path, target: Path) -> None:
    """The newest kernels come in parts."""
    archive = debian_archive.Archive(scratch / "apt", suite)
    image = next((name for name in archive.dependencies(KERNEL_PACKAGE)
                  if name.startswith("linux-image-")), KERNEL_PACKAGE)
    parts = [name for name in archive.dependencies(image)
             if name.startswith(("linux-binary-", "linux-modules-"))]
    archive.unpack([image, *parts], scratch / "package")
    target.mkdir()
    (target / "release").write_text(image.removeprefix("linux-image-"))
    _uncompress_kernel(_find(scratch / "package", "vmlinuz*"), target / "vmlinux")
    for name in (*MODULES, ENERGY_MODULE) if suite == debian_archive.SUITE else MODULES:
        module, packed = target / f"{name}.ko", _find(scratch / "package", f"{name}.ko*")
        content = packed.read_bytes()
        module.write_bytes(lzma.decompress(content) if packed.suffix == ".xz" else content)
        # Checking the type information, and the signature that goes with it, would take seconds.
        run([packages.tool("objcopy", "nested"), "--remove-section=.BTF", module], target,
            f"trim {module.name}")


def kernel_folder(suite: str = debian_archive.SUITE, needed: str = "vmlinux") -> Path:
    """Holds the kernel as vmlinux, its `release`, and its modules as NAME.ko.

    One that lacks the file NEEDED is fetched anew.
    """
    cache = paths.cache("linux")
    folder = cache / suite
    with paths.locked(cache, "waiting for another run to finish preparing Linux"):
        if not (folder / needed).exists():
            packages.tool("apt-get", "nested")
            note(f"fetching the Linux of Debian's {suite} into {cache}; this happens once")
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                _fetch_kernel(suite, Path(scratch), Path(scratch, "kernel"))
                shutil.rmtree(folder, ignore_errors=True)
                Path(scratch, "kernel").rename(folder)
    return folder


def _libraries(program: Path) -> list[Path]:
    listing = run(["ldd", program], Path("/"), f"list the libraries of {program}")
    return [Path(path) for path in re.findall(r"(/\S+) \(0x", listing)]


def with_folders(members: Iterable[cpio.Member]) -> Iterator[cpio.Member]:
    """Linux makes no folder by itself while it unpacks."""
    made = {"."}
    for member in members:
        for folder in map(str, reversed(Path(member.name).parents)):
            if folder not in made:
                made.add(folder)
                yield cpio.Member(folder, mode=stat.S_IFDIR | 0o755)
        yield member


def in_place(file: Path) -> cpio.Member:
    """FILE, at the path that it has on this machine."""
    return cpio.Member(str(file.relative_to("/")), file, EXECUTABLE)


def _busybox() -> Path:
    busybox = Path(packages.tool("busybox", "nested"))
    if b"/ld-linux" in busybox.read_bytes()[:4096]:
        raise Unavailable(f"{busybox} is not static; install one with: {packages.SETUP} nested")
    return busybox


def _base_archive(programs: Sequence[Path]) -> Path:
    """Cached until a program changes, or any library, which renews the linker's cache."""
    busybox = _busybox()
    watched = [busybox, *programs, *Path("/etc").glob("ld.so.cache")]
    state = repr([(str(file), file.stat().st_mtime_ns) for file in watched])
    prefix = "-".join(["busybox", *(program.name for program in programs)]) + "."
    cache = paths.cache("linux")
    archive = cache / f"{prefix}{hashlib.sha256(state.encode()).hexdigest()[:12]}.cpio"
    with paths.locked(cache):
        if not archive.exists():
            for stale in cache.glob(f"{prefix}*.cpio"):
                stale.unlink()
            files = {file for program in programs for file in (program, *_libraries(program))}
            members = [cpio.Member("bin/busybox", busybox, EXECUTABLE),
                       *map(in_place, sorted(files))]
            cpio.write(cache / "unfinished", with_folders(members))
            (cache / "unfinished").rename(archive)
    return archive


def initramfs(folder: Path, script: str, programs: Sequence[Path],
              files: Iterable[cpio.Member] = (), archives: Sequence[Path] = ()) -> Path:
    """One in FOLDER that runs SCRIPT. Dynamically linked PROGRAMS come with their libraries."""
    archive = folder / "initramfs.cpio"
    cpio.write(archive, with_folders([cpio.Member("init", INIT.encode(), EXECUTABLE),
                                      cpio.Member("script", os.fsencode(script)), *files]))
    for other in (_base_archive(programs), *archives):
        with archive.open("ab") as whole, other.open("rb") as part:
            shutil.copyfileobj(part, whole)
    return archive


def boot_arguments(archive: Path, more: Sequence[str] = (),
                   suite: str = debian_archive.SUITE) -> list[str]:
    """QEMU's arguments, after those for the board. It ends when the script does."""
    return ["-machine", "sata=off", "-no-reboot", "-serial", "stdio",
            "-chardev", "file,id=stderr,path=/dev/stderr,append=on", "-serial", "chardev:stderr",
            "-kernel", str(kernel_folder(suite) / "vmlinux"), "-initrd", str(archive),
            "-append", " ".join([*ARGUMENTS, *FOR_A_QUICK_BOOT, *more])]
