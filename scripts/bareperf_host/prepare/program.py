"""Linux programs: which file a word stands for, and how the image comes by it.

A static executable that is named by its path travels with the request, as an object file does.
Any other program is fetched by the image, like the files that it opens.
"""

import os
import re
import struct
import subprocess
from pathlib import Path

from .. import packages
from ..errors import BadRequest, note
from ..options.command import BUILT_IN_WORKLOADS, Command
from .request import Request

ELF_MAGIC, SCRIPT_MAGIC = b"\x7fELF", b"#!"
ELF_HEADER = struct.Struct("<4sB11xH14xQ14xHH")
ELFCLASS64, ET_EXEC, ET_DYN, PT_INTERP = 2, 2, 3, 3
SCRIPT_LINE_BYTES = 256


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(SCRIPT_LINE_BYTES)
    except OSError as error:
        raise BadRequest(f"cannot read '{path}': {error.strerror}") from error


def _segment_types(path: Path) -> list[int] | None:
    """None unless it is a 64-bit executable. Damage is for the image to name."""
    magic, width, kind, offset, size, count = ELF_HEADER.unpack_from(
        _start_of(path).ljust(ELF_HEADER.size, b"\0"))
    if (magic, width) != (ELF_MAGIC, ELFCLASS64) or kind not in (ET_EXEC, ET_DYN):
        return None
    with path.open("rb") as file:
        file.seek(min(offset, path.stat().st_size))
        return [int.from_bytes(file.read(size)[:4], "little") for _ in range(count)]


def _needs_other_files(path: Path) -> bool:
    return _start_of(path).startswith(SCRIPT_MAGIC) or PT_INTERP in (_segment_types(path) or [])


def _locate(command: Command, request: Request) -> tuple[Path | None, bool]:
    """The file, and whether it is from $PATH. An ELF file of that name in this folder wins."""
    word, here = command.workload, Path(command.workload)
    if word.lower() in BUILT_IN_WORKLOADS:
        return None, False
    is_here = os.path.isfile(word)
    if is_here and _start_of(here).startswith(ELF_MAGIC):
        return here, False
    if not is_here and word in request.given_names:
        return None, False
    if found := command.program_on_path:
        return found, True
    return here if is_here else None, False


def _helpers(program: Path) -> list[Path]:
    """The interpreters, the dynamic loader and the libraries that PROGRAM starts with."""
    script = re.match(rb"#![ \t]*([^ \t\n\0]+)", _start_of(program))
    if script:
        interpreter = Path(os.fsdecode(script[1]))
        is_elf = interpreter.is_file() and _start_of(interpreter).startswith(ELF_MAGIC)
        return [interpreter, *_helpers(interpreter)] if is_elf else []
    listing = subprocess.run([packages.tool("ldd", "run"), program.absolute()],
                             stdin=subprocess.DEVNULL, capture_output=True,
                             env={"PATH": os.defpath}).stdout
    return [Path(os.fsdecode(path))
            for path in re.findall(rb"^\t(?:.* => )?(/.*) \(0x\w+\)$", listing, re.MULTILINE)]


def fill_in_environment(command: Command) -> None:
    for setting in [] if command.mistake else command.take_all("--env"):
        if not setting.partition("=")[0]:
            raise BadRequest(f"--env takes NAME or NAME=VALUE, not '{setting}'")
        if "=" in setting:
            command.add("--env", setting)
        elif setting in os.environ:
            command.add("--env", f"{setting}={os.environ[setting]}")
        else:
            note(f"--env {setting}: you have no such variable, so the program has none")


def find(command: Command, request: Request) -> None:
    """A step of preparation. It gives --program to those that the image is to fetch."""
    if not command.workload or command.mistake:
        return
    for word in filter(re.compile(r"/dev/fd/([3-9]|\d\d+)").fullmatch, command.operands[1:]):
        note(f"the program cannot reach your {word}: give it a file, or its standard input")
    if command.has("--program"):
        request.programs.append(command)
        return
    path, is_from_path = _locate(command, request)
    if path and (is_from_path or _needs_other_files(path)):
        request.programs.append(command)
        command.add("--program", str(path) if is_from_path or "/" not in command.workload
                    else command.workload)
        for needed in [path, *_helpers(path)] if command.has("--sealed") else []:
            request.add_file(needed)
    elif (path := path or request.files.get(command.workload)) and _segment_types(path) is not None:
        request.programs.append(command)
