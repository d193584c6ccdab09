"""The EFI program as a PE file: its header, and the sections that carry a request."""

import struct
from collections.abc import Mapping

# Offsets from the PE signature, in a PE32+ file.
SIGNATURE_POINTER = 0x3C
SECTION_COUNT, TIME_STAMP, OPTIONAL_SIZE, OPTIONAL_HEADER = 6, 8, 20, 24
IMAGE_SIZE, HEADERS_SIZE, CHECKSUM, DLL_CHARACTERISTICS = 80, 84, 88, 94

NX_COMPAT = 0x100
READ_ONLY_DATA = 0x40000040
SECTION = struct.Struct("<8sIIII12xI")
PAGE, FILE_ALIGNMENT = 4096, 512


def _round_up(size: int, unit: int) -> int:
    return size + -size % unit


class Program:
    """A PE file that can be changed in place."""

    def __init__(self, content: bytes) -> None:
        self.content = bytearray(content)
        self._header = int(struct.unpack_from("<I", content, SIGNATURE_POINTER)[0])

    def get(self, form: str, offset: int) -> int:
        return int(struct.unpack_from(form, self.content, self._header + offset)[0])

    def set(self, form: str, offset: int, value: int) -> None:
        struct.pack_into(form, self.content, self._header + offset, value)

    def add_section(self, name: str, data: bytes) -> None:
        count, address = self.get("<H", SECTION_COUNT), self.get("<I", IMAGE_SIZE)
        entry = (self._header + OPTIONAL_HEADER + self.get("<H", OPTIONAL_SIZE)
                 + count * SECTION.size)
        assert entry + SECTION.size <= self.get("<I", HEADERS_SIZE), "the PE header is full"
        stored = _round_up(len(data), FILE_ALIGNMENT)
        SECTION.pack_into(self.content, entry, name.encode(), len(data), address, stored,
                          len(self.content), READ_ONLY_DATA)
        self.content += data.ljust(stored, b"\0")
        self.set("<H", SECTION_COUNT, count + 1)
        self.set("<I", IMAGE_SIZE, _round_up(address + len(data), PAGE))


def finished(linked: bytes) -> bytes:
    """What objcopy cannot be told: no time stamp, and that no data is ever executed."""
    program = Program(linked)
    program.set("<I", TIME_STAMP, 0)
    program.set("<I", CHECKSUM, 0)
    program.set("<H", DLL_CHARACTERISTICS, program.get("<H", DLL_CHARACTERISTICS) | NX_COMPAT)
    return bytes(program.content)


def with_sections(content: bytes, sections: Mapping[str, bytes]) -> bytes:
    """The program reads `.initrd`, an archive of files, and `.cmdline`."""
    program = Program(content)
    for name, data in sections.items():
        program.add_section(name, data)
    return bytes(program.content)
