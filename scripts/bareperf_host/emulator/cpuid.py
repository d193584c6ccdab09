"""One core's CPUID leaves, and reading them from a log or the output of `cpuid -r`."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from ..errors import BadRequest
from ..log import capture
from ..log.records import RECORD_START, Boot

HYPERVISOR_LEAF = 0x40000000
EXTENDED_LEAF = 0x80000000

# The emulator's own signature takes the first place, so a dump's moves to the second.
SECOND_HYPERVISOR_LEAF = 0x40000100

HYBRID_LEAF = 0x1A
MOST_DUMP_BYTES = 32 << 20

HEX = r"(?:0x)?([0-9a-f]{1,8})"
LEAF_LINE = re.compile(rf"{HEX}(?:\s+{HEX})?\s*:\s*eax={HEX}\s+ebx={HEX}\s+ecx={HEX}\s+edx={HEX}")
CPU_LINE = re.compile(r"cpu\s*\d*\s*:")


class Leaf(NamedTuple):
    eax: int = 0
    ebx: int = 0
    ecx: int = 0
    edx: int = 0


def bits(value: int, high: int, low: int) -> int:
    return value >> low & (1 << high - low + 1) - 1


def has_bit(value: int, bit: int) -> bool:
    return bool(value >> bit & 1)


class Cpuid(dict[tuple[int, int], Leaf]):
    """Leaves by number and sub-leaf."""

    def leaf(self, number: int, subleaf: int = 0) -> Leaf:
        """Zeros for one that is missing, or beyond the highest that the CPU states."""
        highest = self.get((number & (EXTENDED_LEAF | HYPERVISOR_LEAF), 0), Leaf()).eax
        return self.get((number, subleaf), Leaf()) if number <= highest else Leaf()

    @property
    def vendor(self) -> str:
        leaf = self.leaf(0)
        return b"".join(word.to_bytes(4, "little")
                        for word in (leaf.ebx, leaf.edx, leaf.ecx)).decode("latin-1")

    @property
    def family(self) -> int:
        signature = self.leaf(1).eax
        base = bits(signature, 11, 8)
        return base + (bits(signature, 27, 20) if base == 0xF else 0)

    @property
    def model(self) -> int:
        signature = self.leaf(1).eax
        return bits(signature, 7, 4) | (bits(signature, 19, 16) << 4 if self.family >= 6 else 0)

    @property
    def is_guest(self) -> bool:
        return has_bit(self.leaf(1).ecx, 31)


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_DUMP_BYTES + 1)
    except OSError as error:
        raise BadRequest(f"cannot read the model {path}: {error.strerror}") from error
    if len(content) > MOST_DUMP_BYTES:
        raise BadRequest(f"{path} is over {MOST_DUMP_BYTES >> 20} MiB, too large for a CPUID dump")
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def _of_boot(boot: Boot) -> list[Cpuid]:
    cpus: dict[int, Cpuid] = {}
    for record in boot.records("cpuid"):
        words = [record.field(name, str) for name in ("leaf", "subleaf", *Leaf._fields)]
        if not all(re.fullmatch(HEX, word) for word in words):
            raise record.lacks("leaf")
        leaf, subleaf, *registers = (int(word, 16) for word in words)
        if leaf == SECOND_HYPERVISOR_LEAF and boot.origin == "emulator":
            leaf = registers[0] = HYPERVISOR_LEAF
        cpus.setdefault(record.field("cpu", int), Cpuid())[leaf, subleaf] = Leaf(*registers)
    return list(cpus.values())


def _parse_log(text: str, path: Path) -> list[Cpuid]:
    """The last boot that has leaves. It may be unfinished, as that of a machine which hung is."""
    for boot in reversed(capture.boots_in(text.encode(), str(path))):
        if cpus := _of_boot(boot):
            if boot.end:
                boot.verify()
            return cpus
    raise BadRequest(f"the log {path} holds no CPUID leaves: `survey` or `info --cpuid` gives them")


def _parse(text: str, path: Path) -> list[Cpuid]:
    """Lines that hold no registers, such as comments and a shell's prompt, are passed over."""
    cpus = [Cpuid()]
    for number, line in enumerate(text.lower().splitlines(), start=1):
        line = line.partition("#")[0].strip()
        match = LEAF_LINE.fullmatch(line)
        if match:
            leaf, subleaf, *registers = (int(word or "0", 16) for word in match.groups())
            if leaf == 0 and (0, 0) in cpus[-1]:
                cpus.append(Cpuid())
            cpus[-1][leaf, subleaf] = Leaf(*registers)
        elif CPU_LINE.fullmatch(line):
            cpus.append(Cpuid())
        elif "eax=" in line or line.startswith("0x"):
            raise BadRequest(f"{path}:{number}: expected a line like `0x00000001 0x00: "
                             "eax=0x000506e3 ebx=0x00100800 ecx=0x7ffafbbf edx=0xbfebfbff`")
    return [cpu for cpu in cpus if cpu]


def read_dump(path: Path) -> list[Cpuid]:
    """The first CPU of each kind of core in the dump or the log."""
    text = _read_text(path)
    cpus = (_parse_log if RECORD_START.decode() in text else _parse)(text, path)
    if not cpus:
        raise BadRequest(f"{path} holds no CPUID leaves: make it with `cpuid -r > FILE`")
    kinds: dict[int, Cpuid] = {}
    for cpu in cpus:
        for needed in (0, 1, EXTENDED_LEAF, EXTENDED_LEAF + 1):
            if (needed, 0) not in cpu:
                raise BadRequest(f"{path} lacks leaf {needed:#x}, so it may be cut short: "
                                 "make it with `cpuid -r > FILE`")
        kinds.setdefault(cpu.leaf(HYBRID_LEAF).eax, cpu)
    return list(kinds.values())
