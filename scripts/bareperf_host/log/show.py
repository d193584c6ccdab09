"""Passes a log on: results to stdout, notes to stderr, a workload's output to where it wrote it.

But while stdout carries CSV or JSON, all of the workload's output goes to stderr.
"""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator

from .. import outfile
from ..errors import write_to_stderr
from . import demangle
from .records import NOTE_START, RECORD_START, Boot, Record, type_of

OUTPUT, ERROR = 1, 2
FAILED_EXPECTATION = b"FAIL: "

# The fields that say what each kind of result was, for a log whose text cannot be trusted.
PLAIN_FIELDS = {
    "machine": ("origin", "hypervisor", "boot", "cpus", "version"),
    "pmu": ("cpu", "usable", "reason", "general", "general_width", "fixed", "fixed_width"),
    "event": ("event", "encoding"),
    "count": ("event", "cpu", "status", "value", "spread", "modelled", "note", "reason"),
    "region": ("name", "event", "cpu", "status", "calls", "value", "modelled", "note", "reason"),
    "expect": ("event", "cpu", "result", "expected", "observed"),
    "total": ("event", "status", "value"),
    "function": ("event", "cpu", "name", "samples", "percent"),
    "profile": ("event", "cpu", "period", "samples", "lost", "stray"),
    "bench": ("event", "value"),
    "unsampled": ("event", "cpu", "status", "reason"),
    "check": ("name", "cpu", "result", "expected", "observed", "note"),
    "verdict": ("counting", "sampling", "replay", "causes", "findings"),
    "cause": ("name", "what", "likely_cause"),
    "finding": ("name", "what", "likely_cause"),
}


class Printer:
    """Shows boots. While `results` is a buffer, result text is collected there instead.

    If stdout fails, that is kept in `failure` and the rest of it is dropped, so that the run goes
    on for its files. With nothing else to write, a closed pipe ends it at once.
    """

    def __init__(self, has_files: bool, stdout_has_data: bool = False) -> None:
        self.results: bytearray | None = None
        self.failure: OSError | None = None
        self._has_files = has_files
        self._stdout_has_data = stdout_has_data
        self._is_mid_line = {OUTPUT: False, ERROR: False}
        self._streams_are_one = outfile.is_stdout(ERROR)

    @contextlib.contextmanager
    def _using_stdout(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if isinstance(error, BrokenPipeError) and not self._has_files:
                raise
            self.failure = error
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def flush(self) -> None:
        with self._using_stdout():
            sys.stdout.flush()

    def _write(self, stream: int, content: bytes) -> None:
        if stream == ERROR:
            self.flush()
            write_to_stderr(content)
        else:
            with self._using_stdout():
                sys.stdout.buffer.write(content)
        if content:
            for each in (OUTPUT, ERROR) if self._streams_are_one else (stream,):
                self._is_mid_line[each] = not content.endswith(b"\n")

    def end_line(self, stream: int) -> None:
        """Ends a line that the workload left open."""
        if self._is_mid_line[stream]:
            self._write(stream, b"\n")

    def _text(self, stream: int, text: bytes) -> None:
        if stream == OUTPUT and self.results is not None:
            self.results += text + b"\n"
            if text.startswith(FAILED_EXPECTATION):
                self._text(ERROR, NOTE_START + text)
            return
        if text:
            self.end_line(stream)
        self._write(stream, text + b"\n")

    def show_results(self, results: bytearray) -> None:
        """Those that were collected, and have nowhere else to go."""
        for text in bytes(results).splitlines():
            self._text(OUTPUT, text)

    def _output(self, record: Record) -> None:
        is_aside = record.get("stream") == ERROR or self._stdout_has_data
        self._write(ERROR if is_aside else OUTPUT, record.output())

    def line(self, text: bytes) -> None:
        """Shows one line of a boot, which is given without its line end."""
        if not text.startswith(RECORD_START):
            self._text(ERROR if text.startswith(NOTE_START) else OUTPUT, demangle.in_table(text))
        elif type_of(text) == "output" and (record := Record.parse(text)):
            self._output(record)
        elif type_of(text) == "layout" and self.results is None:
            self._stdout_has_data = True

    def from_records(self, boot: Boot, with_output: bool = True) -> None:
        for record in boot.records_in_order(*PLAIN_FIELDS, "error", "output"):
            if record.type in PLAIN_FIELDS:
                fields = [f"{name}={record[name]}" for name in PLAIN_FIELDS[record.type]
                          if name in record]
                self._text(OUTPUT, f"{record.type:8} {'  '.join(fields)}".encode(errors="replace"))
            elif record.type == "error":
                self._text(ERROR, NOTE_START + f"{record.get('message')}".encode(errors="replace"))
            elif with_output:
                self._output(record)
        self.flush()

    def table(self, lines: Iterable[str]) -> None:
        """One that the host has made."""
        for line in lines:
            self._text(ERROR if self._stdout_has_data else OUTPUT, line.encode(errors="replace"))

    def finish(self) -> None:
        """Raises what went wrong with stdout, once all else has been written."""
        self.flush()
        if self.failure:
            self.failure.filename = "standard output"
            raise self.failure
