"""One command's words, told apart into options and operands.

The image judges its own commands. The host needs only to find the options that are its business
and the workload, so every other word travels as the user wrote it.
"""

import difflib
import os
import re
import shlex
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..errors import BadRequest, suggest
from . import usage
from .usage import OptionHelp, Usage

HELP = ("-h", "--help")
SEPARATOR = ";"
BUILT_IN_WORKLOADS = ("empty", "loop", "branchy", "chase", "stream", "hotspots", "mix")

# Quoted text and comments are matched whole, so that a `;` inside them separates nothing.
TEXT_TOKEN = re.compile(r"""(?P<comment>\#.*) | (?P<separator>[;\n])
                          | (?P<word>(?:'[^']*' | "(?:\\[\s\S]|[^"\\])*" | \\[\s\S] | [^\s;'"\\])+)
                          | (?P<stray>\S)""", re.VERBOSE)


@dataclass(frozen=True)
class Option:
    spellings: tuple[str, ...]
    value: str | None
    words: tuple[str, ...]

    @staticmethod
    def of(name: str, value: str | None = None) -> "Option":
        return Option((name,), value, (name,) if value is None else (name, value))

    def refuse_unless_in(self, known: Usage) -> None:
        """For the host's own options, which no image will judge."""
        name = self.spellings[0].partition("=")[0]
        if name not in known.options:
            raise BadRequest(f"unknown option '{name}': {suggest(name, known.options)}"
                             if known.options else f"{known.name} has no option '{name}'")


@dataclass
class Command:
    """For a command that takes a workload, OPERANDS are the workload and its arguments."""

    usage: Usage
    options: list[Option] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    machine_options: list[Option] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.usage.name

    def has(self, spelling: str) -> bool:
        return any(spelling in option.spellings for option in self.options)

    def take_all(self, spelling: str) -> list[str]:
        """Removes an option, under any of its spellings, and returns its values."""
        taken = [option for option in self.options if spelling in option.spellings]
        self.options = [option for option in self.options if spelling not in option.spellings]
        return [option.value or "" for option in taken]

    def take(self, spelling: str) -> str | None:
        """Removes an option and returns its last value, or None if it was not given."""
        values = self.take_all(spelling)
        return values[-1] if values else None

    def words(self) -> list[str]:
        marker = ["--"] if self.operands and is_option(self.operands[0]) else []
        options = [word for option in self.options for word in option.words]
        return [self.name, *options, *marker, *self.operands]


def is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def names_file(workload: str) -> bool:
    """Whether a workload word stands for a file. A built-in's name never does: write ./loop."""
    if workload.lower() in BUILT_IN_WORKLOADS:
        return False
    return "/" in workload or "." in workload or os.path.isfile(workload)


def _match(word: str, known: dict[str, OptionHelp]) -> tuple[OptionHelp | None, str | None]:
    """The option that WORD spells, and the value that is attached to it."""
    name, equals, attached = word.partition("=")
    if name in known and (len(name) > 2 or not equals):
        return known[name], attached if equals else None
    completions = {option for spelling, option in known.items() if spelling.startswith(name)}
    if len(completions) == 1:
        return completions.pop(), attached if equals else None
    if not word.startswith("--"):
        # Letters may be run together, as in -gc1000: the first that takes a value ends them.
        for position, letter in enumerate(word[1:], start=2):
            if f"-{letter}" not in known:
                break
            if known[f"-{letter}"].value:
                return known[f"-{letter}"], word[position:] or None
    return None, None


def read_option(words: deque[str], known: dict[str, OptionHelp]) -> Option:
    """Removes the option at the front of WORDS. An unknown one is taken to have no value."""
    word = words.popleft()
    option, value = _match(word, known)
    if option is None:
        return Option.of(word)
    if option.value is None or value is not None:
        return Option(option.spellings, value, (word,))
    if not words:
        raise BadRequest(f"option '{word}' needs a value: {word} {option.value}")
    value = words.popleft()
    return Option(option.spellings, value, (word, value))


def _is_machine_option(word: str, own: Usage) -> bool:
    name = word.partition("=")[0]
    return name in usage.overview().options and (name in HELP or name not in own.options)


def _refuse_misspelt_machine_option(word: str, own: Usage) -> None:
    """The image would refuse it too, but knows no machine option to suggest."""
    name = word.partition("=")[0]
    nearest = difflib.get_close_matches(name, [*own.options, *usage.overview().options], 1, 0.75)
    if nearest and name.startswith("--") and nearest[0] not in own.options and not any(
            spelling.startswith(name) for spelling in own.options):
        raise BadRequest(f"unknown option '{name}': {suggest(name, nearest)}")


def parse(words: Sequence[str]) -> Command:
    """WORDS start with the command's name. All that follows a workload file is the workload's."""
    command = Command(usage.find(words[0]))
    rest = deque(words[1:])
    while rest:
        after_workload = command.usage.takes_workload and bool(command.operands)
        if after_workload and names_file(command.operands[0]):
            break
        if _is_machine_option(rest[0], command.usage):
            command.machine_options.append(read_option(rest, usage.overview().options))
        elif after_workload or not is_option(rest[0]):
            command.operands.append(rest.popleft())
        elif rest[0] == "--":
            rest.popleft()
            break
        else:
            _refuse_misspelt_machine_option(rest[0], command.usage)
            command.options.append(read_option(rest, command.usage.options))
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


def split_text(text: str) -> list[list[str]]:
    """The commands in TEXT, which is written as in bareperf.conf."""
    commands: list[list[str]] = [[]]
    for token in TEXT_TOKEN.finditer(text.replace("\\\n", "")):
        if token["stray"]:
            raise BadRequest(f"the {token['stray']} in \"{text}\" is never closed")
        if token["separator"]:
            commands.append([])
        elif token["word"]:
            commands[-1] += shlex.split(token["word"])
    return [command for command in commands if command]
