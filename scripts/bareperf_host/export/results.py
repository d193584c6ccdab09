"""`stat -o`, `--append` and `--log-fd`: where each command's results go in place of stdout."""

import fcntl
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import file_kinds, outfile
from ..errors import BadRequest, note
from ..options.command import Command
from ..options.machine import whole_number

LARGEST_DESCRIPTOR = (1 << 31) - 1


@dataclass
class Destination:
    """PLACE is a file or an open descriptor."""

    place: Path | int
    append: bool
    text: bytearray = field(default_factory=bytearray)

    def write(self) -> None:
        if isinstance(self.place, int):
            try:
                with open(self.place, "wb", closefd=False) as file:
                    file.write(self.text)
            except OSError as error:
                raise outfile.cannot_write(f"to descriptor {self.place}", error) from error
        elif self.append:
            outfile.append(self.place, bytes(self.text))
        else:
            with outfile.whole(self.place) as file:
                file.write(self.text)


def _descriptor(text: str) -> int:
    number = whole_number("--log-fd", text, 0, LARGEST_DESCRIPTOR)
    try:
        if fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY:
            return number
    except OSError:
        pass
    raise BadRequest(f"--log-fd {number}: that descriptor is not open for writing; open it in the "
                     f"shell, as with {number}>FILE")


def _place(command: Command) -> Path | int | None:
    name, number = command.take("--output"), command.take("--log-fd")
    if name is not None and number is not None:
        raise BadRequest("choose --output or --log-fd, not both")
    if name == "":
        raise BadRequest("the value of --output is empty")
    place = Path(name) if name else None if number is None else _descriptor(number)
    return None if place is None or place == Path("-") or outfile.is_stdout(place) else place


def _is_same(first: Path | int, second: Path | int) -> bool:
    if isinstance(first, Path) and isinstance(second, Path):
        return outfile.same(first, second)
    return first == second


def _destination(command: Command, earlier: Sequence[Destination | None],
                 taken: list[Path]) -> Destination | None:
    if command.has("--append") and not command.has("--output") and not command.has("--log-fd"):
        note("--append has no effect without --output")
    place, append = _place(command), command.take("--append") is not None
    if place is None:
        return None
    if shared := next((each for each in earlier if each and _is_same(each.place, place)), None):
        return shared
    if isinstance(place, Path):
        outfile.check(place, file_kinds.RESULTS, taken, append)
        taken.append(place)
    return Destination(place, append)


def take(commands: Sequence[Command], taken: list[Path]) -> list[Destination | None]:
    """Removes the options from COMMANDS, and gives each one's destination, or None for stdout.

    None may be a path that is TAKEN, and each is added to those.
    """
    destinations: list[Destination | None] = []
    for command in commands:
        has_options = "--log-fd" in command.usage.options
        destinations.append(_destination(command, destinations, taken) if has_options else None)
    return destinations
