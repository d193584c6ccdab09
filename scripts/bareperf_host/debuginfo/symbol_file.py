"""ELF files in which perf finds the same functions as the image does."""

import io
import struct

from elftools.elf.elffile import ELFFile  # type: ignore[import]

from ..log.profiles import UNKNOWN, Object

HEADER = struct.Struct("<4s4B8xHHIQQQIHHHHHH")
PROGRAM_HEADER = struct.Struct("<IIQQQQQQ")
SECTION_HEADER = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")

ELFCLASS64, ELFDATA2LSB, EV_CURRENT, ET_EXEC, EM_X86_64 = 2, 1, 1, 2, 62
PT_LOAD, PF_R_X = 1, 5
SHT_SYMTAB, SHT_STRTAB, SHT_NOBITS, SHF_ALLOC_EXECINSTR = 2, 3, 8, 6
STT_NOTYPE, STT_FUNC, STT_MASK, STB_GLOBAL = 0, 2, 0xf, 0x10
TEXT_SECTION, STRING_SECTION, SECTION_COUNT = 1, 3, 4


def without_inner_labels(content: bytes, described: Object) -> bytes:
    """CONTENT less the assembler's labels in the functions that were hit.

    perf would take each for the start of another function.
    """
    elf = ELFFile(io.BytesIO(content))
    table = elf.get_section_by_name(".symtab")
    if table is None:
        return content
    names = elf.get_section(table["sh_link"])
    edited = bytearray(content)
    for index, (name, info, _, _, address, _) in enumerate(SYMBOL.iter_unpack(table.data())):
        if info & STT_MASK == STT_NOTYPE and described.function_at(
                address + described.bias) not in (UNKNOWN, names.get_string(name)):
            place = table["sh_offset"] + index * SYMBOL.size
            edited[place:place + SYMBOL.size] = bytes(SYMBOL.size)
    return bytes(edited)


def stand_in(described: Object) -> bytes:
    """A file with the log's symbols and no code. Its addresses are the ones that ran."""
    strings = bytearray(b"\0.text\0.symtab\0.strtab\0")
    symbols = bytearray(SYMBOL.size)
    for start, size, name in described.symbols:
        symbols += SYMBOL.pack(len(strings), STB_GLOBAL | STT_FUNC, 0, TEXT_SECTION, start, size)
        strings += name.encode(errors="replace") + b"\0"
    sections_at = HEADER.size + PROGRAM_HEADER.size
    symbols_at = sections_at + SECTION_COUNT * SECTION_HEADER.size
    start, size = described.start, max(described.end - described.start, 0)
    return b"".join([
        HEADER.pack(b"\x7fELF", ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 0, ET_EXEC, EM_X86_64,
                    EV_CURRENT, 0, HEADER.size, sections_at, 0, HEADER.size, PROGRAM_HEADER.size,
                    1, SECTION_HEADER.size, SECTION_COUNT, STRING_SECTION),
        PROGRAM_HEADER.pack(PT_LOAD, PF_R_X, 0, start, start, 0, size, 1),
        bytes(SECTION_HEADER.size),
        SECTION_HEADER.pack(strings.find(b".text"), SHT_NOBITS, SHF_ALLOC_EXECINSTR, start, 0,
                            size, 0, 0, 1, 0),
        SECTION_HEADER.pack(strings.find(b".symtab"), SHT_SYMTAB, 0, 0, symbols_at, len(symbols),
                            STRING_SECTION, 1, 8, SYMBOL.size),
        SECTION_HEADER.pack(strings.find(b".strtab"), SHT_STRTAB, 0, 0, symbols_at + len(symbols),
                            len(strings), 0, 0, 1, 0),
        symbols, strings])
