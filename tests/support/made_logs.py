"""Writes logs from the documented format, for tests of the host that need no machine."""

import json
import re
import zlib

MACHINE = {"type": "machine", "origin": "hardware", "boot": "efi", "cpus": 1, "version": "0.1.0",
           "build_id": "00" * 20}


def _encoded(record):
    return json.dumps({"bareperf": 1, **record}, separators=(",", ":")).encode()


def make_log(*lines, status=0, machine=None):
    """A whole boot. Each of LINES is a record's fields or a line of text."""
    lines = [{**MACHINE, **(machine or {})}, *lines]
    records = [_encoded(line) for line in lines if isinstance(line, dict)]
    text = "".join(line for line in lines if isinstance(line, str)).encode()
    lines.append({"type": "end", "status": status, "records": len(records),
                  "crc32": zlib.crc32(b"".join(records)),
                  "text_crc32": zlib.crc32(re.sub(rb"[\0- ]", b"", text))})
    return b"\r\n" + b"".join((_encoded(line) if isinstance(line, dict) else line.encode())
                              + b"\r\n" for line in lines)


def count(event, value, command=0, **fields):
    return {"type": "count", "command": command, "event": event, "cpu": 0, "pass": 0,
            "status": "counted", "value": value, "exact": event in ("instructions", "branches"),
            **fields}


def check(name, result, command=0, **fields):
    return {"type": "check", "command": command, "name": name, "cpu": 0, "result": result,
            "expected": "7", "observed": "7" if result == "pass" else "8", **fields}


def done(name, status=0, command=0):
    return {"type": "done", "command": command, "name": name, "status": status}
