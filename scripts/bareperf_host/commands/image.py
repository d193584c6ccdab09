"""`bareperf image`: a medium that runs the user's commands on a machine with no host."""

import os
import re
import shlex
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .. import build, file_kinds, outfile
from ..debuginfo import binaries
from ..errors import BadRequest, Status, note
from ..image import efi, media, network
from ..image.tools import Tree
from ..machines import rehearsal
from ..options import command, suite, sweep
from ..options.command import Command
from ..options.machine import MIB, MachineOptions
from ..options.table import HOST_ONLY, OUTPUT_FILE
from ..prepare import cpio, steps, workload
from ..prepare.request import CONF, Request

KINDS = (".img", ".iso", ".efi")

# FAT and both loaders keep a plain name as it is. The loaders or Windows pass over a reserved one.
PLAIN_NAME = re.compile(r"[\w+=,@-]([\w+=,@ .-]{0,98}[\w+=,@-])?", re.ASCII)
RESERVED_NAME = re.compile(r".*\.(log|efi|bak)|boot|efi|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)
MOST_ROOT_FILES = 200
LARGEST_ROOT_FILE = 64 * MIB


def _is_folder(given: str) -> bool:
    return given.endswith("/") or (os.path.isdir(given) and Path(given).suffix.lower() not in KINDS)


def _output(given: str, inputs: Sequence[Path]) -> Path:
    if not given:
        raise BadRequest("image needs -o FILE, such as -o stick.img")
    path = Path(given)
    if _is_folder(given):
        network.check(path, inputs)
        return path
    if path.exists() and not path.is_file() and not path.is_dir():
        raise BadRequest(f"'{path}' is not a regular file, and bareperf writes to no device: "
                         "make an .img file, then copy it with dd")
    if path.suffix.lower() not in KINDS:
        raise BadRequest(f"'{path}' must end in .img (USB stick), .iso (CD) or .efi, or in / for a "
                         "folder to boot from the network")
    outfile.check(path, file_kinds.IMAGE, inputs)
    return path


def _check_for_image(each: Command) -> None:
    if each.usage.on_host:
        raise BadRequest(f"{each.name} runs on the host, so an image cannot run it")
    if each.mistake:
        raise each.mistake
    if each.machine_options:
        raise BadRequest(f"{each.machine_options[0].row.name} describes a virtual machine, "
                         "so it cannot stand in --run")
    for row in each.usage.of_type(OUTPUT_FILE):
        if each.has(row.name):
            raise BadRequest(f"an image writes no file for {each.name} {row.name}: give that "
                             "option to `bareperf report` with the log")
    for row in each.usage.of_type(HOST_ONLY):
        if each.has(row.name):
            raise BadRequest(f"{each.name} {row.name} needs a host, and an image has none: its "
                             "results go to the log")


def _read_run(text: str, request: Request) -> None:
    """A workload may be named by its base name alone, as it will be on the stick."""
    for words in command.split_text(text.replace("\r\n", "\n")):
        suite.take_settings(words, request.commands, request.settings)
        for each in suite.expand([command.parse(words)], request.settings) if words else ():
            _check_for_image(each)
            if each.workload in request.operands:
                each.operands[0] = str(request.operands[each.workload])
            request.commands.append(each)


def _add_operands(request: Request, files: Sequence[Path]) -> None:
    """A source that no command names is compiled too, for a later bareperf.conf or the shell."""
    for path in files:
        made = request.files.get(path.name)
        is_compiled = made and made.is_relative_to(request.folder)
        if is_compiled or path.absolute() in request.files.values():
            continue
        if workload.is_source(path):
            folder = Path(tempfile.mkdtemp(dir=request.folder))
            compilation = Request(folder, commands=[command.parse(["stat", "--", str(path)])])
            steps.prepare(compilation)
            for name, product in compilation.files.items():
                request.add_file(product, name)
        else:
            request.add_file(path)


def _members(request: Request) -> dict[str, Path | bytes]:
    request.adopt_conf()
    if CONF in request.files and request.settings:
        raise BadRequest(f"'{request.files[CONF].name}' is a whole request: give it or --run")
    if CONF in request.files:
        return dict(request.files)
    if request.files and not request.commands:
        note(f"there is no --run, so the image uses none of the files until its {CONF} names them")
    settings = f"{shlex.join(request.settings)}\n".encode() if request.settings else b""
    commands = request.text() or media.DEFAULT_CONF.read_bytes()
    return {CONF: settings + commands, **request.files}


def _suits_root(name: str, source: Path | bytes, request: Request) -> bool:
    if not PLAIN_NAME.fullmatch(name) or RESERVED_NAME.fullmatch(name):
        return False
    return isinstance(source, bytes) or (not source.is_relative_to(request.folder)
                                         and source.stat().st_size <= LARGEST_ROOT_FILE)


def _place(members: Tree, request: Request, folder: Path) -> Tree:
    """The user's own files lie in the root, to be edited. The others go into one archive."""
    spellings = Counter(name.lower() for name in members)
    editable = [name for name, source in members.items()
                if _suits_root(name, source, request) and spellings[name.lower()] == 1]
    in_root = {name: members[name] for name in editable[:MOST_ROOT_FILES]}
    packed = {name: source for name, source in members.items() if name not in in_root}
    return {**in_root, media.ARCHIVE: cpio.of_files(folder, packed)} if packed else in_root


def _with_readme(members: Tree) -> Tree:
    """Unless one of the user's files has its name."""
    is_taken = media.README.name.lower() in map(str.lower, members)
    return members if is_taken else {**members, media.README.name: media.README}


def _filled(program: Path, archive: Path) -> Path:
    filled = archive.with_name(program.name)
    filled.write_bytes(efi.with_sections(program.read_bytes(), {".initrd": archive.read_bytes()}))
    return filled


def _write(target: Path, is_folder: bool, request: Request) -> None:
    members, folder = _members(request), Path(tempfile.mkdtemp(dir=request.folder))
    program = build.product("bareperf.efi")
    kernel = program.with_name(build.KERNEL)
    binaries.keep_kernel(kernel)
    if is_folder:
        archive = cpio.of_files(folder, members)
        network.write(target, kernel, _filled(program, archive), archive)
        return
    if target.suffix.lower() == ".img":
        made = media.stick(folder, kernel, program, _place(_with_readme(members), request, folder))
    elif target.suffix.lower() == ".iso":
        made = media.cd(folder, kernel, _place(members, request, folder))
    else:
        made = _filled(program, cpio.of_files(folder, members))
    with made.open("rb") as content, outfile.whole(target) as file:
        shutil.copyfileobj(content, file)


def main(image: Command, options: MachineOptions, output: str = "",
         runs: Sequence[str] = ()) -> int:
    files = [Path(operand) for operand in image.operands]
    with tempfile.TemporaryDirectory(prefix="bareperf-") as folder:
        request = Request(Path(folder), operands={path.name: path for path in files if path.name})
        _read_run("\n".join(runs), request)
        inputs = [path for each in sweep.commands_of(request.commands) for path in each.inputs]
        target = _output(output, files + options.inputs + inputs)
        for path in options.files:
            request.add_file(path)
        steps.prepare(request, is_for_image=True)
        _add_operands(request, files)
        rehearsal.pack(request, options)
        binaries.keep_profiled_workloads(request)
        _write(target, _is_folder(output), request)
    note(f"wrote {target}")
    return Status.OK
