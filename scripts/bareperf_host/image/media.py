"""The USB stick and the CD. Each boots under both BIOS and UEFI, and is made without root."""

import hashlib
import struct
import uuid
from pathlib import Path

from .. import paths
from ..options.machine import MIB
from . import tools
from .tools import Tree

MENU = paths.ROOT / "boot" / "grub.cfg"
DEFAULT_CONF = paths.ROOT / "boot" / "bareperf.conf"
README = paths.ROOT / "boot" / "README.txt"
ARCHIVE = "boot/bareperf.cpio"
REMOVABLE_LOADER = "EFI/BOOT/BOOTX64.EFI"

SECTOR = 512
FREE_SPACE = 60 * MIB

# Windows and macOS hide an EFI system partition, and firmware boots any FAT one on a stick.
BASIC_DATA = "EBD0A0A2-B9E5-4433-87C0-68B6B72699C7"
BIOS_BOOT = "21686148-6449-6E6F-744E-656564454649"
CORE_SECTOR = 34
FAT_OFFSET = MIB

# In GRUB's boot.img and core.img: the sector that each is to load next.
BOOT_CODE_SIZE, BOOT_NEXT_SECTOR, CORE_NEXT_SECTOR = 440, 0x5C, 0x1F4

# The MBR's second entry: active, of no type, and over the first sector alone.
SECOND_ENTRY, ACTIVE_ENTRY = 462, struct.pack("<8BII", 0x80, 0, 1, 0, 0, 0, 1, 0, 0, 1)


def _digest(tree: Tree) -> bytes:
    digest = hashlib.sha256()
    for name, source in sorted(tree.items()):
        digest.update(name.encode(errors="replace"))
        digest.update(source if isinstance(source, bytes) else source.read_bytes())
    return digest.digest()


def _partition(folder: Path, name: str, fat_size: int, seed: bytes) -> None:
    disk, fat, core = (uuid.UUID(bytes=seed[at:at + 16], version=4) for at in (0, 8, 16))
    with (folder / name).open("wb") as file:
        file.truncate(FAT_OFFSET + fat_size + MIB)
    first = FAT_OFFSET // SECTOR
    tools.run(folder, "sfdisk", "--quiet", "--no-reread", "--no-tell-kernel", name, text=(
        f"label: gpt\nlabel-id: {disk}\nfirst-lba: {CORE_SECTOR}\n"
        f"start={first}, size={fat_size // SECTOR}, type={BASIC_DATA}, uuid={fat}, name=bareperf\n"
        f"start={CORE_SECTOR}, size={first - CORE_SECTOR}, type={BIOS_BOOT}, uuid={core}\n"))


def _install_bios_grub(stick: Path) -> None:
    """What grub-bios-setup does, which itself wants a device."""
    core = bytearray(tools.grub(stick.parent, "i386-pc", "(,gpt1)/boot/grub", "fat"))
    boot = bytearray((tools.GRUB_FOLDER / "i386-pc" / "boot.img").read_bytes())
    struct.pack_into("<Q", boot, BOOT_NEXT_SECTOR, CORE_SECTOR)
    struct.pack_into("<Q", core, CORE_NEXT_SECTOR, CORE_SECTOR + 1)
    with stick.open("r+b") as file:
        file.write(boot[:BOOT_CODE_SIZE])
        # Some BIOSes boot no disk without an active entry, and UEFI wants its own inactive.
        file.seek(SECOND_ENTRY)
        file.write(ACTIVE_ENTRY)
        file.seek(CORE_SECTOR * SECTOR)
        file.write(core)


def room_for(tree: Tree, spare: int) -> int:
    """Whole MiB for TREE on FAT, with its tables and part-filled clusters, and SPARE bytes more."""
    return (tools.size_of(tree) * 33 // 32 + len(tree) * 8192 + spare) // MIB * MIB + MIB


def stick(folder: Path, kernel: Path, program: Path, files: Tree) -> Path:
    """A GPT disk whose first partition holds FILES, the kernel and the EFI PROGRAM."""
    tree: Tree = {
        "boot/grub/grub.cfg": MENU, "boot/bareperf.elf": kernel, "EFI/bareperf.efi": program,
        REMOVABLE_LOADER: tools.grub(folder, "x86_64-efi", "/boot/grub", "fat"), **files}
    path, size = folder / "stick.img", room_for(tree, FREE_SPACE)
    _partition(folder, path.name, size, _digest(tree))
    tools.make_fat(folder, path.name, size, tree, FAT_OFFSET, fat32=True)
    _install_bios_grub(path)
    return path


def cd(folder: Path, kernel: Path, files: Tree, menu: Path | bytes = MENU) -> Path:
    loader = {REMOVABLE_LOADER: tools.grub(folder, "x86_64-efi", "/boot/grub", "iso9660")}
    tools.make_fat(folder, "efi.img", room_for(loader, 0), loader)
    tools.lay_out({
        "boot/grub/grub.cfg": menu, "boot/bareperf.elf": kernel, "boot/efi.img": folder / "efi.img",
        "boot/bios.img": tools.grub(folder, "i386-pc-eltorito", "/boot/grub", "iso9660"),
        **files}, folder / "cd")
    tools.run(folder, "xorriso", "-no_rc", "-as", "mkisofs", "-quiet", "-r", "-V", "BAREPERF",
              "-c", "boot/boot.cat", "-b", "boot/bios.img", "-no-emul-boot",
              "-boot-load-size", "4", "-boot-info-table", "-eltorito-alt-boot",
              "-e", "boot/efi.img", "-no-emul-boot", "-o", "cd.iso",
              "-graft-points", "/=cd")
    return folder / "cd.iso"
