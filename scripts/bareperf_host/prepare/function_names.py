"""The names that --function may use for C++ and Rust functions, which the image cannot demangle.

kernel/workload/sites.h has the format.
"""

import difflib
import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from .. import packages
from ..log import demangle
from ..options import sweep
from ..options.command import Command
from .program import ELF_MAGIC
from .request import Request

NAMES_FILE = "bareperf.names"
MOST_SUGGESTIONS = 3

# What a compiler adds to the symbol of a copy of a function, or a linker to that of a version.
SUFFIX = re.compile(r"(@|\.(constprop|isra|part|lto_priv|llvm)\.).*")
INNERMOST_ARGUMENTS = re.compile(r"(?<!operator)(?<=\w)(::)?<[^<>]*>|\[abi:\w+\]")


def patterns_of(commands: Sequence[Command]) -> list[str]:
    watching = sweep.commands_of([each for each in commands if each.has("--function")])
    return list(dict.fromkeys(name for each in watching for name in each.values("--function")))


def _symbols(path: Path) -> set[str]:
    tables: list[list[str]] = [[], ["-D", "--without-symbol-versions"]]
    listings = (subprocess.run([packages.tool("nm", "run"), "--defined-only", "-P", *table, path],
                               capture_output=True).stdout
                for table in tables)
    return {os.fsdecode(name) for listing in listings
            for name in re.findall(rb"^(_[ZR]\S+) [TtWi] ", listing, re.MULTILINE)}


def _without_template_arguments(name: str) -> str:
    while (shorter := INNERMOST_ARGUMENTS.sub("", name)) != name:
        name = shorter
    return name


def _spellings(symbols: set[str]) -> set[tuple[str, str]]:
    """Each with and without its parameters, and with and without blanks after the commas."""
    stems = {symbol: SUFFIX.sub("", symbol) for symbol in symbols}
    short, whole = (demangle.names(set(stems.values()), parameters) for parameters in (False, True))
    return {(symbol, spelling) for symbol, stem in stems.items() if stem in short
            for name in (short[stem], whole[stem], _without_template_arguments(short[stem]))
            for spelling in (name, name.replace(", ", ","))}


def _wanted(pattern: str, names: set[str]) -> Iterable[str]:
    """Those that it matches, or else some to suggest."""
    glob = re.compile(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."))
    return (list(filter(glob.fullmatch, names))
            or sorted(name for name in names if name.endswith(f"::{pattern}"))[:MOST_SUGGESTIONS]
            or difflib.get_close_matches(pattern, names, MOST_SUGGESTIONS, 0.75))


def pairs(files: Iterable[Path], patterns: Sequence[str]) -> bytes:
    spellings = _spellings({symbol for path in files for symbol in _symbols(path)})
    names = {name for _, name in spellings}
    wanted = {name for pattern in patterns for name in _wanted(pattern, names)}
    return b"".join(sorted(os.fsencode(f"{symbol}\0{name}\0") for symbol, name in spellings
                           if name in wanted))


def _is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(ELF_MAGIC)) == ELF_MAGIC


def add_to(request: Request) -> None:
    """For the files that travel with it. The image asks about the others."""
    patterns = patterns_of(request.commands)
    if patterns and (content := pairs(filter(_is_elf, request.files.values()), patterns)):
        (request.folder / NAMES_FILE).write_bytes(content)
        request.add_file(request.folder / NAMES_FILE)
