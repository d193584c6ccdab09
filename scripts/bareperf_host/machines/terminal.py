"""`bareperf shell`: joins the user's terminal, or a pipe, to the shell of a machine in QEMU."""

import contextlib
import os
import signal
import sys
import termios
import threading
from collections.abc import Callable, Iterator

from .launch import Machine

PROMPT = b"bareperf> "
STDIN = 0
CONTROL_C = b"\x03"
READ_BYTES = 4096


@contextlib.contextmanager
def _keys_as_typed() -> Iterator[None]:
    """The image edits and echoes the line, and gets ^C too."""
    if not os.isatty(STDIN):
        yield
        return
    saved, modes = termios.tcgetattr(STDIN), termios.tcgetattr(STDIN)
    *_, local_flags, _, _, characters = modes
    modes[3] = local_flags & ~(termios.ICANON | termios.ECHO | termios.IEXTEN | termios.ISIG)
    characters[termios.VMIN], characters[termios.VTIME] = 1, 0
    termios.tcsetattr(STDIN, termios.TCSANOW, modes)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # The terminal may have hung up.
            termios.tcsetattr(STDIN, termios.TCSANOW, saved)


def _forward_keys(pipe: int, at_prompt: threading.Event) -> None:
    """The end of the input leaves the shell. ^C during a command ends the whole run."""
    last = b"\n"
    with contextlib.suppress(OSError), open(pipe, "wb") as machine:
        with contextlib.suppress(OSError):
            while keys := os.read(STDIN, READ_BYTES):
                if CONTROL_C in keys and os.isatty(STDIN) and not at_prompt.is_set():
                    os.kill(os.getpid(), signal.SIGINT)
                machine.write(keys)
                machine.flush()
                last = keys[-1:]
        machine.write(b"exit\n" if last in b"\r\n" else b"\nexit\n")


def _show_unfinished(text: bytes) -> None:
    stream = sys.stdout if sys.stdout.isatty() else sys.stderr
    sys.stdout.flush()
    stream.buffer.write(text)
    stream.flush()


def attach(start: Callable[[int], Machine]) -> Machine:
    """The bytes of the machine that START gives for a descriptor to read its input from.

    The caller shows whole lines. The line that is being edited is shown here, and a carriage return
    then lets the caller write over it.
    """
    machine_end, our_end = os.pipe()
    at_prompt = threading.Event()
    # Bytes sent before the first prompt would be lost when the image sets up its UART.
    keyboard = threading.Thread(target=_forward_keys, args=(our_end, at_prompt), daemon=True)
    live = os.isatty(STDIN)
    line, shown = b"", 0
    with (open(machine_end, "rb"), _keys_as_typed(),
          contextlib.closing(start(machine_end)) as serial):
        for chunk in serial:
            if b"\n" in chunk and shown:
                _show_unfinished(b"\r" if sys.stdout.isatty() else b"\n")
                shown = 0
            line = (line + chunk).rpartition(b"\n")[2]
            # Whoever sees the command's echo may press ^C at once.
            if not line.startswith(PROMPT):
                at_prompt.clear()
                yield chunk
                continue
            yield chunk
            at_prompt.set()
            if keyboard.ident is None:
                keyboard.start()
            if live:
                _show_unfinished(line[shown:])
                shown = len(line)
