"""A live run: prepares the request, starts the machine and passes its output on as it comes."""

import contextlib
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from .. import build, outfile
from ..errors import Damaged, Failure, Unavailable, note
from ..export import outputs
from ..log import show
from ..log.records import RECORD_START, Boot
from ..machines import machine
from ..machines.machine import Machine
from ..options.command import Command, names_file
from ..options.machine import MachineOptions
from ..prepare import steps
from ..prepare.request import Request

LINES_KEPT_BEFORE_LOG = 10

# All that the image can say on a 32-bit CPU, before it halts.
NO_LONG_MODE = b"bareperf: this CPU has no 64-bit mode"
BOOT_SECONDS = 600


def _logged(serial: Machine, log: Path) -> Machine:
    """LOG is opened at the first byte, so an older log survives a machine that fails to start."""
    with contextlib.closing(serial), contextlib.ExitStack() as stack:
        file = None
        for chunk in serial:
            if chunk:
                file = file or stack.enter_context(log.open("wb"))
                file.write(chunk)
                file.flush()
            yield chunk


def _lines(serial: Machine, boot: Boot) -> Iterator[bytes]:
    """Ends early if BOOT is still empty long after the start: firmware can wait for ever."""
    pending = bytearray()
    deadline = time.monotonic() + BOOT_SECONDS
    for chunk in serial:
        if not boot.lines and time.monotonic() > deadline:
            note(f"gave up on the boot after {BOOT_SECONDS} s")
            break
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
    before_log: deque[bytes] = deque(maxlen=LINES_KEPT_BEFORE_LOG)
    for line in _lines(serial, boot):
        if boot.lines or line.startswith(RECORD_START):
            boot.add(line)
            show.line(line)
        elif line.startswith(NO_LONG_MODE):
            raise Unavailable(line.decode(errors="replace").removeprefix("bareperf: "))
        elif line.strip():
            before_log.append(line)
        if boot.end is not None:
            break
    if not boot.lines:
        for line in before_log:
            note(f"the machine said: {ascii(line.decode(errors='replace'))[1:-1]}")
        raise Damaged("the machine stopped before the image began its log")
    return boot


def _keep_binaries(request: Request) -> None:
    """For perf.data, whether it is written now or later from the log."""
    if any(command.name == "record" for command in request.commands):
        from ..export import binaries
        binaries.keep_kernel(build.kernel())
        binaries.keep_profiled_workloads(request)


def _boot(request: Request, options: MachineOptions) -> Boot:
    for path in options.files:
        request.add_file(path)
    steps.prepare(request)
    machine.choose(options)
    _keep_binaries(request)
    serial = machine.start(request, options)
    if options.log:
        serial = _logged(serial, options.log)
    with contextlib.closing(serial):
        return follow(serial)


def run(settings: list[str], commands: list[Command], options: MachineOptions) -> int:
    taken = options.files + [Path(each.workload) for each in commands if names_file(each.workload)]
    if options.log:
        outfile.check(options.log, taken)
        taken.append(options.log)
    wanted = outputs.take(commands, taken)
    with tempfile.TemporaryDirectory(prefix="bareperf-") as folder, outputs.stdout_reserved(wanted):
        try:
            boot = _boot(Request(Path(folder), settings, commands), options)
            status = boot.verify()
        except Failure as failure:
            outputs.write(wanted, Boot(), trouble=str(failure))
            raise
        if not boot.text_is_intact:
            note("the text above was garbled on its way; these are the results from the records")
            show.from_records(boot, with_output=False)
    outputs.write(wanted, boot)
    return status
