"""A live run: prepares the request, starts the machine and passes its output on as it comes."""

import contextlib
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from . import machine, outfile, prepare, show
from .command import Command
from .errors import Damaged, note
from .log import RECORD_START, Boot
from .machine import Machine
from .options import MachineOptions
from .request import Request

LAST_WORDS_LINES = 10


def _logged(serial: Machine, log: Path) -> Machine:
    """The file is opened with the first byte, so a machine that fails to start spares the last."""
    with contextlib.closing(serial), contextlib.ExitStack() as stack:
        file = None
        for chunk in serial:
            file = file or stack.enter_context(log.open("wb"))
            file.write(chunk)
            file.flush()
            yield chunk


def _lines(serial: Machine) -> Iterator[bytes]:
    pending = bytearray()
    for chunk in serial:
        pending += chunk
        if b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            yield from (bytes(line).rstrip(b"\r") for line in lines)
            sys.stdout.flush()
    if pending:
        yield bytes(pending)


def follow(serial: Machine) -> Boot:
    """Shows one boot as it arrives, up to its `end` record or until the machine stops."""
    boot = Boot()
    chatter: deque[bytes] = deque(maxlen=LAST_WORDS_LINES)
    for line in _lines(serial):
        if boot.lines or line.startswith(RECORD_START):
            show.line(line, boot.add(line))
        elif line.strip():
            chatter.append(line)
        if boot.end is not None:
            break
    if not boot.lines:
        for line in chatter:
            note(f"the machine said: {ascii(line.decode(errors='replace'))[1:-1]}")
        raise Damaged("the machine stopped before the image began its log")
    return boot


def run(settings: list[str], commands: list[Command], options: MachineOptions) -> int:
    with tempfile.TemporaryDirectory(prefix="bareperf-") as folder:
        request = Request(Path(folder), settings, commands)
        inputs = options.files + [Path(each.operands[0]) for each in commands if each.operands]
        if options.log:
            outfile.check(options.log, inputs)
        for path in options.files:
            request.add_file(path)
        prepare.prepare(request)
        machine.choose(options)
        serial = machine.start(request, options)
        if options.log:
            serial = _logged(serial, options.log)
        with contextlib.closing(serial):
            boot = follow(serial)
        return boot.verify()
