"""One request on all the targets of a labgrid environment at once, with a log for each."""

import contextlib
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import file_kinds, outfile
from ..errors import BadRequest, Failure, attempt, note, worst
from ..judge import machines
from ..judge.judgement import Side
from ..log import capture
from ..log.show import Printer
from ..machines import labgrid
from ..machines.launch import Machine
from ..options import sweep
from ..options.command import Command
from ..options.machine import MachineOptions
from ..options.table import HOST_ONLY, OUTPUT_FILE
from ..prepare.request import Request
from . import live, report

FIRST_REMINDER_SECONDS = 20


def _refuse_output_files(commands: Sequence[Command]) -> None:
    for command in commands:
        for row in (*command.usage.of_type(OUTPUT_FILE), *command.usage.of_type(HOST_ONLY)):
            if command.has(row.name):
                raise BadRequest(f"{command.name} {row.name} takes one machine's results: name a "
                                 "target, or make the file from a log with `bareperf report`")


def _log_path(target: str, given: Path | None) -> Path:
    name = re.sub(r"[^\w.+-]|^[.-]", "_", target)
    if given is None or given.is_dir():
        return (given or Path()) / f"{name}.log"
    return given.with_name(f"{given.stem}-{name}{given.suffix or '.log'}")


def _log_paths(targets: Sequence[str], given: Path | None, taken: list[Path]) -> dict[str, Path]:
    if given and outfile.is_stream(given):
        raise BadRequest("each target has a log of its own: give --log a folder or a file's name")
    paths = {target: _log_path(target, given) for target in targets}
    for path in paths.values():
        outfile.check(path, file_kinds.LOG, taken)
        taken.append(path)
    return paths


def _finishing(boards: dict[str, Machine],
               paths: dict[str, Path]) -> Iterator[tuple[str, bytes, int]]:
    """Each target as it ends, with its log, and the status of reaching it and of keeping that."""
    logs = {target: live.LogFile(path) for target, path in paths.items()}
    received = {target: bytearray() for target in boards}
    running, started, reminder = dict(boards), time.monotonic(), FIRST_REMINDER_SECONDS
    while running:
        for target, serial in list(running.items()):
            try:
                chunk, status = next(serial, None), 0
            except Failure as failure:
                note(str(failure))
                chunk, status = None, failure.status
            if chunk is not None:
                logs[target].add(chunk)
                received[target] += chunk
                continue
            del running[target]
            if not received[target] and paths[target].exists():
                outfile.note_unwritten(paths[target], f"{target} gave no log")
            yield target, bytes(received[target]), worst(status, attempt(logs[target].close))
        if running and time.monotonic() - started > reminder:
            note(f"waiting for {', '.join(running)}, {reminder:,} s after the start")
            reminder *= 2
        time.sleep(labgrid.POLL_SECONDS)


def _show(target: str, log: bytes, path: Path, printer: Printer, sides: list[Side]) -> int:
    """Adds the target to SIDES if its log can be trusted."""
    note(f"{target}, whose log is {path}:")
    try:
        boot = capture.boots_in(log, str(path))[-1]
    except Failure as failure:
        note(str(failure))
        return failure.status
    status, damage = report.show(boot, printer)
    if not damage:
        sides.append(Side(target, boot))
    return status


def run(lab: labgrid.Lab, settings: list[str], commands: list[Command],
        options: MachineOptions) -> int:
    _refuse_output_files(commands)
    inputs = [path for each in sweep.commands_of(commands) for path in each.inputs]
    paths = _log_paths(lab.targets, options.log, [lab.file, *options.inputs, *inputs])
    with tempfile.TemporaryDirectory(prefix="bareperf-") as folder:
        request = Request(Path(folder), settings, commands)
        live.prepare(request, options)
        archive = labgrid.pack(request, options)
    printer, statuses = Printer(has_files=True), []
    sides: list[Side] = []
    with contextlib.ExitStack() as stack:
        boards = {target: stack.enter_context(contextlib.closing(
            labgrid.Board(lab, target, archive, options.timeout))) for target in lab.targets}
        for board in boards.values():
            stack.callback(board.stop)  # All of them, before any is waited for.
        for target, log, status in _finishing(
                {target: board.serial() for target, board in boards.items()}, paths):
            shown = _show(target, log, paths[target], printer, sides) if log else status
            statuses.append(status or shown)
        sides.sort(key=lambda side: lab.targets.index(side.log))
        printer.table(machines.as_text(sides))
        printer.flush()
    if missing := [each for each in lab.targets if each not in [side.log for side in sides]]:
        note(f"{len(missing)} of {len(lab.targets)} targets gave no whole log: "
             + ", ".join(missing))
    printer.finish()
    return worst(*statuses)
