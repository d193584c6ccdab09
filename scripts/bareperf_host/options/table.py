"""A command's table, from which the parser, the help, the man page and the completion all come."""

from collections.abc import Callable
from typing import Any, NamedTuple

# The types of option that the host acts on, named as in kernel/request/usage.h.
FLAG, TEXT, TEXTS, CHOICE = "FLAG", "TEXT", "TEXTS", "CHOICE"
INPUT_FILE, INPUT_FILES = "INPUT_FILE", "INPUT_FILES"
OUTPUT_FILE, ASSEMBLY, HOST_ONLY = "OUTPUT_FILE", "ASSEMBLY", "HOST_ONLY"


class Row(NamedTuple):
    """An option. It takes a value if it has a VALUE_NAME, and is hidden if it has no HELP."""

    letter: str
    name: str
    value_name: str
    type: str
    help: str
    # Only the host's own rows have these: the field to set, and what turns the text into its value.
    field: str = ""
    read: Callable[[str], Any] = str
    # The words of a CHOICE, or the option that is given the machine code of an ASSEMBLY.
    words: tuple[str, ...] = ()
    # False where a prefix would take one that an earlier release gave to another option.
    may_be_shortened: bool = True

    @property
    def spellings(self) -> list[str]:
        return [self.letter, self.name] if self.letter else [self.name]

    @property
    def form(self) -> str:
        """Such as `-e, --event EVENTS`."""
        return f"{', '.join(self.spellings)} {self.value_name}".rstrip()


class Usage(NamedTuple):
    name: str
    synopsis: str
    summary: str
    details: str
    rows: tuple[Row, ...] = ()
    takes_workload: bool = False
    # Whether each operand is a workload with its arguments.
    takes_workloads: bool = False
    on_host: bool = True
    # Those of the machine options that a host command has a use for.
    machine_options: tuple[str, ...] = ()

    @property
    def line(self) -> str:
        program = "bareperf" if self.on_host else ""
        return " ".join(filter(None, [program, self.name, self.synopsis]))

    @property
    def options(self) -> dict[str, Row]:
        """The rows that are shown, under each of their spellings."""
        return {spelling: row for row in self.rows if row.help for spelling in row.spellings}

    def named(self, name: str) -> Row | None:
        """The row of that whole name, in any ASCII letter case."""
        return next((row for row in self.rows if name.isascii() and row.name == name.lower()), None)

    def lettered(self, letter: str) -> Row | None:
        return next((row for row in self.rows if row.letter == f"-{letter}"), None)

    def of_type(self, *types: str) -> list[Row]:
        return [row for row in self.rows if row.type in types]
