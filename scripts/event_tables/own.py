"""The names in names/*.txt. A line there is "CODE NAME [DESCRIPTION]"."""

from dataclasses import replace
from pathlib import Path

from . import libpfm
from .model import Cpus, Entry, SourceError, Table, grouped, lines_of

FOLDER = Path(__file__).parent / "names"

# Each file, its CPUs, and the libpfm4 model that describes its events if the file does not.
FILES = [
    ("intel", [Cpus("INTEL")], None),
    ("zen", [Cpus(core=f"ZEN{generation}") for generation in range(1, 6)], None),
    ("k7", [Cpus(core="K7")], "amd64_k7"),
    ("k8", [Cpus(core="K8")], "amd64_k8_revg"),
]


def _read(path: Path) -> list[Entry]:
    entries = []
    for number, words in lines_of(path):
        try:
            entries.append(Entry(words[1], " ".join(words[2:]), int(words[0], 16)))
        except (IndexError, ValueError) as error:
            raise SourceError(f"{path}:{number}: expected a code in hex and a name") from error
    return entries


def _described(entries: list[Entry], model: str) -> list[Entry]:
    descriptions = {}
    for event in libpfm.events(model):
        select = event.masks[0].select if event.masks else event.select
        descriptions[(select or 0) & 0xF000000FF] = event.description
    return [replace(entry, description=descriptions.get((entry.select or 0) & 0xFF, ""))
            if not entry.description else entry for entry in entries]


def tables() -> list[Table]:
    found = []
    for name, all_cpus, model in FILES:
        entries = _read(FOLDER / f"{name}.txt")
        events = grouped(_described(entries, model) if model else entries)
        found += [Table("OWN", name, cpus, events) for cpus in all_cpus]
    return found
