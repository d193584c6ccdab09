"""The runs that a command stands for, so that the files of each can be prepared.

The image sweeps by itself and names any mistake: see kernel/request/sweep.c.
"""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..errors import BadRequest
from . import usage
from .command import Command, split_text
from .grammar import Option

MAX_POINTS, MAX_PARAMETERS, LONGEST_VALUE = 4096, 8, 200
NAME = r"[A-Za-z_][A-Za-z0-9_-]{0,31}"
SIZE = r"(?:0x([0-9a-f]+)|([0-9]+(?:_[0-9]{3})*))([kmgt]?)(?:i?b)?"

Point = Mapping[str, str]


class Run(NamedTuple):
    """COMMAND has one workload, and the values of POINT in its words."""

    command: Command
    point: Point


def _size(text: str) -> int:
    match = re.fullmatch(SIZE, text, re.IGNORECASE | re.ASCII)
    if not match:
        raise ValueError(text)
    number = int(match[1], 16) if match[1] else int(match[2])
    size = number << 10 * ["", "k", "m", "g", "t"].index(match[3].lower())
    if size >> 64:
        raise ValueError(text)
    return size


def _range(item: str) -> Iterator[str]:
    start, _, rest = item.partition("..")
    end, sign, stride = (*re.split(r"([+*])", rest, maxsplit=1), "+", "1")[:3]
    value, last, step = _size(start), _size(end), _size(stride)
    if last < value or (value * step if sign == "*" else value + step) <= value:
        raise ValueError(item)
    while value <= last:
        yield str(value)
        value = value * step if sign == "*" else value + step


def _values(items: str) -> Iterator[str]:
    for item in (each.strip(" \t") for each in items.split(",")):
        if not 0 < len(item.encode(errors="surrogateescape")) <= LONGEST_VALUE:
            raise ValueError(item)
        yield from _range(item) if re.match(r"-?[0-9]", item) and ".." in item else [item]


def points(options: Sequence[str]) -> list[Point]:
    """Of the values of some --sweep OPTIONS. There are none if the image will refuse those."""
    lists = {}
    for name, equals, items in (option.partition("=") for option in options):
        if not equals or not re.fullmatch(NAME, name) or name in lists:
            return []
        try:
            lists[name] = list(itertools.islice(_values(items), MAX_POINTS + 1))
        except ValueError:
            return []
    if len(lists) > MAX_PARAMETERS or math.prod(map(len, lists.values())) > MAX_POINTS:
        return []
    return [dict(zip(lists, values)) for values in itertools.product(*lists.values())]


def substitute(word: str, point: Point) -> str:
    return re.sub(rf"\{{({NAME})\}}", lambda match: point.get(match[1], match[0]), word)


def _at_point(command: Command, point: Point) -> Command:
    options = [Option(row, value and substitute(value, point),
                      tuple(substitute(word, point) for word in words))
               for row, value, words in command.options if row.name != "--sweep"]
    return Command(command.usage, options, [substitute(word, point) for word in command.operands],
                   mistake=command.mistake, source=command.source)


def _compared(command: Command) -> Iterator[Command]:
    """A `stat` for each workload that the image will accept."""
    for text in command.operands:
        try:
            [words] = split_text(text)
        except (BadRequest, ValueError):
            continue
        yield Command(usage.find("stat"), list(command.options), words, mistake=command.mistake,
                      source=command.source)


def has_several_runs(command: Command) -> bool:
    return command.has("--sweep") or command.usage.takes_workloads


def runs(command: Command) -> list[Run]:
    if not has_several_runs(command):
        return [Run(command, {})]
    swept = [Run(_at_point(command, point), point) for point in points(command.values("--sweep"))]
    if not command.usage.takes_workloads:
        return swept
    return [Run(each, point) for whole, point in swept for each in _compared(whole)]


def commands_of(commands: Sequence[Command]) -> list[Command]:
    return [run.command for command in commands for run in runs(command)]
