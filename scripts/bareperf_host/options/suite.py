"""`bareperf run` and `survey`: a suite's commands, taken as if they had been typed."""

import codecs
import dataclasses
import os
import re
import sys
from collections.abc import Iterator, Sequence

from ..errors import BadRequest
from . import command
from .command import Command
from .grammar import Option
from .host_commands import SURVEY_COMMANDS

SETTING = re.compile(r"[A-Za-z][\w-]*=[\w,.:+=/@-]*", re.ASCII)
MAX_BYTES = 1 << 20


def _decoded(content: bytes) -> str:
    """UTF-16 shows by its zeros, if it has no byte order mark."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    if b"\0" in content[:2]:
        return content.decode("utf-16-le" if content[0] else "utf-16-be", errors="replace")
    return os.fsdecode(content)


def _text(name: str) -> str:
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadRequest(f"cannot read '{name}': {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise BadRequest(f"'{name}' is larger than 1 MiB, the limit for a request")
    text = _decoded(content)
    if "\0" in text:
        raise BadRequest(f"'{name}' is not a text file: a suite has a command on each line")
    return re.sub(r"\r\n?", "\n", re.sub("(?m)^\N{BYTE ORDER MARK}", "", text))


def _parse(words: Sequence[str], leading: Sequence[Option]) -> Command:
    parsed = command.parse(words, leading)
    if parsed.usage.on_host:
        raise BadRequest(f"{words[0]} runs on the host, so it cannot be in a suite")
    if parsed.machine_options:
        raise BadRequest(f"{parsed.machine_options[0].row.name} is for the whole run, so it "
                         "belongs on the command line")
    return parsed


def take_settings(words: list[str], earlier: Sequence[Command], settings: list[str]) -> None:
    """Moves those at the front of WORDS to SETTINGS, unless it is too late after the EARLIER."""
    while words and SETTING.fullmatch(words[0]) and all(each.name == "save" for each in earlier):
        settings.append(words.pop(0))


def _survey(asked: Command) -> list[Command]:
    if asked.mistake or asked.operands:
        raise asked.mistake or BadRequest(f"survey takes no argument such as '{asked.operands[0]}'")
    return [dataclasses.replace(command.parse(words), is_of_survey=True)
            for words in command.split_text(SURVEY_COMMANDS)]


def _commands(name: str, settings: list[str] | None, leading: Sequence[Option]) -> list[Command]:
    """SETTINGS takes those that stand before the first command, if any may."""
    commands: list[Command] = []
    for line, words in command.split_lines(_text(name), name):
        if settings is not None:
            take_settings(words, commands, settings)
        if not words:
            continue
        try:
            commands.append(_parse(words, leading))
        except BadRequest as mistake:
            raise BadRequest(f"{name} line {line}: {mistake}") from None
        commands[-1].source = command.Source(name, line)
    if not commands:
        raise BadRequest(f"'{name}' has no command")
    return commands


def expand(commands: Sequence[Command], settings: list[str],
           leading: Sequence[Option] = ()) -> Iterator[Command]:
    """COMMANDS, with each `run` and `survey` replaced. A first suite may add to SETTINGS."""
    for each in commands:
        if each.name != "run":
            yield from _survey(each) if each.name == "survey" else [each]
            continue
        if each.mistake or not each.operands:
            raise each.mistake or BadRequest(f"run needs a file, or - for standard input: "
                                             f"{each.usage.line}")
        for index, name in enumerate(each.operands):
            is_first = each is commands[0] and not index
            yield from _commands(name, settings if is_first else None,
                                 [*leading, *each.machine_options])
