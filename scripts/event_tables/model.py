"""What every source of names is read into."""

import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

NAME_SIZE = 128
DESCRIPTION_LENGTH = 100
ANY_COUNTER = 0xFFFF
CORE = 0x40
ATOM = 0x20


class SourceError(Exception):
    """A source of names is missing or malformed."""


@dataclass(frozen=True)
class Blend:
    """How a unit mask joins others: see struct pmu_table_blend."""

    own: int = 0
    displaces: int = 0
    kind: int = 1
    clashes: int = 0xFFFFFFFF


@dataclass(frozen=True)
class Entry:
    """An event or a unit mask. `select` is None for an event that needs a unit mask."""

    name: str
    description: str = ""
    select: int | None = None
    extra: int = 0
    counters: int = ANY_COUNTER
    alone: bool = False
    blend: Blend = Blend()
    masks: tuple["Entry", ...] = ()
    of_l3: bool = False


@dataclass(frozen=True)
class Cpus:
    """The CPUs that a table is for. `vendor` and `core` are the ends of the library's names."""

    vendor: str = "OTHER"
    core: str = "UNKNOWN"
    family: int = 0
    models: tuple[int, int] = (0, 0xFF)
    steppings: int = 0xFFFF
    core_type: int = 0


@dataclass(frozen=True)
class Table:
    source: str
    title: str
    cpus: Cpus
    events: tuple[Entry, ...]


def lines_of(path: Path) -> list[tuple[int, list[str]]]:
    """The number and words of each line that has any. '#' starts a comment."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    split = [(number, line.partition("#")[0].split()) for number, line in enumerate(lines, 1)]
    return [(number, words) for number, words in split if words]


def grouped(entries: list[Entry]) -> tuple[Entry, ...]:
    """Turns entries named "event" and "event.mask" into events with unit masks."""
    events: dict[str, Entry] = {}
    masks: dict[str, dict[str, Entry]] = {}
    for entry in entries:
        event, _, mask = entry.name.lower().partition(".")
        masks.setdefault(event, {})
        if mask:
            masks[event].setdefault(mask, replace(entry, name=mask))
        else:
            events.setdefault(event, replace(entry, name=event))
    return tuple(
        replace(events.get(name, Entry(name)), masks=tuple(masks[name].values()))
        for name in sorted(masks)
    )


def short(description: str) -> str:
    """The first sentence as one line of ASCII, cut between words if it is long."""
    text = unicodedata.normalize("NFKD", description).encode("ascii", "ignore").decode()
    text = " ".join(re.sub(r"[^ -~]", " ", text).split())
    text = re.split(r"(?<!\b[a-z]\.[a-z])\. (?=[A-Z])", text)[0].rstrip(". ")
    if len(text) > DESCRIPTION_LENGTH:
        text = text[: DESCRIPTION_LENGTH - 2].rpartition(" ")[0].rstrip(",;:") + "..."
    return text
