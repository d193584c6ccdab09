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
    return rb"(?:\s|<\?[^>]*>|<!--(?:(?!-->)[\s\S])*-->|<!DOCTYPE[^>]*>)*<" + root


# The log of a boot that failed has only the firmware's words. Text that quotes a log has no CRs.
LOG = Kind("a serial log", rb'(?:[\s\S]*?\r\n|\s*)\{"bareperf":\d+,"type":"machine"', "*.log")
PERF_DATA = Kind("a perf.data file", rb"PERFILE2", "perf.data*")
FOLDED = Kind("a file of folded stacks", rb"(?:(?![#\s])[^\n]* \d+\r?\n)+\s*\Z")
FLAME_GRAPH = Kind("an SVG picture", _xml(b"svg"))
PLOT = Kind("an SVG or PNG picture", rb"\x89PNG|" + _xml(b"svg"))
PAGE = Kind("a page of bareperf's",
            rb'\s*<!DOCTYPE html>[\s\S]{0,200}"generator" content="bareperf"')
JUNIT = Kind("a JUnit report", _xml(b"testsuite"))
RESULTS = Kind("a file of stat's results", rb"\s*(?:Performance counter stats for |# started on "
               rb'|\{[^\n]*"counter-value"|(?:CPU\d+[^\d\n]{1,8}?)?(?:\d+|<not \w+>)'
               rb"(?P<separator>[^\d\n]{1,8}?)(?P=separator)[^\n]*100\.00)")
IMAGE = Kind("an image of bareperf's", rb"(?=MZ|[\s\S]{510}\x55\xaa|[\s\S]{32769}CD001)"
                                       rb"[\s\S]*?(?i:bareperf)")
TABLES = Kind("a file of the vendors' tables", rb"bareperf tables \d")
KINDS = (LOG, PERF_DATA, FOLDED, FLAME_GRAPH, PLOT, PAGE, JUNIT, RESULTS, IMAGE, TABLES)

# People write these by hand, whatever their first lines look like.
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".s", ".asm", ".nasm", ".inc", ".rs",
                   ".go", ".py", ".sh", ".mk", ".conf", ".cfg")
SOURCE_NAMES = ("makefile", "gnumakefile", "cmakelists.txt")


def _start(path: Path) -> bytes:
    """Without a byte order mark, and without a last line that the limit has cut."""
    with path.open("rb") as file:
        start = file.read(START_BYTES)
        if file.read(1):
            start = start[:start.rfind(b"\n") + 1] or start
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return start.decode("utf-16", errors="replace").encode()
    return start.removeprefix(b"\xef\xbb\xbf")


def _is_program(path: Path, start: bytes) -> bool:
    return (path.suffix.lower() in SOURCE_SUFFIXES or path.name.lower() in SOURCE_NAMES
            or start.startswith((b"#!", b"\x7fELF")))


def _is_another_kind(start: bytes, kind: Kind) -> bool:
    """Folded stacks are too plain to be told from other text."""
    return any(re.match(each.pattern, start) for each in KINDS if each not in (kind, FOLDED))


def may_replace(path: Path, kind: Kind) -> bool:
    start = _start(path)
    if not start.strip():
        return True
    if _is_program(path, start):
        return False
    is_named_so = bool(kind.usual_name) and path.match(kind.usual_name)
    if re.match(kind.pattern, start):
        return True
    return is_named_so and not _is_another_kind(start, kind)


def may_extend(path: Path, kind: Kind) -> bool:
    """Results are also added to a file of notes, as a script's headings make it."""
    start = _start(path)
    is_folded = path.suffix == ".folded" and re.match(FOLDED.pattern, start)
    return not (_is_program(path, start) or b"\0" in start or is_folded
                or _is_another_kind(start, kind))
