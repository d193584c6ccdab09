"""What the image is asked to do: its settings, its commands and the files that they use."""

import itertools
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..errors import BadRequest, note
from ..options.command import Command
from .cpio import PAGE_BYTES

CONF = "bareperf.conf"
ALIASES = "bareperf.aliases"
TABLES = "bareperf.tables"

# QEMU and GRUB load the archive in one piece below 2 GiB.
MAX_TOTAL_BYTES = 1 << 30
MAX_FILES = 1024
CONF_SUFFIXES = (".conf", ".conf.txt")


def _has_only_comments(path: Path) -> bool:
    """In any encoding: what is not ASCII, and UTF-16's zeros, are passed over."""
    text = re.sub(rb"[\0\x80-\xff]", b"", path.read_bytes())
    return all(line.lstrip()[:1] in (b"", b"#") for line in text.splitlines())


class Alias(NamedTuple):
    """See kernel/request/aliases.h."""

    target: str
    title: str


@dataclass
class Request:
    """FOLDER is scratch space that lasts for the run. FILES are keyed by their names in the image.
    PROGRAMS are those of the commands that run a Linux program. Each of the SHARED_NAMES is the
    base name of several workloads. GIVEN_NAMES are those of the files that came from --file, and
    OPERANDS are the files of `image`, by their base names.

    A step of preparation (see steps.py) rewrites a command and adds the files that it then needs.
    """

    folder: Path
    settings: list[str] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)
    programs: list[Command] = field(default_factory=list)
    aliases: dict[str, Alias] = field(default_factory=dict)
    shared_names: set[str] = field(default_factory=set)
    given_names: set[str] = field(default_factory=set)
    operands: dict[str, Path] = field(default_factory=dict)

    def free_name(self, path: Path) -> str:
        """The base name of PATH, with a number if another file has that."""
        names = itertools.chain([path.name], (f"{path.name}-{n}" for n in itertools.count(2)))
        return next(name for name in names if name not in self.files
                    or os.path.realpath(self.files[name]) == os.path.realpath(path))

    def name_of(self, workload: str) -> str:
        """The name in FILES that the word of a prepared command would have."""
        return Path(self.aliases[workload].target if workload in self.aliases else workload).name

    def add_aliases(self) -> None:
        if self.aliases:
            (self.folder / ALIASES).write_bytes(b"".join(
                os.fsencode(f"{word}\0{target}\0{title}\0")
                for word, (target, title) in self.aliases.items()))
            self.add_file(self.folder / ALIASES)

    def add_file(self, path: Path, name: str | None = None) -> str:
        """Hands PATH to the image as NAME, by default its base name, and returns that name."""
        name = name or path.name
        try:
            if path.exists() and not path.is_file():
                raise BadRequest(f"'{path}' is not a regular file")
            with path.open("rb") as file:
                start = file.read(PAGE_BYTES)
        except OSError as error:
            raise BadRequest(f"cannot read '{path}': {error.strerror}") from error
        if len(start) != min(path.stat().st_size, PAGE_BYTES):
            raise BadRequest(f"'{path}' has no true size, like the files of /proc and /sys: "
                             "give a copy of it")
        if name in self.files and self.files[name].samefile(path):
            return name
        if name in self.files:
            raise BadRequest(f"'{self.files[name]}' and '{path}' would both be '{name}' in the "
                             "image, which has no folders: rename one")
        self.files[name] = path.absolute()
        if sum(each.lower() != CONF for each in self.files) > MAX_FILES:
            raise BadRequest(f"with '{path}' there are more than {MAX_FILES:,} files, the most "
                             "that the image can be given, workloads included")
        if self.size() > MAX_TOTAL_BYTES:
            raise BadRequest(f"with '{path}' the files come to more than 1 GiB, "
                             "the most that the image can be given")
        return name

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files.values())

    def text(self) -> bytes:
        """The commands, as the lines of a bareperf.conf."""
        return b"".join(os.fsencode(shlex.join(each.words())) + b"\n" for each in self.commands)

    def adopt_conf(self) -> None:
        """Without commands, a file named like a request is the request, under the image's name."""
        found = [name for name in self.files if name.lower() == CONF]
        if found and self.commands:
            raise BadRequest(f"a file named {found[0]} is a whole request: give it or commands")
        others = [name for name in self.files
                  if name.lower().endswith(CONF_SUFFIXES) and name not in found]
        if not found and not self.commands:
            found, others = others, []
        for name in others:
            note(f"'{name}' is given as data: its commands, if it has any, are not run")
        if len(found) > 1:
            raise BadRequest(f"there is no command, and '{found[0]}' or '{found[1]}' could be the "
                             f"request: name only that one {CONF}")
        if found and found[0].lower() != CONF:
            if _has_only_comments(self.files[found[0]]):
                raise BadRequest(f"there is no command, and '{found[0]}' has none either")
            note(f"there is no command, so '{found[0]}' is the request")
        if found:
            self.files[CONF] = self.files.pop(found[0])

    def members_to_upload(self) -> dict[str, Path | bytes]:
        """The vendors' tables would take minutes on a serial line, and a stick has its own."""
        return {name: content for name, content in self.members().items()
                if name != TABLES or name in self.given_names}

    def members(self) -> dict[str, Path | bytes]:
        """The files and bareperf.conf."""
        return {CONF: self.text(), **self.files}
