"""The folder that a TFTP or HTTP server offers to iPXE, on BIOS and UEFI."""

import contextlib
import shutil
import struct
from collections.abc import Sequence
from pathlib import Path

from elftools.elf.elffile import ELFFile  # type: ignore[import]

from .. import outfile
from ..errors import BadRequest

SCRIPT, PROGRAM, KERNEL, ARCHIVE = "boot.ipxe", "bareperf.efi", "bareperf.mb", "bareperf.cpio"
SCRIPT_START = b"#!ipxe\n# `bareperf image` writes this file"
SCRIPT_TEXT = SCRIPT_START + f""", and replaces it.
imgfree
iseq ${{platform}} efi && goto uefi ||
kernel {KERNEL}
module {ARCHIVE}
boot

:uefi
chain {PROGRAM}
""".encode()

# Multiboot 0.6.96, section 3.1: aligned modules, a memory map, and addresses in the header.
MULTIBOOT_MAGIC, MULTIBOOT_FLAGS = 0x1BADB002, 0x10003
HEADER_BYTES = 4096


def multiboot_kernel(kernel: Path) -> bytes:
    """The kernel as it lies in memory, behind a header: iPXE loads no 64-bit ELF file."""
    with kernel.open("rb") as file:
        elf = ELFFile(file)
        segments = [each for each in elf.iter_segments() if each["p_type"] == "PT_LOAD"]
        [entry] = elf.get_section_by_name(".symtab").get_symbol_by_name("multiboot1_entry")
        base, image = segments[0]["p_paddr"], b""
        for segment in segments:
            image = image.ljust(segment["p_paddr"] - base, b"\0") + segment.data()
    header = struct.pack(
        "<8I", MULTIBOOT_MAGIC, MULTIBOOT_FLAGS, -(MULTIBOOT_MAGIC + MULTIBOOT_FLAGS) % (1 << 32),
        base - HEADER_BYTES, base - HEADER_BYTES, base + len(image),
        segments[-1]["p_paddr"] + segments[-1]["p_memsz"],
        base + entry["st_value"] - segments[0]["p_vaddr"])
    return header.ljust(HEADER_BYTES, b"\0") + image


def check(folder: Path, inputs: Sequence[Path]) -> None:
    """Files of these names are replaced only where the script shows them to be ours."""
    if folder.exists() and not folder.is_dir():
        raise BadRequest(f"cannot write '{folder}/': it is not a folder")
    if not folder.exists() and not folder.parent.is_dir():
        raise BadRequest(f"cannot write '{folder}/': there is no folder '{folder.parent}'")
    script = folder / SCRIPT
    is_ours = script.is_file() and script.read_bytes().startswith(SCRIPT_START)
    for path in (folder / name for name in (SCRIPT, PROGRAM, KERNEL, ARCHIVE)):
        if any(outfile.same(path, each) for each in inputs):
            raise BadRequest(f"cannot write '{path}': this command uses it for something else")
        if path.exists() and not (is_ours and path.is_file()):
            raise BadRequest(f"cannot write '{path}': it exists, and `bareperf image` did not make "
                             "it; remove it, or choose another folder")


def write(folder: Path, kernel: Path, program: Path, archive: Path) -> None:
    """No file is replaced before all are written."""
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise outfile.cannot_write(folder, error) from error
    with contextlib.ExitStack() as files:
        for name, source in ((PROGRAM, program), (ARCHIVE, archive)):
            with source.open("rb") as content:
                shutil.copyfileobj(content, files.enter_context(outfile.whole(folder / name)))
        files.enter_context(outfile.whole(folder / KERNEL)).write(multiboot_kernel(kernel))
        files.enter_context(outfile.whole(folder / SCRIPT)).write(SCRIPT_TEXT)
