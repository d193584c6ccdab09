"""GRUB, mtools and their like, run so that the same input always gives the same bytes."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from .. import packages
from ..errors import Unavailable

# Paths on a medium, and what they hold.
Tree = Mapping[str, Path | bytes]

GRUB_FOLDER = Path("/usr/lib/grub")
GRUB_MODULES = ("normal", "multiboot2", "boot", "regexp", "test", "part_gpt")
GRUB_FIRMWARE_MODULES = {"i386-pc": ("biosdisk", "vbe"), "x86_64-efi": ("efi_gop", "chain")}

# The first day that FAT can store, with room for time zones.
EPOCH = 315619200
ENVIRONMENT = {"SOURCE_DATE_EPOCH": str(EPOCH), "TZ": "UTC", "LC_ALL": "C.UTF-8",
               "MTOOLSRC": os.devnull, "MTOOLS_SKIP_CHECK": "1", "TMPDIR": "."}


def run(folder: Path, tool: str, *arguments: str, text: str = "") -> None:
    """Paths are relative to FOLDER, since these tools give meaning to characters like = and @."""
    done = subprocess.run([packages.tool(tool, "images"), *arguments], cwd=folder, input=text,
                          env=ENVIRONMENT, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        packages.require("images")
        raise Unavailable(f"{tool} failed: {done.stderr.strip()}")


def grub(folder: Path, target: str, prefix: str, file_system: str) -> bytes:
    """GRUB with every module that the menu needs built in. TARGET is grub-mkimage's format."""
    modules = GRUB_FIRMWARE_MODULES[target.removesuffix("-eltorito")]
    run(folder, "grub-mkimage", "-O", target, "-p", prefix, "-o", "grub.image", *GRUB_MODULES,
        *modules, file_system)
    return (folder / "grub.image").read_bytes()


def size_of(tree: Tree) -> int:
    return sum(len(source) if isinstance(source, bytes) else source.stat().st_size
               for source in tree.values())


def lay_out(tree: Tree, root: Path) -> None:
    for name, source in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, bytes):
            (root / name).write_bytes(source)
        else:
            shutil.copyfile(source, root / name)
    for path in [root, *root.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (EPOCH, EPOCH))


def make_fat(folder: Path, name: str, size: int, tree: Tree, offset: int = 0,
             fat32: bool = False) -> None:
    """Formats SIZE bytes at OFFSET of the file NAME, which is made if need be, and copies TREE."""
    with (folder / name).open("ab") as file:
        file.truncate(max(file.tell(), offset + size))
    run(folder, "mkfs.fat", "--invariant", "-n", "BAREPERF", *(["-F", "32"] if fat32 else []),
        f"--offset={offset // 512}", "-h", str(offset // 512), name, str(size // 1024))
    staged, drive = f"{name}.files", f"{name}@@{offset}"
    lay_out(tree, folder / staged)
    places = sorted({str(parent) for path in tree for parent in PurePosixPath(path).parents})
    for place in places:
        target = "::/" if place == "." else f"::/{place}"
        files = [f"{staged}/{path}" for path in tree if str(PurePosixPath(path).parent) == place]
        if place != ".":
            run(folder, "mmd", "-i", drive, target)
        if files:
            run(folder, "mcopy", "-m", "-i", drive, *sorted(files), target)
