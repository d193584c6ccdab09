"""Finds the table of a command. The image's are the .def files that it is compiled from."""

import functools
import os

from .. import paths
from ..errors import BadRequest, suggest
from . import def_file
from .host_commands import HOST_COMMANDS
from .table import ASSEMBLY, CHOICE, Row, Usage

IMAGE_TABLES = paths.ROOT / "kernel" / "commands"


def _row(letter: str, name: str, value_name: str, typed: list[str], help_text: str) -> Row:
    kind, *arguments = typed
    words = {CHOICE: arguments[1:], ASSEMBLY: arguments}.get(kind, [])
    return Row(letter, name, value_name, kind, help_text, words=tuple(words))


@functools.cache
def commands() -> list[str]:
    """The names of the image's commands, then of the host's."""
    return [*sorted(path.stem for path in IMAGE_TABLES.glob("*.def")), *HOST_COMMANDS]


@functools.cache
def find(name: str) -> Usage:
    if name.lower() not in commands():
        advice = (f"to run the commands in that file, give `run {name}`" if os.path.isfile(name)
                  else suggest(name, commands()))
        raise BadRequest(f"unknown command '{name}': {advice}")
    if name.lower() in HOST_COMMANDS:
        return HOST_COMMANDS[name.lower()]
    [[_, name, workload, synopsis, summary, details, *options]] = def_file.read(
        IMAGE_TABLES / f"{name.lower()}.def")
    return Usage(name, synopsis, summary, details, tuple(_row(*each[1:]) for each in options),
                 takes_workload=workload == "TAKES_WORKLOAD",
                 takes_workloads=workload == "TAKES_WORKLOADS", on_host=False)
