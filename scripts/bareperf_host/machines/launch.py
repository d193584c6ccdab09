"""Runs a QEMU process that never outlives this one."""

import contextlib
import ctypes
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from .. import paths
from ..errors import BadRequest, TimedOut, Unavailable, note
from ..options.machine import MachineOptions

# The bytes on a machine's serial line, as they come.
Machine = Generator[bytes, None, None]

PR_SET_PDEATHSIG = 1
POLL_SECONDS = 0.01
GRACE_SECONDS = 2
READ_BYTES = 1 << 20

# QEMU's name for a virtual CPU's thread, under -name debug-threads=on.
VCPU_THREAD = re.compile(r"CPU (\d+)/")


@dataclass
class Launch:
    """A QEMU command line, or a part of one, with the absolute paths and the descriptors that it
    names. One that HAS_CHILDREN ends them when it is asked to end."""

    argv: list[str]
    files: list[Path] = field(default_factory=list)
    descriptors: list[int] = field(default_factory=list)
    has_children: bool = False


class Qemu:
    """A running QEMU, held to the --timeout and --pin of its options."""

    def __init__(self, process: "subprocess.Popen[bytes]", options: MachineOptions) -> None:
        self.process = process
        self._timeout = options.timeout
        self._started = time.monotonic()
        self._unpinned = dict(enumerate(options.pin))

    def running(self) -> bool:
        if self.process.poll() is not None:
            return False
        if self._timeout and time.monotonic() - self._started > self._timeout:
            raise TimedOut(f"the machine was stopped at the --timeout of {self._timeout:g} s")
        if self._unpinned:
            self._pin_new_threads()
        return True

    def _pin_new_threads(self) -> None:
        with contextlib.suppress(OSError):  # Threads come and go, and so may the process.
            for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
                vcpu = VCPU_THREAD.match((thread / "comm").read_text())
                if vcpu and int(vcpu[1]) in self._unpinned:
                    os.sched_setaffinity(int(thread.name), {self._unpinned.pop(int(vcpu[1]))})

    def stop(self) -> None:
        """Asks first, because QEMU then restores the terminal's settings."""
        self.process.terminate()
        try:
            self.process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


@contextlib.contextmanager
def started(argv: list[str], options: MachineOptions, stdin: int | None = None,
            stdout: IO[bytes] | None = None, stderr: IO[bytes] | None = None,
            descriptors: Sequence[int] = (), has_children: bool = False) -> Iterator[Qemu]:
    forbidden = set(options.pin) - os.sched_getaffinity(0)
    if forbidden:
        raise BadRequest(f"--pin: this process may not run on CPU {min(forbidden)}; it may use "
                         + ",".join(map(str, sorted(os.sched_getaffinity(0)))))
    parent, prctl = os.getpid(), ctypes.CDLL(None).prctl

    def prepare_child() -> None:
        # No handler of ours runs on SIGKILL, so Linux has to end the child.
        prctl(PR_SET_PDEATHSIG, signal.SIGTERM if has_children else signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
        if options.pin:
            os.sched_setaffinity(0, options.pin)

    try:
        qemu = Qemu(subprocess.Popen(argv, stdin=stdin, stdout=stdout, stderr=stderr,
                                     pass_fds=descriptors, preexec_fn=prepare_child), options)
    except OSError as error:
        raise Unavailable(f"cannot start {argv[0]}: {error.strerror}") from error
    try:
        yield qemu
    finally:
        qemu.stop()


def serial_bytes(launch: Launch, options: MachineOptions,
                 stdin: int = subprocess.DEVNULL) -> Machine:
    """What QEMU writes to its stdout, as it comes, or b"" for nothing new. Closing stops QEMU.

    The bytes pass through a file: a full pipe would stall the image's UART until the image gave
    it up for dead, and QEMU, which writes a byte at a time, would wake us for each.
    """
    with (tempfile.TemporaryFile() as serial, tempfile.TemporaryFile() as complaints,
          started(launch.argv, options, stdin, serial, complaints, launch.descriptors,
                  launch.has_children) as qemu):
        offset = 0
        while True:
            running = qemu.running()
            chunk = os.pread(serial.fileno(), READ_BYTES, offset)
            offset += len(chunk)
            if not chunk and not running:
                break
            yield chunk
            time.sleep(POLL_SECONDS)
        if advice := paths.advice_on_full_disk():
            note(advice)
        complaints.seek(0)
        complaint = complaints.read().decode(errors="replace").strip()
        if complaint and offset == 0 and qemu.process.returncode > 0:
            raise Unavailable(f"QEMU did not start: {complaint}")
        if complaint:
            note(complaint)
        if qemu.process.returncode < 0:
            note(f"QEMU was ended by a signal: {signal.strsignal(-qemu.process.returncode)}")
