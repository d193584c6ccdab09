"""One command's words, told apart into options and operands.

The image judges its own commands. The host needs only to find the options that are its business
and the workload, so every other word travels as the user wrote it.
"""

import difflib
import os
import re
import shlex
import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .. import paths
from ..errors import BadRequest, suggest
from . import def_file, grammar, usage
from .grammar import BadOption, Option, is_option
from .machine import OVERVIEW
from .table import FLAG, HOST_ONLY, INPUT_FILE, INPUT_FILES, OUTPUT_FILE, Row, Usage

SEPARATOR = ";"
UNKNOWN_ROW = Row("", "", "", FLAG, "")
BUILT_IN_WORKLOADS = [name for _, name, *_ in def_file.read(
    paths.ROOT / "kernel" / "workload" / "builtin" / "builtins.def")]

# Quoted text and comments are matched whole, so that a `;` inside them separates nothing.
TEXT_TOKEN = re.compile(r"""(?P<comment>\#.*) | (?P<separator>[;\n]) | (?P<continuation>\\\n)
                          | (?P<word>(?:'[^']*' | "(?:\\[\s\S]|[^"\\])*" | \\[\s\S] | [^\s;'"\\])+)
                          | (?P<stray>\S)""", re.VERBOSE)
QUOTED_OR_ESCAPED = re.compile(r"""'[^']*' | "(?:\\[\s\S]|[^"\\])*" | \\[\s\S]""", re.VERBOSE)


class Source(NamedTuple):
    """Where a suite has a command."""

    suite: str
    line: int


@dataclass
class Command:
    """For a command that takes a workload, OPERANDS are the workload and its arguments."""

    usage: Usage
    options: list[Option] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    machine_options: list[Option] = field(default_factory=list)
    mistake: BadOption | None = None
    source: Source | None = None
    is_of_survey: bool = False

    @property
    def name(self) -> str:
        return self.usage.name

    @property
    def workload(self) -> str:
        """Empty if the command was given none."""
        return self.operands[0] if self.usage.takes_workload and self.operands else ""

    @property
    def program_on_path(self) -> Path | None:
        is_plain = "/" not in self.workload and self.workload.lower() not in BUILT_IN_WORKLOADS
        found = shutil.which(self.workload) if self.workload and is_plain else None
        return Path(found) if found else None

    @property
    def inputs(self) -> list[Path]:
        """The files that it reads."""
        named = [option.value for option in self.options
                 if option.row.type in (INPUT_FILE, INPUT_FILES) and option.value]
        workload = self.workload if names_file(self.workload) else None
        suite = self.source.suite if self.source and self.source.suite != "-" else None
        return [Path(name) for name in (*named, workload, self.program_on_path, suite) if name]

    def has(self, name: str) -> bool:
        return any(option.row.name == name for option in self.options)

    def values(self, name: str) -> list[str]:
        return [option.value or "" for option in self.options if option.row.name == name]

    def add(self, name: str, value: str) -> None:
        self.options.append(Option(self.usage.options[name], value, (name, value)))

    def take_all(self, name: str) -> list[str]:
        """Removes an option, however it was spelt, and returns its values."""
        taken = [option for option in self.options if name in option.row.spellings]
        self.options = [option for option in self.options if option not in taken]
        return [option.value or "" for option in taken]

    def take(self, name: str) -> str | None:
        """Removes an option and returns its last value, or None if it was not given."""
        values = self.take_all(name)
        return values[-1] if values else None

    def words(self) -> list[str]:
        marker = ["--"] if self.operands and is_option(self.operands[0]) else []
        options = [word for option in self.options for word in option.words]
        return [self.name, *options, *marker, *self.operands]


def names_file(workload: str) -> bool:
    """Whether a workload word stands for a file. A built-in's name never does: write ./loop."""
    if workload.lower() in BUILT_IN_WORKLOADS:
        return False
    return "/" in workload or "." in workload or os.path.isfile(workload)


def _is_machine_option(word: str, own: Usage, any_case: bool) -> bool:
    """Only by its whole name, so that it makes no prefix of the command's own ambiguous."""
    name = word.partition("=")[0]
    known = OVERVIEW.named(name) and (any_case or name.islower())
    return word == "-h" or bool(known and not own.named(name))


def _refuse_misspelt_machine_option(word: str, own: Usage) -> None:
    """The image would refuse it too, but knows no machine option to suggest."""
    name = word.partition("=")[0]
    nearest = difflib.get_close_matches(name, [*own.options, *OVERVIEW.options], 1, 0.75)
    if nearest and name.startswith("--") and nearest[0] not in own.options:
        raise BadRequest(f"unknown option '{name}': {suggest(name, nearest)}")


def _read_own_option(command: Command, word: str, rest: deque[str]) -> list[Option]:
    """A bad one is kept as it is, for the image to refuse when its command's turn comes."""
    try:
        options = grammar.read_word(command.usage, word, rest)
    except BadOption as mistake:
        _refuse_misspelt_machine_option(word, command.usage)
        command.mistake = command.mistake or mistake
        return [Option(UNKNOWN_ROW, None, (word,))]
    row = options[0].row
    # Where the host itself uses the value, -o=FILE means FILE and not =FILE.
    is_the_hosts = command.usage.on_host or row.type in (OUTPUT_FILE, HOST_ONLY)
    if word.startswith(f"{row.letter}=") and is_the_hosts:
        return [Option(row, word.partition("=")[2], (word,))]
    return options


def _takes_all_words(command: Command, leading: Iterable[Option]) -> bool:
    """A file does, and so does a program from $PATH, unless a --file has its name.

    A word with a {NAME} in it may turn out to be either.
    """
    given = [Path(option.value or "").name for option in (*leading, *command.machine_options)
             if option.row.name == "--file"]
    return names_file(command.workload) or "{" in command.workload or bool(
        command.program_on_path and command.workload not in given)


def parse(words: Sequence[str], leading: Sequence[Option] = ()) -> Command:
    """WORDS start with the command's name, and follow the LEADING machine options."""
    command = Command(usage.find(words[0]))
    rest = deque(words[1:])
    while rest:
        after_workload = command.usage.takes_workload and bool(command.operands)
        if after_workload and _takes_all_words(command, leading):
            break
        word = rest.popleft()
        if _is_machine_option(word, command.usage, any_case=not after_workload):
            command.machine_options += grammar.read_word(OVERVIEW, word, rest)
        elif after_workload or not is_option(word):
            command.operands.append(word)
        elif word == "--":
            break
        else:
            command.options += _read_own_option(command, word, rest)
    command.operands += rest
    return command


def _wants_value(words: list[str]) -> bool:
    """Whether WORDS end in an option whose value is still to come."""
    if len(words) < 2 or not is_option(words[-1]) or words[0].lower() not in usage.commands():
        return False
    return any(option.words[1:] == (SEPARATOR,) for option in parse([*words, SEPARATOR]).options)


def split_words(words: Iterable[str]) -> list[list[str]]:
    """The commands among WORDS. A `;` word separates them, unless it is a value, as in -x ';'."""
    commands: list[list[str]] = [[]]
    for word in words:
        if word == SEPARATOR and not _wants_value(commands[-1]):
            commands.append([])
        else:
            commands[-1].append(word)
    return [command for command in commands if command]


def _without_continuations(piece: re.Match[str]) -> str:
    """A backslash before a line end joins two lines, except in single quotes."""
    if piece[0].startswith("'"):
        return piece[0]
    return re.sub(r"\\[\s\S]", lambda pair: "" if pair[0] == "\\\n" else pair[0], piece[0])


def split_lines(text: str, source: str = "") -> Iterator[tuple[int, list[str]]]:
    """The commands in TEXT, which is written as in bareperf.conf, with the lines they start on."""
    words: list[str] = []
    line = start = 1
    for token in TEXT_TOKEN.finditer(text + "\n"):
        if token["stray"]:
            raise BadRequest(f"{source} line {line}: a {token['stray']} is never closed" if source
                             else f"the {token['stray']} in \"{text}\" is never closed")
        if token["word"]:
            start = start if words else line
            words += shlex.split(QUOTED_OR_ESCAPED.sub(_without_continuations, token["word"]))
        elif token["separator"] and words:
            yield start, words
            words = []
        line += token[0].count("\n")
    if words:
        yield start, words


def split_text(text: str) -> list[list[str]]:
    return [words for _, words in split_lines(text)]
