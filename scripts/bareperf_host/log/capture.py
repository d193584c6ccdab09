"""Finds the boots in a saved log, however a terminal program, an editor or a CI job kept it."""

import codecs
import io
import re
import sys
from pathlib import Path

from ..errors import BadRequest, Damaged
from .records import RECORD_START, Boot, Record, type_of

MAX_LOG_BYTES = 1 << 30

# ECMA-48: control sequences, window titles, and the short escapes that select character sets.
ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\r\n]*\x07?|[ -/]*[0-z|~])")
LATER_FORMAT = re.compile(rb'\{"bareperf":(\d+),')
MAX_STAMP_BYTES = 200


def _read(name: str) -> bytes:
    too_large = BadRequest(f"'{name}' is larger than 1 GiB, the limit for a log")
    try:
        if name != "-" and Path(name).stat().st_size > MAX_LOG_BYTES:
            raise too_large
        with open(sys.stdin.fileno() if name == "-" else name, "rb") as file:
            content = file.read(MAX_LOG_BYTES + 1)
    except OSError as error:
        raise BadRequest(f"cannot read '{name}': {error.strerror}") from error
    if len(content) > MAX_LOG_BYTES:
        raise too_large
    return content


def _to_utf8(content: bytes) -> bytes:
    """The encoding is told by how a record starts, so a missing byte order mark does no harm."""
    position = content.find(RECORD_START.decode().encode("utf-16-le")[:-1])
    if position >= 0:
        encoding = "utf-16-be" if position % 2 else "utf-16-le"
        content = content.decode(encoding, errors="replace").encode()
    return content.replace(codecs.BOM_UTF8, b"")


def _plain(content: bytes) -> bytes:
    """Without escape codes and NULs, and with one LF for each line end."""
    content = ESCAPE.sub(b"", _to_utf8(content)).replace(b"\0", b"")
    for line_end in (b"\r\r\n", b"\r\n", b"\n\r", b"\r"):
        content = content.replace(line_end, b"\n")
    return content


def _stamp_pattern(stamp: bytes) -> re.Pattern[bytes]:
    """Matches what a logger put before every line, given what it put before one.

    Loggers differ too much to list, but each keeps its own shape: only numbers, their padding and
    the names of days and months change.
    """
    shape = stamp.rstrip()
    if len(shape) > MAX_STAMP_BYTES:
        return re.compile(b"")
    pattern = b""
    for number, word, other in re.findall(rb"( *\d+)|([A-Za-z]+)|(.)", shape):
        if number:
            pattern += rb" {0,20}\d{1,20}(?!\d)"
        elif word and re.search(rb"\d", shape):
            pattern += rb"[A-Za-z]{%d}" % len(word)
        else:
            pattern += re.escape(word or other)
    return re.compile(pattern + rb"[ \t]{0,%d}" % (len(stamp) - len(shape)))


def _starts_boot(record_text: bytes) -> bool:
    return type_of(record_text) == "machine" and Record.parse(record_text) is not None


def _split(content: bytes) -> list[Boot]:
    boots: list[Boot] = []
    current: Boot | None = None
    stamp = re.compile(b"")
    for line in io.BytesIO(content):
        line = line.removesuffix(b"\n")
        position = line.find(RECORD_START)
        if position >= 0 and (current is None or _starts_boot(line[position:])):
            current = Boot()
            boots.append(current)
            stamp = _stamp_pattern(line[:position])
            current.add(line[position:])
        elif current is not None:
            stamped = stamp.match(line)
            current.add(line[stamped.end():] if stamped else line)
        if current is not None and current.end is not None:
            current = None
    return boots


def read_boots(name: str) -> list[Boot]:
    """The boots in the file NAME, or on standard input for `-`."""
    return boots_in(_read(name), name)


def boots_in(content: bytes, name: str) -> list[Boot]:
    """There is at least one."""
    content = _plain(content)
    boots = _split(content)
    if boots:
        return boots
    later = LATER_FORMAT.search(content)
    if later:
        raise BadRequest(f"'{name}' has records of format {later[1].decode()}, and this bareperf "
                         "reads format 1: use a newer one")
    raise Damaged(f"'{name}' holds no bareperf records: give the serial log itself, as --log "
                  "keeps it, uncompressed and captured at the image's baud rate")
