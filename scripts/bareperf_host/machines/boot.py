"""The boot paths: how QEMU is given the kernel, its settings and its archive."""

import os
import shlex
import shutil
from pathlib import Path

from .. import build
from ..errors import BadRequest, Unavailable
from ..paths import for_qemu
from .launch import Launch

OVMF_FOLDER = Path("/usr/share/OVMF")
OVMF_CODE, OVMF_VARIABLES = "OVMF_CODE_4M.fd", "OVMF_VARS_4M.fd"


def _uefi(folder: Path) -> Launch:
    if not (OVMF_FOLDER / OVMF_CODE).is_file():
        raise Unavailable(f"UEFI firmware is missing from {OVMF_FOLDER}: install the package ovmf")
    code, variables = OVMF_FOLDER / OVMF_CODE, folder / OVMF_VARIABLES
    shutil.copyfile(OVMF_FOLDER / OVMF_VARIABLES, variables)
    return Launch(["-drive", f"if=pflash,format=raw,readonly=on,file={for_qemu(code)}",
                   "-drive", f"if=pflash,format=raw,file={for_qemu(variables)}"], [code, variables])


def _medium(path: Path, device: str) -> Launch:
    read_only = "on" if device == "ide-cd" else "off"
    drive = f"if=none,id=boot,format=raw,readonly={read_only},file={for_qemu(path)}"
    return Launch(["-drive", drive, "-device", f"{device},drive=boot,bootindex=0"], [path])


def _grub_cd(kernel: Path, archive: Path, settings: list[str], folder: Path) -> Launch:
    from ..image import media
    menu = (f"multiboot2 /boot/bareperf.elf {shlex.join(settings)}\n"
            f"module2 --nounzip /{media.ARCHIVE}\nboot\n")
    return _medium(media.cd(folder, kernel, {media.ARCHIVE: archive}, menu.encode()), "ide-cd")


def _efi_disk(kernel: Path, archive: Path, settings: list[str], folder: Path) -> Launch:
    from ..image import efi, media, tools
    program = build.product("bareperf.efi")
    if not os.path.samefile(kernel, program.with_name(build.KERNEL)):
        raise BadRequest("--boot efi starts bareperf.efi, which has its own kernel: "
                         "unset BAREPERF_KERNEL")
    tree = {media.REMOVABLE_LOADER: efi.with_sections(
        program.read_bytes(),
        {".cmdline": " ".join(settings).encode(), ".initrd": archive.read_bytes()})}
    tools.make_fat(folder, "disk.img", media.room_for(tree, media.FREE_SPACE), tree)
    return _medium(folder / "disk.img", "ide-hd")


def arguments(path: str, kernel: Path, archive: Path, settings: list[str], folder: Path) -> Launch:
    """QEMU's arguments for the boot PATH. Media are made in FOLDER."""
    if path == "direct":
        # SeaBIOS would spend a third of the boot on probing the empty SATA ports.
        return Launch(["-machine", "sata=off", "-kernel", str(kernel), "-initrd", str(archive),
                       "-append", " ".join(settings)], [kernel, archive])
    folder = folder / "boot-media"
    folder.mkdir()
    medium = (_efi_disk if path == "efi" else _grub_cd)(kernel, archive, settings, folder)
    firmware = Launch([]) if path == "grub-bios" else _uefi(folder)
    return Launch(firmware.argv + medium.argv, firmware.files + medium.files)
