"""`--on labgrid:FILE[:TARGET]`: boards whose power and consoles labgrid drives.

Each board boots into the image's shell and is sent the request as over any serial line. A process
of its own does that, so that no driver which hangs can hold up another board.
"""

import contextlib
import ctypes
import multiprocessing
import os
import re
import signal
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any, NamedTuple

from .. import packages
from ..errors import BadRequest, Damaged, Failure, TimedOut, Unavailable, note, suggest
from ..log.capture import ESCAPE
from ..log.records import NOTE_START
from ..options.machine import MachineOptions
from ..prepare import cpio
from ..prepare.request import Request
from . import launch, rehearsal, serial_port
from .launch import Machine
from .terminal import PROMPT

BOOT_OPTION, BOOT_SECONDS = "bareperf_boot_seconds", 600
SWITCHING_OFF_SECONDS = 60
POLL_SECONDS = 0.02
READ_BYTES = 4096
SHOWN_BYTES = 200
END_RECORD = b'{"bareperf":1,"type":"end"'
STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Lab(NamedTuple):
    """TARGETS are those to use: all of the environment's, unless one IS_NAMED."""

    file: Path
    targets: list[str]
    is_named: bool


class Interrupted(BaseException):
    """By a signal. labgrid's drivers do not catch this, as they might an Exception."""


def _cause(error: Exception) -> str:
    return " ".join(str(getattr(error, "msg", None) or error).split()) or type(error).__name__


def _one_line(content: bytes) -> str:
    """The end of it, without what a terminal would act on."""
    words = re.findall(rb"[!-~]+", ESCAPE.sub(b" ", content))
    return b" ".join(words)[-SHOWN_BYTES:].decode()


def find(place: str) -> Lab:
    """PLACE is FILE or FILE:TARGET."""
    name, _, target = (place, "", "") if os.path.isfile(place) else place.rpartition(":")
    if not os.path.isfile(name):
        raise BadRequest(f"--on labgrid: there is no file '{name or place}'")
    config = packages.module("labgrid.config", "lab")
    try:
        targets = [str(each) for each in config.Config(name).get_targets() or ()]
    except Exception as error:
        raise BadRequest(f"labgrid cannot read '{name}': {_cause(error)}") from error
    if not targets:
        raise BadRequest(f"'{name}' has no targets")
    if target and target not in targets:
        raise BadRequest(f"'{name}' has no target '{target}': {suggest(target, targets)}")
    return Lab(Path(name), [target] if target else targets, bool(target))


class Console:
    """A labgrid console, as a line for uploads."""

    def __init__(self, driver: Any) -> None:
        self.name = "its console"
        self.baud = int(getattr(getattr(driver, "port", None), "speed", serial_port.DEFAULT_BAUD))
        self._driver = driver
        self._silence = packages.module("pexpect", "lab").TIMEOUT

    def send(self, content: bytes) -> None:
        while content:
            try:
                sent = self._driver.write(content)
            except BlockingIOError:
                time.sleep(POLL_SECONDS)
            else:
                content = content[sent:] if isinstance(sent, int) else b""

    def receive(self) -> bytes:
        try:
            chunk = bytes(self._driver.read(size=READ_BYTES, timeout=POLL_SECONDS))
        except self._silence:
            return b""
        if not chunk and type(self._driver).__name__ == "QEMUDriver":
            raise ConnectionError("QEMU has ended")
        if not chunk:
            time.sleep(POLL_SECONDS)  # ExternalConsoleDriver does not wait, and raises nothing.
        return chunk

    def start_clock(self) -> None:
        """The worker's alarm keeps the time."""

    def close(self) -> None:
        """labgrid does that."""


class Worker:
    """One board, from power-on to power-off. This runs in a process of its own."""

    def __init__(self, file: Path, name: str, timeout: float | None) -> None:
        self._file, self._name, self._timeout = file, name, timeout
        self._started = time.monotonic()
        self._environment: Any = None
        self._power: Any = None
        self._heard = b""
        self._boot_seconds: float | None = min(timeout or BOOT_SECONDS, BOOT_SECONDS)

    def _allow(self, seconds: float | None) -> None:
        """From the start. None lifts the limit."""
        left = 0 if seconds is None else max(self._started + seconds - time.monotonic(), 0.01)
        signal.setitimer(signal.ITIMER_REAL, left)

    def _open(self) -> Console:
        self._environment = packages.module("labgrid", "lab").Environment(str(self._file))
        options = self._environment.config.get_targets()[self._name].get("options") or {}
        self._boot_seconds = float(options.get(BOOT_OPTION, BOOT_SECONDS))
        self._boot_seconds = min(self._boot_seconds, self._timeout or self._boot_seconds)
        self._allow(self._boot_seconds)
        target = self._environment.get_target(self._name)
        protocols = packages.module("labgrid.protocol", "lab")
        console = Console(target.get_driver(protocols.ConsoleProtocol))
        if any(isinstance(driver, protocols.PowerProtocol) for driver in target.drivers):
            self._power = target.get_driver(protocols.PowerProtocol)
        return console

    def _boot(self, console: Console) -> None:
        """It only listens, since a key would stop a boot menu."""
        self._power.cycle()
        while PROMPT not in self._heard:
            self._heard = self._heard[-SHOWN_BYTES:] + console.receive()
            if END_RECORD in self._heard:
                raise BadRequest("its image ran commands of its own and stopped: boot one that is "
                                 "made with `bareperf image --run shell`")

    def _late(self) -> Failure:
        if self._boot_seconds is None:
            return TimedOut(f"gave up at the --timeout of {self._timeout:g} s")
        words = _one_line(self._heard)
        return Unavailable(f"it did not boot into bareperf's shell in {self._boot_seconds:g} s; "
                           + (f"its last words were: {words}" if words else "it said nothing"))

    def run(self, archive: bytes, log: IO[bytes]) -> Failure | None:
        try:
            self._allow(self._boot_seconds)
            console = self._open()
            if self._power:
                self._boot(console)
            self._boot_seconds = None
            self._allow(self._timeout)
            for chunk in serial_port.run_on(console, archive, self._timeout):
                log.write(chunk)
                log.flush()
        except Interrupted:
            return self._late()
        except Failure as failure:
            return failure
        except Exception as error:
            return Unavailable(f"labgrid failed: {_cause(error)}")
        return None

    def switch_off(self) -> None:
        try:
            if self._power:
                self._power.off()
        finally:
            if self._environment:
                self._environment.cleanup()


def _interrupt(*_: object) -> None:
    raise Interrupted


def _work(worker: Worker, archive: bytes, log: IO[bytes], chatter: IO[bytes],
          verdict: Connection) -> None:
    os.setsid()
    ctypes.CDLL(None).prctl(launch.PR_SET_PDEATHSIG, signal.SIGTERM)
    for descriptor in (1, 2):
        os.dup2(chatter.fileno(), descriptor)
    for number in (*STOPPING_SIGNALS, signal.SIGALRM):
        signal.signal(number, _interrupt)
    try:
        verdict.send(worker.run(archive, log))
    finally:
        for number in STOPPING_SIGNALS:
            signal.signal(number, lambda *_: None)
        signal.alarm(SWITCHING_OFF_SECONDS)
        try:
            worker.switch_off()
        except Interrupted:
            note(f"it may still be on: switching it off took over {SWITCHING_OFF_SECONDS} s")
        except Exception as error:
            note(f"it may still be on: labgrid failed: {_cause(error)}")
        os.killpg(0, signal.SIGKILL)  # With whatever the drivers have left running.


class Chatter:
    """What a worker and its drivers print. bareperf's own notes are passed on."""

    def __init__(self, file: IO[bytes], target: str) -> None:
        self.last_other_line = ""
        self._file, self._target, self._offset = file, target, 0

    def pass_on(self) -> None:
        new = os.pread(self._file.fileno(), launch.READ_BYTES, self._offset)
        new = new[:new.rfind(b"\n") + 1]
        self._offset += len(new)
        for line in filter(None, map(bytes.strip, new.splitlines())):
            text = _one_line(line.removeprefix(NOTE_START))
            if line.startswith(NOTE_START):
                note(f"{self._target}: {text}")
            else:
                self.last_other_line = text


class Board:
    """A target at work on the ARCHIVE of a request. Closing it waits until it is switched off."""

    def __init__(self, lab: Lab, target: str, archive: bytes, timeout: float | None) -> None:
        processes = multiprocessing.get_context("fork")
        self._target = target
        self._log, self._printed = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        self._chatter = Chatter(self._printed, target)
        self._verdict, sender = processes.Pipe(duplex=False)
        self._process = processes.Process(target=_work, args=(
            Worker(lab.file, target, timeout), archive, self._log, self._printed, sender))
        with sender:
            self._process.start()

    def serial(self) -> Machine:
        """Its log as it comes. This never waits, but gives b"" for nothing new."""
        offset, is_over = 0, False
        while (chunk := os.pread(self._log.fileno(), launch.READ_BYTES, offset)) or not is_over:
            offset += len(chunk)
            yield chunk
            is_over = self._verdict.poll() or not self._process.is_alive()
            self._chatter.pass_on()
        try:
            failure = self._verdict.recv()
        except EOFError:
            failure = Damaged("labgrid's process ended unexpectedly")
        if failure:
            said = self._chatter.last_other_line if offset == 0 else ""
            raise type(failure)(f"{self._target}: {failure}" + (f" ({said})" if said else ""))

    def stop(self) -> None:
        self._process.terminate()

    def close(self) -> None:
        with self._log, self._printed, self._verdict:
            self.stop()
            self._process.join(SWITCHING_OFF_SECONDS + launch.GRACE_SECONDS)
            self._process.kill()
            self._chatter.pass_on()


def pack(request: Request, options: MachineOptions) -> bytes:
    serial_port.refuse_boot_options(request, options, "labgrid's targets boot their own image")
    rehearsal.pack(request, options)
    return cpio.of_files(request.folder, request.members_to_upload()).read_bytes()


def _whole_log(board: Board) -> Machine:
    """It gives nothing before the log has begun."""
    has_begun = False
    with contextlib.closing(board):
        for chunk in board.serial():
            if has_begun := has_begun or bool(chunk):
                yield chunk
            time.sleep(0 if chunk else POLL_SECONDS)


def _after(first: bytes, rest: Machine) -> Machine:
    with contextlib.closing(rest):
        yield first
        yield from rest


def start(request: Request, options: MachineOptions) -> Machine:
    """For one named target. It returns when the log has begun."""
    lab = find(options.device)
    serial = _whole_log(Board(lab, lab.targets[0], pack(request, options), options.timeout))
    return _after(next(serial, b""), serial)
