"""The hottest source lines of precise profiles, which binutils' addr2line finds."""

import contextlib
import itertools
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .. import packages
from ..errors import Failure, note
from ..log import demangle
from ..log.details import WORD_MASK
from ..log.profiles import Object, Profile, SourceLine
from . import binaries

MOST_ROWS, LONGEST_TEXT = 10, 60
PLACE = re.compile(r"(?!\?\?)(.+):([1-9]\d*)( \(discriminator \d+\))?")


def _places(program: Path, addresses: Iterable[int]) -> Iterator[tuple[str, int] | None]:
    found = subprocess.run([packages.tool("addr2line", "run"), "-e", program], text=True,
                           input="".join(f"{each:#x}\n" for each in addresses),
                           errors="replace", capture_output=True)
    for line in found.stdout.splitlines():
        place = PLACE.fullmatch(line)
        yield (place[1], int(place[2])) if place else None


def _text(source: Path, number: int, program: Path) -> str:
    """Empty if the file is not here, or has been changed since the program was kept."""
    with contextlib.suppress(OSError, ValueError):
        if source.is_file() and source.stat().st_mtime <= program.stat().st_mtime:
            with source.open(encoding="utf-8-sig", errors="replace") as file:
                words = " ".join(next(itertools.islice(file, number - 1, None), "").split())
            return "".join(filter(str.isprintable, words))[:LONGEST_TEXT]
    return ""


def _program(owner: Object, candidates: Sequence[Path]) -> Path | None:
    with contextlib.suppress(Failure, OSError):
        return binaries.program(owner, candidates)
    return None


def _hottest(profile: Profile, candidates: Sequence[Path]) -> list[SourceLine]:
    by_object: dict[str, Counter[int]] = defaultdict(Counter)
    for stack in profile.stacks:
        by_object[profile.frame_at(stack.addresses[0]).object][stack.addresses[0]] += stack.samples
    samples: Counter[tuple[str, int, str, Path]] = Counter()
    for owner in profile.objects:
        counts = by_object.get(owner.name)
        if counts and (program := _program(owner, candidates)):
            places = _places(program, (address - owner.bias & WORD_MASK for address in counts))
            for (address, count), place in zip(counts.items(), places):
                if place:
                    samples[(*place, profile.frame_at(address).function, program)] += count
    hottest = samples.most_common(MOST_ROWS)
    readable = demangle.names({function for (_, _, function, _), _ in hottest})
    return [SourceLine(count, f"{Path(source).name}:{number}", readable.get(function, function),
                       _text(Path(source), number, program))
            for (source, number, function, program), count in hottest]


def add(profiles: Iterable[Profile], candidates: Sequence[Path]) -> None:
    """Other profiles get none, since they would blame the lines after the guilty ones."""
    for profile in profiles:
        if profile.precision:
            profile.lines = _hottest(profile, candidates)


def table(profile: Profile) -> Iterator[str]:
    if not profile.lines:
        if profile.precision and profile.samples and any(each.crc32 for each in profile.objects):
            note(f"{profile.event}: its samples have no source lines: compile with -g")
        return
    places = max(len(line.place) for line in profile.lines)
    functions = min(max(len("Function"), *(len(line.function) for line in profile.lines)), 30)
    yield f" Source lines of {profile.event} for '{profile.benchmark}':"
    yield ""
    yield f"{'Self':>9} {'Samples':>12}  {'Line':{places}}  Function"
    for count, place, function, text in profile.lines:
        yield (f"{count / profile.samples:9.2%} {count:12,}  {place:{places}}  "
               f"{function:{functions}}  {text}").rstrip()
    yield ""
