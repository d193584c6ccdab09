"""The commands and their options, read from the help texts so that each is written once.

A help text starts with `usage: ...`, and its second paragraph is a summary. An option is a line
of two or six spaces, its spellings and the name of its value, then two spaces or more and its
meaning, which may go on in lines that are indented further.
"""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from .. import paths
from ..errors import BadRequest, suggest

HOST_HELP = Path(__file__).parent / "help"
IMAGE_HELP = paths.ROOT / "kernel" / "commands"
OVERVIEW = "bareperf"

OPTION_LINE = re.compile(r"^(?:  | {6})(-\S+(?: \S+)*) *(.*(?:\n {7,}[^ \n].*)*)", re.MULTILINE)


@dataclass(frozen=True)
class OptionHelp:
    spellings: tuple[str, ...]
    value: str | None
    meaning: str


@dataclass(frozen=True)
class Usage:
    name: str
    text: str
    on_host: bool

    @property
    def synopsis(self) -> str:
        return " ".join(self.text.split("\n\n")[0].removeprefix("usage:").split())

    @property
    def summary(self) -> str:
        return " ".join(self.text.split("\n\n")[1].split())

    @property
    def takes_workload(self) -> bool:
        return "WORKLOAD" in self.synopsis

    @functools.cached_property
    def options(self) -> dict[str, OptionHelp]:
        """Every spelling of every option."""
        found = [_option_help(*match.groups()) for match in OPTION_LINE.finditer(self.text)]
        return {spelling: option for option in found for spelling in option.spellings}


def _option_help(form: str, meaning: str) -> OptionHelp:
    words = [word for word in re.split(r",? |=", form) if word]
    value = next((word for word in words if not word.startswith("-")), None)
    return OptionHelp(tuple(word for word in words if word.startswith("-")), value, meaning)


def _read(path: Path) -> Usage:
    return Usage(path.stem, path.read_text(encoding="utf-8"), path.parent == HOST_HELP)


@functools.cache
def overview() -> Usage:
    """The help of bareperf itself, whose options are the machine options."""
    return _read(HOST_HELP / f"{OVERVIEW}.txt")


@functools.cache
def commands() -> dict[str, Usage]:
    """The image's commands, then the host's."""
    files = sorted(IMAGE_HELP.glob("*.txt")) + sorted(HOST_HELP.glob("*.txt"))
    return {path.stem: _read(path) for path in files if path.stem != OVERVIEW}


def find(name: str) -> Usage:
    try:
        return commands()[name.lower()]
    except KeyError:
        raise BadRequest(f"unknown command '{name}': {suggest(name, commands())}") from None
