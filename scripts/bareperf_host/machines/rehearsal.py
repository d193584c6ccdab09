"""For a machine that cannot ask us for files: finds them on the emulator, and packs them."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Collection
from pathlib import Path

from ..errors import BadRequest, Failure, Status, note
from ..log.records import RECORD_START, Boot
from ..options.command import Command
from ..options.machine import EMULATED_MACHINES, MachineOptions
from ..prepare.request import Request
from ..view import messages, standard_input
from ..view.messages import INPUT_PATH, VIEW_FILE, Answer, Question
from ..view.server import Server
from . import qemu_machine

PROGRAM_OPTIONS = ("--program", "--env", "--clock", "--sealed", "--function")

# A static program may well need no file, and be far too long for the emulator.
STATIC_PROGRAM_SECONDS = 20


def _cheapest(command: Command) -> Command:
    """`record` stays what it is, since it also fetches debugging symbols."""
    cheap = Command(command.usage, [each for each in command.options
                                    if each.row.name in PROGRAM_OPTIONS], command.operands)
    cheap.add("--event", "instructions")
    cheap.add("--warmup", "0")
    if not command.has("--program"):
        cheap.add("--limit", str(STATIC_PROGRAM_SECONDS))
    return cheap


def _run(request: Request, options: MachineOptions) -> tuple[Boot, Collection[Answer]]:
    rehearsed = list(map(_cheapest, request.programs))
    rehearsal = dataclasses.replace(request, settings=[], commands=rehearsed, programs=rehearsed)
    emulator = MachineOptions(on="emulator", timeout=options.timeout,
                              model=options.model if options.on in EMULATED_MACHINES else None)
    server, boot = Server(rehearsal, keeps=True), Boot()
    with contextlib.closing(qemu_machine.start(rehearsal, emulator, server)) as serial:
        for line in b"".join(serial).splitlines():
            if boot.lines or line.startswith(RECORD_START):
                boot.add(line)
    boot.verify()
    return boot, server.answers.values()


def _judge(boot: Boot, programs: list[Command]) -> None:
    """One that exits with a status of its own has still run to its end."""
    for command, done in zip(programs, boot.records("done")):
        causes = [str(error.get("message")) for error in boot.records("error")
                  if error.get("command") == done.get("command")]
        if not causes:
            continue
        message = f"in the rehearsal on the emulator, {causes[0]}"
        if command.has("--program") and done.get("status") != Status.FAILED:
            raise BadRequest(message)
        note(f"{message}; only the files that it had used by then are packed")


def _list(answers: Collection[Answer]) -> None:
    sizes: dict[str, int] = {}
    for question, path, error, data in answers:
        is_input = question == Question.INPUT or path == INPUT_PATH
        if data and not error and question in (Question.CONTENT, Question.INPUT):
            name = "the standard input" if is_input else os.fsdecode(path)
            sizes[name] = sizes.get(name, 0) + len(data)
    for name, size in sorted(sizes.items()):
        note(f"packed {name} ({size:,} bytes)")
    for answer in answers:
        if answer.question == Question.LISTING and not answer.error:
            note(f"packed the names in {os.fsdecode(answer.path)}")


def pack(request: Request, options: MachineOptions) -> None:
    """Adds to REQUEST what its Linux programs would have asked for."""
    are_sealed = all(each.has("--sealed") for each in request.programs)
    if not request.programs or (are_sealed and not standard_input.may_come()):
        return
    are_static = not any(each.has("--program") for each in request.programs)
    note("rehearsing on the emulator, to find the input that is read" if are_sealed else
         "rehearsing on the emulator, to find the files that are needed"
         + "; --sealed skips that" * are_static)
    try:
        boot, answers = _run(request, options)
    except Failure as failure:
        if not are_static or failure.status != Status.UNAVAILABLE:
            raise
        note(f"{failure}; without the emulator, programs get only each --file")
        return
    _judge(boot, request.programs)
    _list(answers)
    view = Path(tempfile.mkdtemp(dir=request.folder)) / VIEW_FILE
    with view.open("wb") as file:
        file.writelines(messages.packed(answers))
    request.add_file(view)
