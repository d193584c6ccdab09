"""Reads options by a table, with the same grammar as the image's kernel/request/options.c."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..errors import BadRequest, suggest
from .table import CHOICE, FLAG, INPUT_FILES, TEXTS, Row, Usage


class BadOption(BadRequest):
    """A word that is unknown or ambiguous, or that gives a value to an option without one."""


class Option(NamedTuple):
    """An option as it was given. WORDS say the same to the image."""

    row: Row
    value: str | None
    words: tuple[str, ...]


def is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _unknown(usage: Usage, name: str) -> BadOption:
    return BadOption(f"unknown option '{name}': {suggest(name, usage.options)}"
                     if usage.options else f"{usage.name} has no option '{name}'")


def _with_value(row: Row, word: str, attached: str | None, rest: deque[str]) -> Option:
    if attached is not None and not row.value_name:
        raise BadOption(f"option {row.name} takes no value")
    if attached is not None or not row.value_name:
        return Option(row, attached, (word,))
    if not rest:
        raise BadRequest(f"option '{word}' needs a value: {word} {row.value_name}")
    return Option(row, rest[0], (word, rest.popleft()))


def _letters(usage: Usage, word: str, rest: deque[str]) -> list[Option]:
    """Letters may be run together, as in -gc1000: the first that takes a value ends them."""
    options: list[Option] = []
    for end, letter in enumerate(word[1:], start=2):
        row = usage.lettered(letter)
        if row is None:
            raise _unknown(usage, word)
        if row.value_name:
            if options and word[end:]:
                # Left attached, the rest of -gevent would make the word -event.
                return [*options, Option(row, word[end:], (row.letter, word[end:]))]
            return [*options, _with_value(row, row.letter + word[end:], word[end:] or None, rest)]
        options.append(Option(row, None, (row.letter,)))
    return options


def read_word(usage: Usage, word: str, rest: deque[str]) -> list[Option]:
    """The options that WORD gives. The last may take its value from the front of REST."""
    name, equals, attached = word.partition("=")
    row = usage.named(name)
    if row is None and usage.lettered(word[1]):
        # `-repeat` is a name short of a dash, not -r with the value "epeat".
        if usage.named(f"-{name}"):
            raise _unknown(usage, name)
        return _letters(usage, word, rest)
    found = [row] if row else [each for each in usage.rows if each.may_be_shortened
                               and name.isascii() and each.name.startswith(name.lower())]
    if not found:
        raise _unknown(usage, name)
    if len(found) > 1:
        raise BadOption(f"option '{name}' is ambiguous: it starts "
                        + ", ".join(each.name for each in found))
    return [_with_value(found[0], word, attached if equals else None, rest)]


def parse(usage: Usage, words: Iterable[str]) -> tuple[list[Option], list[str]]:
    """The options at the front of WORDS, and the words that follow them."""
    options, rest = [], deque(words)
    while rest and is_option(rest[0]) and (word := rest.popleft()) != "--":
        options += read_word(usage, word, rest)
    return options, list(rest)


def choice(what: str, value: str, choices: Sequence[str]) -> str:
    if value.lower() not in choices:
        raise BadRequest(f"unknown {what} '{value}': {suggest(value, choices)}")
    return value.lower()


def fields(options: Iterable[Option]) -> dict[str, Any]:
    """What the host's own OPTIONS set. One that may be repeated adds to a list."""
    values: dict[str, Any] = {}
    for row, text, _ in options:
        if row.type in (TEXTS, INPUT_FILES):
            values.setdefault(row.field, []).append(row.read(text or ""))
        elif row.type == CHOICE and row.read is str:
            values[row.field] = choice(row.value_name.lower(), text or "", row.words)
        elif row.field:
            values[row.field] = True if row.type == FLAG else row.read(text or "")
    return values
