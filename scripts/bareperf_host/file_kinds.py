"""Tells by its content whether a file is of a kind that bareperf writes, and so may be replaced."""

import re
from pathlib import Path
from typing import NamedTuple

START_BYTES = 2 << 20


class Kind(NamedTuple):
    """PATTERN matches the start of such a file. One with the USUAL_NAME need not match."""

    name: str
    pattern: bytes
    usual_name: str = ""


def _xml(root: bytes) -> bytes:
    return rb"(?:\s|<\?[^>]*>|<!--[\s\S]*?-->|<!DOCTYPE[^>]*>)*+<" + root


# The log of a boot that failed has only the firmware's words.
LOG = Kind("a serial log", rb'[\s\S]*?\{"bareperf":\d+,"type":"machine"', "*.log")
PERF_DATA = Kind("a perf.data file", rb"PERFILE2", "perf.data*")
FOLDED = Kind("a file of folded stacks", rb"(?:[^\n]*[^\s\d][^\n]* \d+\r?\n)+\s*\Z")
FLAME_GRAPH = Kind("an SVG picture", _xml(b"svg"))
JUNIT = Kind("a JUnit report", _xml(b"testsuite"))
RESULTS = Kind("a file of stat's results", rb"\s*(?:Performance counter stats for |# started on "
               rb'|\{[^\n]*"counter-value"|(?:CPU\d|\d|<not )[^\n]*100\.00)')
IMAGE = Kind("an image of bareperf's", rb"(?=MZ|[\s\S]{510}\x55\xaa|[\s\S]{32769}CD001)"
                                       rb"[\s\S]*?(?i:bareperf)")
KINDS = (LOG, PERF_DATA, FOLDED, FLAME_GRAPH, JUNIT, RESULTS, IMAGE)

SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".s", ".asm", ".nasm", ".inc", ".conf",
                   ".cfg")


def _start(path: Path) -> bytes:
    """Without a byte order mark, and without a last line that the limit has cut."""
    with path.open("rb") as file:
        start = file.read(START_BYTES)
        if file.read(1):
            start = start[:start.rfind(b"\n") + 1] or start
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return start.decode("utf-16", errors="replace").encode()
    return start.removeprefix(b"\xef\xbb\xbf")


def may_replace(path: Path, kind: Kind) -> bool:
    start = _start(path)
    found = [each for each in KINDS if re.match(each.pattern, start)]
    is_named_so = bool(kind.usual_name) and path.match(kind.usual_name)
    return not start.strip() or kind in found or (
        is_named_so and not found and not start.startswith(b"\x7fELF"))


def may_extend(path: Path, kind: Kind) -> bool:
    """Results are also added to a file of notes, as a script's headings make it."""
    start = _start(path)
    is_other = any(re.match(each.pattern, start) for each in KINDS if each not in (kind, FOLDED))
    return not (is_other or b"\0" in start or path.suffix.lower() in SOURCE_SUFFIXES)
