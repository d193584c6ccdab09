"""`--on serial:DEVICE[,BAUD]`: a machine that waits in the image's shell."""

import contextlib
import errno
import math
import re
import termios
import time
from collections.abc import Callable

import serial  # type: ignore[import]

from ..errors import BadRequest, Damaged, TimedOut, Unavailable, note
from ..options.machine import MachineOptions, whole_number
from ..prepare import cpio
from ..prepare.request import Request
from . import life_cycle, rehearsal
from .launch import Machine
from .terminal import PROMPT
from .upload import BITS_PER_BYTE, SILENCE_SECONDS, Line, Link

DEFAULT_BAUD = 115200
POLL_SECONDS = 0.05
PROGRESS_SECONDS = 5

OPEN_ADVICE = {
    errno.ENOENT: "there is no such device; USB adapters are listed in /dev/serial/by-id",
    errno.EACCES: "permission denied; on Debian, join the group dialout",
    errno.EAGAIN: "another program is using it",
    errno.EBUSY: "another program is using it",
}


class Port:
    """A serial device, held to the --timeout of the run."""

    def __init__(self, device: str, timeout: float | None) -> None:
        rate = re.fullmatch(r"(.+),(\w*)", device)
        self.name = rate[1] if rate else device
        self.baud = whole_number("BAUD", rate[2], 300, 12_000_000) if rate else DEFAULT_BAUD
        self._timeout = timeout
        self._deadline = math.inf
        try:
            self._port = serial.Serial(self.name, self.baud, timeout=POLL_SECONDS,
                                       write_timeout=SILENCE_SECONDS, exclusive=True)
        except (OSError, ValueError, termios.error) as error:
            advice = OPEN_ADVICE.get(getattr(error, "errno", 0),
                                     f"it is no serial device, or cannot do {self.baud} baud")
            raise Unavailable(f"cannot open {self.name}: {advice}") from error

    def close(self) -> None:
        # Closing waits for unsent bytes, which a stalled line never takes.
        with contextlib.suppress(OSError, termios.error):
            self._port.reset_output_buffer()
        self._port.close()

    def start_clock(self) -> None:
        self._deadline = time.monotonic() + (self._timeout or math.inf)

    def send(self, content: bytes) -> None:
        self._port.write(content)

    def receive(self) -> bytes:
        if time.monotonic() > self._deadline:
            raise TimedOut(f"gave up at the --timeout of {self._timeout:g} s, and the machine may "
                           "still be at work: only --limit can stop a workload there")
        return bytes(self._port.read(max(self._port.in_waiting, 1)))


def refuse_boot_options(request: Request, options: MachineOptions, reason: str) -> None:
    usual = MachineOptions()
    given = [f"--{name}" for name in ("boot", "smp", "pin", "memory")
             if getattr(options, name) != getattr(usual, name)] + request.settings
    if given:
        raise BadRequest(f"{given[0]} sets up a machine as it boots, and {reason}")
    if life_cycle.is_asked(request):
        raise BadRequest("on a serial line, type `check --life-cycle` into the machine's shell "
                         "from a terminal, since it waits for your keys")
    if any(command.name == "shell" for command in request.commands):
        raise BadRequest("that machine is in the shell already: to type there, use a terminal "
                         "program such as picocom")


def _progress(size: int, baud: int) -> Callable[[int], None]:
    started = last_note = time.monotonic()
    seconds = size * 4 / 3 * BITS_PER_BYTE / baud
    if seconds > PROGRESS_SECONDS:
        note(f"uploading {size:,} bytes, which takes about {seconds:,.0f} s at {baud} baud")

    def show(sent: int) -> None:
        nonlocal last_note
        if time.monotonic() - last_note > PROGRESS_SECONDS:
            last_note = time.monotonic()
            note(f"uploaded {100 * sent // size}% in {last_note - started:.0f} s")
    return show


def _upload(port: Line, archive: bytes, timeout: float | None) -> bytes:
    """Returns the first bytes of the log."""
    link = Link(port)
    try:
        link.begin(len(archive), timeout or math.inf)
        port.start_clock()
        link.send(archive, _progress(len(archive), port.baud))
        link.run(archive)
    except OSError as error:
        raise Unavailable(f"the line to {port.name} broke: {error}") from error
    if link.retries:
        note(f"damaged or lost blocks were sent again: {link.retries}")
    return link.received


def _log(port: Line, chunk: bytes) -> Machine:
    """Ends at the next prompt, so that a garbled `end` record does not leave us waiting."""
    recent = b""
    with contextlib.closing(port):
        while b"\n" + PROMPT not in recent:
            yield chunk
            recent = recent[-len(PROMPT):] + chunk
            try:
                chunk = port.receive()
            except OSError as error:
                raise Damaged(f"the line to {port.name} broke in mid-log: {error}") from error


def run_on(port: Line, archive: bytes, timeout: float | None) -> Machine:
    """Uploads the ARCHIVE of a request, and gives its log as it comes."""
    return _log(port, _upload(port, archive, timeout))


def start(request: Request, options: MachineOptions) -> Machine:
    """The machine goes on waiting afterwards."""
    refuse_boot_options(request, options, f"the one on {options.device} is running already")
    port = Port(options.device, options.timeout)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(port.close)
        rehearsal.pack(request, options)
        archive = cpio.of_files(request.folder, request.members_to_upload())
        log = run_on(port, archive.read_bytes(), options.timeout)
        on_failure.pop_all()
    return log
