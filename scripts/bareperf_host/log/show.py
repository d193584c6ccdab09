"""Passes a log on: results to stdout, notes to stderr, a workload's output to where it wrote it."""

import sys

from .records import NOTE_START, RECORD_START, Boot, Record, type_of

# The fields that say what each kind of result was, for a log whose text cannot be trusted.
PLAIN_FIELDS = {
    "machine": ("origin", "hypervisor", "boot", "cpus", "version"),
    "pmu": ("cpu", "usable", "reason", "general", "general_width", "fixed", "fixed_width"),
    "event": ("event", "encoding"),
    "count": ("event", "cpu", "status", "value", "spread", "modelled", "note", "reason"),
    "total": ("event", "status", "value"),
    "function": ("event", "cpu", "name", "samples", "percent"),
    "profile": ("event", "cpu", "period", "samples", "lost", "stray"),
    "bench": ("event", "value"),
    "check": ("name", "cpu", "result", "expected", "observed", "note"),
    "verdict": ("counting", "sampling", "replay", "causes", "findings"),
    "cause": ("name", "what", "likely_cause"),
    "finding": ("name", "what", "likely_cause"),
}


def write(content: bytes, to_stderr: bool = False) -> None:
    if to_stderr:
        sys.stdout.flush()
        sys.stderr.buffer.write(content)
        sys.stderr.flush()
    else:
        sys.stdout.buffer.write(content)


def _output(record: Record) -> None:
    write(record.output(), to_stderr=record.get("stream") == 2)


def line(text: bytes) -> None:
    """Shows one line of a boot, which is given without its line end."""
    if not text.startswith(RECORD_START):
        write(text + b"\n", to_stderr=text.startswith(NOTE_START))
    elif type_of(text) == "output" and (record := Record.parse(text)):
        _output(record)


def from_records(boot: Boot, with_output: bool = True) -> None:
    records = (Record.parse(text) for text in boot.lines if text.startswith(RECORD_START))
    for record in filter(None, records):
        if record.type in PLAIN_FIELDS:
            fields = [f"{name}={record[name]}" for name in PLAIN_FIELDS[record.type]
                      if name in record]
            write(f"{record.type:8} {'  '.join(fields)}\n".encode(errors="replace"))
        elif record.type == "error":
            write(NOTE_START + f"{record.get('message')}\n".encode(errors="replace"), True)
        elif record.type == "output" and with_output:
            _output(record)
