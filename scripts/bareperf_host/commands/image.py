"""`bareperf image`: a medium that runs the user's commands on a machine with no host."""

import re
import shlex
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .. import build, outfile
from ..errors import BadRequest, Status, note
from ..export import binaries, outputs
from ..image import efi, media
from ..image.tools import Tree
from ..options import command
from ..options.command import Command
from ..options.machine import MIB, MachineOptions
from ..prepare import cpio, steps, workload
from ..prepare.request import CONF, SETTING, Request

KINDS = (".img", ".iso", ".efi")

# Names that FAT and both loaders keep as they are, less those that the loaders pass over.
PLAIN_NAME = re.compile(r"[\w+=,@-]([\w+=,@ .-]{0,98}[\w+=,@-])?", re.ASCII)
TAKEN_NAME = re.compile(r".*\.(log|efi|bak)|boot|efi|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)
MOST_LOOSE_FILES = 200
LARGEST_LOOSE_FILE = 64 * MIB


def _output(given: str | None, inputs: Sequence[Path]) -> Path:
    if not given:
        raise BadRequest("image needs -o FILE, such as -o stick.img")
    path = Path(given)
    if path.exists() and not path.is_file() and not path.is_dir():
        raise BadRequest(f"'{path}' is not a regular file, and bareperf writes to no device: "
                         "make an .img file, then copy it with dd")
    if path.suffix.lower() not in KINDS:
        raise BadRequest(f"'{path}' must end in .img (USB stick), .iso (CD) or .efi")
    outfile.check(path, inputs)
    return path


def _check_for_image(each: Command) -> None:
    if each.usage.on_host:
        raise BadRequest(f"{each.name} runs on the host, so an image cannot run it")
    if each.machine_options:
        raise BadRequest(f"{each.machine_options[0].spellings[0]} describes a virtual machine, "
                         "so it cannot stand in --run")
    for option in outputs.OPTIONS.get(each.name, ()):
        if each.has(option):
            raise BadRequest(f"an image writes no file for {each.name} {option}: give that option "
                             "to `bareperf report` with the log")


def _read_run(text: str, request: Request, files: Sequence[Path]) -> None:
    """A workload may be named by its base name alone, as it will be on the stick."""
    by_name = {path.name: str(path) for path in files}
    for words in command.split_text(text.replace("\r\n", "\n")):
        while words and not request.commands and SETTING.fullmatch(words[0]):
            request.settings.append(words.pop(0))
        if words:
            each = command.parse(words)
            _check_for_image(each)
            if each.usage.takes_workload and each.operands:
                each.operands[0] = by_name.get(each.operands[0], each.operands[0])
            request.commands.append(each)


def _add_operands(request: Request, files: Sequence[Path]) -> None:
    """A source that no command names is compiled too, for a later bareperf.conf or the shell."""
    for path in files:
        made = request.files.get(path.name)
        if made and made.is_relative_to(request.folder):
            continue
        if workload.is_source(path):
            folder = Path(tempfile.mkdtemp(dir=request.folder))
            spare = Request(folder, commands=[command.parse(["stat", "--", str(path)])])
            steps.prepare(spare)
            for name, product in spare.files.items():
                request.add_file(product, name)
        else:
            request.add_file(path)


def _members(request: Request) -> dict[str, Path | bytes]:
    own = [name for name in request.files if name.lower() == CONF]
    if own and (request.commands or request.settings):
        raise BadRequest(f"a file named {CONF} is a whole request: give it or --run")
    if own:
        return dict(request.files)
    settings = f"{shlex.join(request.settings)}\n".encode() if request.settings else b""
    commands = request.text() or media.DEFAULT_CONF.read_bytes()
    return {CONF: settings + commands, **request.files}


def _archive(members: Tree, folder: Path) -> Path:
    cpio.write(folder / "files.cpio", (cpio.Member(*member) for member in members.items()))
    return folder / "files.cpio"


def _suits_root(name: str, source: Path | bytes, request: Request) -> bool:
    if not PLAIN_NAME.fullmatch(name) or TAKEN_NAME.fullmatch(name):
        return False
    return isinstance(source, bytes) or (not source.is_relative_to(request.folder)
                                         and source.stat().st_size <= LARGEST_LOOSE_FILE)


def _place(members: Tree, request: Request, folder: Path) -> Tree:
    """The user's own files lie in the root, to be edited. The others go into one archive."""
    spellings = Counter(name.lower() for name in members)
    editable = [name for name, source in members.items()
                if _suits_root(name, source, request) and spellings[name.lower()] == 1]
    loose = {name: members[name] for name in editable[:MOST_LOOSE_FILES]}
    packed = {name: source for name, source in members.items() if name not in loose}
    return {**loose, media.ARCHIVE: _archive(packed, folder)} if packed else loose


def _make(kind: str, request: Request) -> Path:
    members, folder = _members(request), Path(tempfile.mkdtemp(dir=request.folder))
    program = build.product("bareperf.efi")
    kernel = program.with_name(build.KERNEL)
    binaries.keep_kernel(kernel)
    if kind == ".img":
        return media.stick(folder, kernel, program, _place(members, request, folder))
    if kind == ".iso":
        return media.cd(folder, kernel, _place(members, request, folder))
    (folder / program.name).write_bytes(efi.with_sections(
        program.read_bytes(), {".initrd": _archive(members, folder).read_bytes()}))
    return folder / program.name


def main(image: Command, options: MachineOptions) -> int:
    files = [Path(operand) for operand in image.operands]
    with tempfile.TemporaryDirectory(prefix="bareperf-") as folder:
        request = Request(Path(folder))
        _read_run("\n".join(image.take_all("--run")), request, files)
        workloads = [Path(each.operands[0]) for each in request.commands
                     if each.usage.takes_workload and each.operands]
        output = _output(image.take("-o"), files + options.files + workloads)
        steps.prepare(request)
        _add_operands(request, files)
        for path in options.files:
            request.add_file(path)
        for name in {each.operands[0] for each in request.commands
                     if each.name == "record" and each.operands} & request.files.keys():
            binaries.keep_workload(request.files[name], name)
        made = _make(output.suffix.lower(), request)
        with made.open("rb") as content, outfile.whole(output) as file:
            shutil.copyfileobj(content, file)
    note(f"wrote {output}")
    return Status.OK
