"""Tells the image which event codes the model counts: see kernel/measure/countable.h."""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from ..options import def_file
from . import build, shape
from .cpuid import Cpuid

FILE = "bareperf.countable"
HEAD, ROW = struct.Struct("<II"), struct.Struct("<QQQII")
INSTRUCTIONS_PER_TICK = 2

CODE, AMD_HIGH_CODE, UNIT_MASK = 0xFF, 0xF << 32, 0xFF << 8
EDGE, INVERT, COUNTER_MASK = 1 << 18, 1 << 23, 0xFF << 24
SECOND_UNIT_MASK = 0xFF << 40
L3_MARK = 1 << 63
DEMAND_REQUESTS = 0x3
TIMED_SIGNALS = re.compile(r"CYCLE|SLOT|SIGNALS_|FUSED|CLEAR")


def _names_of(dialect: str) -> set[str]:
    """Its own, and those of the sets that it is in."""
    names = {f"IN_{dialect.upper()}"}
    for _, name, members in def_file.read(build.MODEL / "dialects.def"):
        if names & set(members.split(" | ")):
            names.add(name)
    return names


def _patterns(kind: str, unit_mask: Any, rest: list[Any]) -> Iterator[tuple[int, int, int, bool]]:
    """A mask and a value for the select beside the code, the filter's bits, and if it is timed."""
    mask, value = (0, 0) if unit_mask == "ANY" else (UNIT_MASK, unit_mask << 8)
    if kind in ("MASKED", "CYCLES"):
        yield mask | COUNTER_MASK | INVERT, value | rest[0] << 24, 0, True
        return
    if kind == "LATENCY":
        yield mask, value, 0, False
        return
    if kind == "PART":
        mask, value = UNIT_MASK & ~value, 0
    extra = DEMAND_REQUESTS if kind == "OFFCORE" else 0
    if not TIMED_SIGNALS.search(str(rest[0])):
        yield mask | COUNTER_MASK | EDGE, value, extra, False
    yield mask, value, extra, True


def _rows(core: Cpuid, core_type: int) -> Iterator[bytes]:
    names = _names_of(shape.from_cpuid(core).dialect)
    code_mask = CODE | L3_MARK | (AMD_HIGH_CODE if "AMD" in names else 0)
    parts: dict[int, int] = {}
    for kind, dialects, code, unit_mask, *rest in def_file.read(build.MODEL / "events.def"):
        if not names & set(dialects.split(" | ")):
            continue
        if kind == "PART":
            unit_mask = parts[code] = parts.get(code, 0) | unit_mask
        select = code & CODE | code >> 8 << 32 | (L3_MARK if kind == "L3" else 0)
        for mask, value, extra, is_timed in _patterns(kind, unit_mask, rest):
            mask |= SECOND_UNIT_MASK if "INTEL" in names and unit_mask == 0 else 0
            yield ROW.pack(code_mask | mask, select | value, extra, core_type, is_timed)


def describe(cores: Sequence[Cpuid], is_repeatable: bool) -> bytes:
    rows = (row for core in cores
            for row in _rows(core, shape.core_type(core) if len(cores) > 1 else 0))
    return HEAD.pack(is_repeatable, INSTRUCTIONS_PER_TICK) + b"".join(rows)
