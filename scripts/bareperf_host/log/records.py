"""The serial log: its records and text, and the checksums that vouch for them."""

import base64
import binascii
import builtins
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any, TypeVar

from ..errors import Damaged, Status, worst

RECORD_START = b'{"bareperf":1,'
NOTE_START = b"bareperf: "
LEADING_TYPE = re.compile(rb'"type":"([a-z_]+)"')
QEMU_SIGNATURE = "TCGTCGTCGTCG"
BLANKS = bytes(range(0x21))

Field = TypeVar("Field")


class Record(dict[str, Any]):
    """A record's fields. The getters refuse a field that is missing or of another type."""

    @staticmethod
    def parse(line: bytes) -> "Record | None":
        try:
            return Record(json.loads(line.decode(errors="replace")))
        except (ValueError, RecursionError):
            return None

    @property
    def type(self) -> str:
        return str(self.get("type"))

    def lacks(self, name: str) -> Damaged:
        return Damaged(f"a '{self.type}' record of the log has no valid '{name}'")

    def field(self, name: str, kind: builtins.type[Field]) -> Field:
        value = self.get(name)
        if not isinstance(value, kind):
            raise self.lacks(name)
        return value

    def number(self, name: str) -> float:
        """It may be written as a string."""
        value = self.get(name)
        try:
            number = float(value) if isinstance(value, str) else value
        except ValueError:
            raise self.lacks(name) from None
        if not isinstance(number, (int, float)) or not abs(number) < 1e30:
            raise self.lacks(name)
        return number + 0

    def bytes_of(self, as_text: str, as_base64: str) -> bytes:
        """Those in whichever of the two fields it has."""
        if as_base64 not in self:
            return self.field(as_text, str).encode(errors="replace")
        try:
            return base64.b64decode(self.field(as_base64, str))
        except binascii.Error:
            raise self.lacks(as_base64) from None

    def output(self) -> bytes:
        """The bytes that an `output` or `kept_bytes` record carries."""
        return self.bytes_of("text", "base64")


def type_of(line: bytes) -> str:
    """The type of the record in LINE. It usually comes first, which saves parsing the rest."""
    leading = LEADING_TYPE.match(line, len(RECORD_START))
    return leading[1].decode() if leading else (Record.parse(line) or Record()).type


class Boot:
    """One boot's lines, from its `machine` record to its `end` record.

    Lines are kept as bytes and parsed on demand, which takes a tenth of the memory.
    """

    def __init__(self) -> None:
        self.lines: list[bytes] = []
        self.end: Record | None = None
        self._by_type: dict[str, list[bytes]] = {}
        self._record_count = 0
        self._record_crc = 0
        self._text_crc = 0

    def add(self, line: bytes) -> None:
        """Takes the next line, without its line end."""
        self.lines.append(line)
        if not line.startswith(RECORD_START):
            self._text_crc = zlib.crc32(line.translate(None, BLANKS), self._text_crc)
            return
        line = line.rstrip()
        kind = type_of(line)
        if kind == "end":
            self.end = Record.parse(line)
        else:
            self._record_count += 1
            self._record_crc = zlib.crc32(line, self._record_crc)
            self._by_type.setdefault(kind, []).append(line)

    def records(self, kind: str) -> Iterator[Record]:
        return filter(None, map(Record.parse, self._by_type.get(kind, [])))

    def records_in_order(self, *kinds: str) -> Iterator[Record]:
        """Those of several KINDS, as they came."""
        lines = (line for line in self.lines if line.startswith(RECORD_START))
        return filter(None, (Record.parse(line) for line in lines if type_of(line) in kinds))

    @property
    def machine(self) -> Record:
        return next(self.records("machine"), Record(type="machine"))

    @property
    def origin(self) -> str:
        """Where the figures come from, which goes with them into every file."""
        origin = str(self.machine.get("origin"))
        hypervisor = str(self.machine.get("hypervisor") or "").strip("\0 ")
        return f"{origin}, {hypervisor}" if hypervisor not in ("", QEMU_SIGNATURE) else origin

    @property
    def text_is_intact(self) -> bool:
        return self.end is not None and self.end.get("text_crc32") == self._text_crc

    def verify(self) -> int:
        """The boot's exit status. Raises Damaged if its records are not all as they were sent."""
        if "machine" not in self._by_type:
            raise Damaged("the log's beginning is missing: it has no 'machine' record")
        if self.end is None:
            raise Damaged(f"the log is unfinished: no 'end' record follows its "
                          f"{self._record_count} records, so the machine crashed or the log "
                          "was cut")
        if self.end.get("records") != self._record_count:
            raise Damaged(f"the log was altered or lost lines: it has {self._record_count} "
                          f"records, and its 'end' record says {self.end.get('records')}")
        if self.end.get("crc32") != self._record_crc:
            raise Damaged("the log was altered or garbled: its records do not match their checksum")
        return self._status(self.end)

    def _status(self, end: Record) -> int:
        """No checksum covers the `end` record, so its status is held against the commands'."""
        status = end.field("status", int)
        if isinstance(status, bool) or status not in self._possible_statuses():
            raise Damaged(f"the log was altered: its commands cannot have given status {status}")
        return status

    def _possible_statuses(self) -> set[int]:
        commands = list(self.records("done"))
        shells = [index for index, done in enumerate(commands) if done.get("name") == "shell"]
        # What was typed in a shell does not count, and cannot be told from what came before it.
        certain = worst(*(done.get("status") for done in commands[shells[-1] if shells else 0:]))
        others = set(Status) if shells else {Status.OK}
        errors = {error.get("command") for error in self.records("error")
                  if isinstance(error.get("command"), int)}
        # A bad setting is reported before the first command, and a crash after the last.
        if 0 in errors:
            others.add(Status.BAD_REQUEST)
        if len(commands) in errors:
            others |= {Status.BAD_REQUEST, Status.DAMAGED}
        if errors & {0, len(commands)} and certain == Status.OK and not shells:
            others.remove(Status.OK)
        return {worst(certain, other) for other in others}
