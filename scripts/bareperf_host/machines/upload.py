"""The host's side of the upload protocol of docs/shell.md: one frame, one answer, and retries."""

import base64
import os
import re
import struct
import time
import zlib
from collections.abc import Callable
from typing import Protocol

from ..errors import BadRequest, Damaged, Failure, Unavailable
from ..log.records import NOTE_START, RECORD_START

FRAME_START, FRAME_END = b"\x1f", b"."
BEGIN, DATA, RUN = b"B", b"D", b"R"
ANSWER = re.compile(rb"@bareperf (ok|again|refused) ([0-9a-f]{8}) ([^\r\n]*)\r*\n")

LARGEST_BLOCK = 3072
SMALLEST_BLOCK = 12
BLOCKS_BEFORE_GROWING = 32
ATTEMPTS = 16
ANSWER_SECONDS = 1.0
SILENCE_SECONDS = 10.0
BITS_PER_BYTE = 10


class Line(Protocol):
    """A serial line. `receive` waits a moment, and may return nothing."""

    name: str
    baud: int

    def send(self, content: bytes) -> None: ...

    def receive(self) -> bytes: ...

    def start_clock(self) -> None: ...

    def close(self) -> None: ...


def frame(kind: bytes, number: int, payload: bytes = b"") -> tuple[bytes, int]:
    """The bytes to send, and the checksum by which the answer will name them."""
    body = kind + struct.pack("<I", number) + payload
    crc = zlib.crc32(body)
    return FRAME_START + base64.b64encode(body + struct.pack("<I", crc)) + FRAME_END, crc


class Link:
    """RECEIVED is what has arrived since the last answer."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self.received = b""
        self.retries = 0
        self._last_sign_of_life = time.monotonic()

    def _take_answer(self, crc: int) -> bool | None:
        """Whether the frame arrived, or None if that is not known yet."""
        while answer := ANSWER.search(self.received):
            self.received = self.received[answer.end():]
            if answer[1] == b"again":
                return False
            if int(answer[2], 16) == crc:
                if answer[1] == b"refused":
                    raise BadRequest("the machine refused the request: "
                                     + answer[3].decode(errors="replace"))
                return True
        return None

    def _exchange(self, kind: bytes, number: int, payload: bytes = b"") -> bool:
        content, crc = frame(kind, number, payload)
        self.line.send(content)
        on_the_wire = len(content) * BITS_PER_BYTE / self.line.baud
        deadline = time.monotonic() + ANSWER_SECONDS + on_the_wire
        while time.monotonic() < deadline:
            chunk = self.line.receive()
            self.received += chunk
            if chunk:
                self._last_sign_of_life = time.monotonic()
            arrived = self._take_answer(crc)
            if arrived is not None:
                return arrived
            # The log may have begun although its answer was garbled.
            if kind == RUN and RECORD_START in self.received:
                return True
        return False

    def _given_up(self, offset: int) -> Failure:
        if time.monotonic() - self._last_sign_of_life > SILENCE_SECONDS:
            return Unavailable(f"the machine on {self.line.name} stopped answering at byte "
                               f"{offset:,} of the upload")
        return Damaged(f"the block at byte {offset:,} of the upload was damaged {ATTEMPTS} times, "
                       f"so nothing was run: check the cable on {self.line.name}, or try a lower "
                       "baud rate at both ends")

    def begin(self, size: int, patience: float) -> None:
        """Waits for the shell. An earlier request's log makes it wait on, but not past PATIENCE."""
        nonce = os.urandom(6)  # An answer to an earlier host cannot pass for ours.
        started = last_busy = time.monotonic()
        heard = False
        while not self._exchange(BEGIN, size, nonce):
            if RECORD_START in self.received or NOTE_START in self.received:
                last_busy = time.monotonic()
            heard |= bool(self.received)
            self.received = self.received[1 - len(NOTE_START):]
            if time.monotonic() > min(started + patience, last_busy + SILENCE_SECONDS):
                raise Unavailable(
                    f"{'something other than the shell' if heard else 'nothing'} answers on "
                    f"{self.line.name} at {self.line.baud} baud: the machine must be waiting in "
                    "`shell` at that rate, and not still busy with an earlier request")

    def send(self, archive: bytes, progress: Callable[[int], None]) -> None:
        """Blocks shrink after a failure, which suits noise and a console server's small buffer."""
        offset = failures = successes = 0
        block = LARGEST_BLOCK
        while offset < len(archive):
            payload = archive[offset:offset + block]
            if self._exchange(DATA, offset, payload):
                offset, failures, successes = offset + len(payload), 0, successes + 1
                if successes % BLOCKS_BEFORE_GROWING == 0:
                    block = min(2 * block, LARGEST_BLOCK)
                progress(offset)
                continue
            self.retries, failures, successes = self.retries + 1, failures + 1, 0
            block = max(len(payload) // 2, SMALLEST_BLOCK)
            if failures == ATTEMPTS:
                raise self._given_up(offset)

    def run(self, archive: bytes) -> None:
        """The request's log follows, starting with what is in RECEIVED."""
        if not any(self._exchange(RUN, zlib.crc32(archive)) for _ in range(ATTEMPTS)):
            raise self._given_up(len(archive))
