"""An emulated machine that waits in its shell, on a pseudo-terminal whose line can be damaged."""

import contextlib
import os
import select
import signal
import subprocess
import threading
import tty

from .paths import BAREPERF, KERNEL
from .running import TIME_LIMIT_SECONDS, bareperf, environment
from .waiting import wait_until

PROMPT = b"bareperf> "


@contextlib.contextmanager
def running(*arguments, **popen):
    """The command in the background, heeding SIGINT even if the tests were told to ignore it."""
    with subprocess.Popen([BAREPERF, f"--timeout={3 * TIME_LIMIT_SECONDS}", *map(str, arguments)],
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                          env=environment(), **popen) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def pseudo_terminal():
    master, slave = os.openpty()
    try:
        yield master, slave
    finally:
        os.close(master)
        os.close(slave)


def unchanged(content):
    return content


class Cable:
    """UP and DOWN may change what goes to and comes from the machine. Only seven bits get there."""

    def __init__(self, machine, master, slave):
        self.machine, self.device = machine, os.ttyname(slave)
        self.up = self.down = unchanged
        self.capture = b""
        self.plugged = True
        self._master = master
        tty.setraw(slave)
        os.set_blocking(master, False)

    def type(self, keys):
        os.write(self.machine.stdin.fileno(), keys)

    def relay(self):
        output = self.machine.stdout.fileno()
        while self.plugged:
            ready = select.select([output, self._master], [], [], 0.1)[0]
            if self._master in ready:
                self.type(bytes(byte & 0x7f for byte in self.up(os.read(self._master, 1 << 16))))
            if output in ready:
                chunk = os.read(output, 1 << 16)
                if not chunk:
                    return
                self.capture += chunk
                with contextlib.suppress(BlockingIOError):  # Nobody may be listening.
                    os.write(self._master, self.down(chunk))

    def run(self, *arguments, **keywords):
        return bareperf(*arguments, on=f"serial:{self.device}", **keywords)


@contextlib.contextmanager
def waiting_machine():
    with (running("--memory=64M", "emulate", "--", "-kernel", KERNEL, "-append", "shell", "-serial",
                  "stdio", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as machine,
          pseudo_terminal() as ends):
        cable = Cable(machine, *ends)
        relay = threading.Thread(target=cable.relay)
        relay.start()
        try:
            wait_until(lambda: PROMPT in cable.capture or not relay.is_alive())
            yield cable
        finally:
            cable.plugged = False
            relay.join()
