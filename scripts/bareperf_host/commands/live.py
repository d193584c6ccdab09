"""A live run: prepares the request, starts the machine and passes its output on as it comes."""

import contextlib
import functools
import os
import tempfile
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import build, file_kinds, outfile
from ..errors import BadRequest, Damaged, Failure, Unavailable, attempt, note, worst
from ..export import kept, outputs, results
from ..export.results import Destination
from ..log.records import RECORD_START, Boot, Record, type_of
from ..log.show import ERROR, Printer
from ..machines import life_cycle, machine
from ..machines.launch import Machine
from ..options import sweep
from ..options.command import Command
from ..options.machine import MachineOptions
from ..prepare import steps
from ..prepare.request import CONF, Request
from ..view import standard_input

LINES_KEPT_BEFORE_LOG = 10

# All that the image can say on a 32-bit CPU, before it halts.
NO_LONG_MODE = b"bareperf: this CPU has no 64-bit mode"
BOOT_SECONDS = 600

# The first silence that gets a note. Each later note waits twice as long.
SILENT_SECONDS = 20


class LogFile:
    """It is opened at the first byte, so an older log survives a machine that fails to start."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._error: OSError | None = None

    def _open(self) -> int:
        if outfile.is_stream(self._path):
            return outfile.open_stream(self._path)
        return os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)

    def add(self, chunk: bytes) -> None:
        try:
            while chunk and not self._error:
                if self._descriptor is None:
                    self._descriptor = self._open()
                chunk = chunk[os.write(self._descriptor, chunk):]
        except OSError as error:
            self._error = error

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        if self._error:
            raise outfile.cannot_write(self._path, self._error)


class Progress:
    """Tells the user that a silent machine is still at work."""

    def __init__(self) -> None:
        self._started = self._last_news = time.monotonic()
        self._patience = SILENT_SECONDS

    def hear(self, chunk: bytes, command: str) -> None:
        now = time.monotonic()
        if chunk or command in ("", "shell"):
            self._last_news = now
        elif now - self._last_news > self._patience:
            note(f"{command} is still running, {now - self._started:,.0f} s after the start")
            self._last_news, self._patience = now, self._patience * 2


class Follower:
    """Shows one boot as it arrives, and sends each command's results where they belong."""

    def __init__(self, commands: Sequence[Command], destinations: Sequence[Destination | None],
                 has_files: bool, log: LogFile | None) -> None:
        self.boot = Boot()
        self.printer = Printer(has_files, any(
            destination is None and (each.has("--field-separator") or each.has("--json"))
            for each, destination in zip(commands, destinations)))
        self._to_come = deque(zip(commands, destinations))
        self._log = log

    def _lines(self, serial: Machine) -> Iterator[bytes]:
        """Ends early if no log has begun long after the start: firmware can wait for ever."""
        pending = bytearray()
        deadline = time.monotonic() + BOOT_SECONDS
        progress = Progress()
        for chunk in serial:
            is_running = self._to_come and self.boot.lines
            progress.hear(chunk, self._to_come[0][0].name if is_running else "")
            if self._log:
                self._log.add(chunk)
            if not self.boot.lines and time.monotonic() > deadline:
                note(f"gave up on the boot after {BOOT_SECONDS} s")
                break
            pending += chunk
            if b"\n" in chunk:
                *lines, pending = pending.split(b"\n")
                yield from (bytes(line).rstrip(b"\r") for line in lines)
                self.printer.flush()
        if pending:
            yield bytes(pending)

    def _show(self, line: bytes) -> None:
        command, destination = self._to_come[0] if self._to_come else (None, None)
        self.boot.add(line)
        self.printer.results = destination.text if destination else None
        if not (command and command.has("--life-cycle") and line.startswith(life_cycle.PROMPT)):
            self.printer.line(line)
        if command and line.startswith(RECORD_START) and type_of(line) == "done":
            self._end_command(command, Record.parse(line) or Record())

    def _end_command(self, command: Command, done: Record) -> None:
        # The commands that are typed in a shell end before it does.
        if command.name == "shell" and done.get("name") != "shell":
            return
        self._to_come.popleft()
        if command.source and done.get("status"):
            self.printer.flush()
            note(f"{command.source.suite} line {command.source.line}: {command.name} ended with "
                 f"status {done.get('status')}")

    def follow(self, serial: Machine) -> None:
        """Up to the `end` record, or until the machine stops."""
        before_log: deque[bytes] = deque(maxlen=LINES_KEPT_BEFORE_LOG)
        for line in self._lines(serial):
            if self.boot.lines or line.startswith(RECORD_START):
                self._show(line)
            elif line.startswith(NO_LONG_MODE):
                raise Unavailable(line.decode(errors="replace").removeprefix("bareperf: "))
            elif line.strip():
                before_log.append(line)
            if self.boot.end is not None:
                break
        self.printer.results = None
        self.printer.flush()
        if not self.boot.lines:
            for line in before_log:
                note(f"the machine said: {ascii(line.decode(errors='replace'))[1:-1]}")
            raise Damaged("the machine stopped before the image began its log")


def _keep_binaries(request: Request) -> None:
    """For perf.data, whether it is written now or later from the log."""
    if any(command.name == "record" for command in request.commands):
        from ..debuginfo import binaries
        binaries.keep_kernel(build.kernel())
        binaries.keep_profiled_workloads(request)


def _note_unused_input(request: Request) -> None:
    names = {command.name for command in request.commands}
    if (not request.programs and any(command.workload for command in request.commands)
            and "shell" not in names and standard_input.is_waiting()):
        note("only a Linux program reads the standard input: give other workloads a --file")


def prepare(request: Request, options: MachineOptions) -> None:
    for path in options.files:
        request.add_file(path)
    request.adopt_conf()
    if request.files and not request.commands and CONF not in request.files:
        raise BadRequest(f"there is no command to use '{options.files[0]}': give one, such as "
                         f"`stat WORKLOAD`; if it holds commands, give `run {options.files[0]}`")
    steps.prepare(request)
    _note_unused_input(request)
    machine.choose(options, request.commands)
    _keep_binaries(request)


def _run_boot(request: Request, options: MachineOptions,
              follower: Follower) -> tuple[int, str | None]:
    """Returns the status, and why the boot cannot be trusted if it cannot."""
    try:
        prepare(request, options)
        with contextlib.closing(machine.start(request, options)) as serial:
            follower.follow(serial)
        status = follower.boot.verify()
    except Failure as failure:
        follower.printer.end_line(ERROR)
        note(str(failure))
        return failure.status, str(failure)
    if not follower.boot.text_is_intact:
        note("the text above was garbled on its way; these are the results from the records")
        follower.printer.from_records(follower.boot, with_output=False)
    outputs.show_source_lines(follower.boot, follower.printer)
    return status, None


def _write_results(destination: Destination, follower: Follower) -> None:
    if destination.text and follower.boot.text_is_intact:
        destination.write()
        return
    follower.printer.show_results(destination.text)
    cause = "no checksum vouches for the results" if destination.text else "there are no results"
    if isinstance(destination.place, Path):
        outfile.note_unwritten(destination.place, cause)
    if destination.text:
        raise Damaged(f"the results for {destination.place} are shown above instead")


def run(settings: list[str], commands: list[Command], options: MachineOptions) -> int:
    taken = options.inputs + [path for each in sweep.commands_of(commands) for path in each.inputs]
    if options.log:
        outfile.check(options.log, file_kinds.LOG, taken)
        taken.append(options.log)
    exports, destinations = outputs.take(commands, taken), results.take(commands, taken)
    folders = kept.folders_of(commands)
    distinct = list({id(each): each for each in destinations if each}.values())
    log = LogFile(options.log) if options.log else None
    follower = Follower(commands, destinations, bool(exports or distinct or any(folders)), log)
    with (tempfile.TemporaryDirectory(prefix="bareperf-") as folder,
          outputs.stdout_reserved(exports)):
        status, trouble = _run_boot(Request(Path(folder), settings, commands), options, follower)
    if exports or distinct or any(folders):
        follower.printer.end_line(ERROR)
    statuses = [attempt(log.close)] if log else []
    statuses += [attempt(functools.partial(_write_results, each, follower)) for each in distinct]
    statuses.append(outputs.write(exports, [(follower.boot, trouble)]))
    for place in dict.fromkeys(filter(None, folders)) if not trouble else ():
        indices = [index for index, each in enumerate(folders) if each == place]
        statuses.append(kept.write(follower.boot, place, indices, taken))
    follower.printer.finish()
    return status if trouble else worst(status, *statuses)
