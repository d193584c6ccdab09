"""`bareperf tables`."""

import shutil
from pathlib import Path

from .. import file_kinds, outfile
from ..errors import BadRequest, Status
from ..options.command import Command
from ..options.machine import MachineOptions
from ..prepare import tables


def main(command: Command, _options: MachineOptions, output: str = "", update: bool = False,
         linux: str = "") -> int:
    if command.operands:
        raise BadRequest(f"tables takes only options, so '{command.operands[0]}' is too many")
    if output:
        outfile.check(Path(output), file_kinds.TABLES, [])
    found = None if update or linux else tables.at_hand()
    found = found or tables.fetch(update or bool(linux), Path(linux).absolute() if linux else None)
    if output:
        with found.open("rb") as content, outfile.whole(Path(output)) as file:
            shutil.copyfileobj(content, file)
    print(output or found)
    return Status.OK
