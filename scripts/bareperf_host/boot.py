"""The boot paths: how QEMU is given the kernel, its settings and its archive."""

import shutil
import subprocess
from pathlib import Path

from . import packages
from .errors import BadRequest, Unavailable
from .launch import Launch, escape

GRUB_MODULES = "normal multiboot2 biosdisk iso9660"


def _grub_cd(kernel: Path, archive: Path, settings: list[str], folder: Path) -> Path:
    tree, cd = folder / "cd", folder / "bareperf.iso"
    (tree / "boot" / "grub").mkdir(parents=True)
    shutil.copy(kernel, tree / "bareperf.elf")
    archive.rename(tree / "bareperf.cpio")
    (tree / "boot" / "grub" / "grub.cfg").write_text(
        f"multiboot2 /bareperf.elf {' '.join(settings)}\nmodule2 /bareperf.cpio\nboot\n")
    packages.tool("xorriso", "images")
    made = subprocess.run(
        [packages.tool("grub-mkrescue", "images"), "--directory=/usr/lib/grub/i386-pc",
         "--fonts=", "--locales=", "--themes=", f"--install-modules={GRUB_MODULES}", "-o", cd,
         tree], capture_output=True, text=True)
    if made.returncode != 0:
        raise Unavailable(f"grub-mkrescue failed: {made.stderr.strip()}")
    return cd


def arguments(path: str, kernel: Path, archive: Path, settings: list[str], folder: Path) -> Launch:
    """QEMU's arguments for the boot PATH. Media are made in FOLDER."""
    if path == "direct":
        return Launch(["-kernel", str(kernel), "-initrd", str(archive),
                       "-append", " ".join(settings)], [kernel, archive])
    if path == "grub-bios":
        cd = _grub_cd(kernel, archive, settings, folder)
        return Launch(["-drive", f"file={escape(cd)},format=raw,media=cdrom", "-boot", "d"], [cd])
    raise BadRequest(f"--boot {path} is not available")
