"""Compiles the source files that are given as workloads.

The result goes to the image under the source's own name. It is an object file for ring 0, or a
static executable if the source is a whole program.
"""

import codecs
import itertools
import os
import shlex
import subprocess
from pathlib import Path

from .. import packages, paths
from ..errors import BadRequest
from ..options.command import Command
from .request import Request

INCLUDE = paths.ROOT / "include"

# The user's own flags follow these, and so can undo them. Frame pointers are for `record -g`.
DEFAULT_CFLAGS = ["-O2", "-g", "-fno-omit-frame-pointer"]
NASM_FLAGS = ["-f", "elf64", "-g", "-F", "dwarf"]

NASM = (".asm", ".nasm")
CXX = (".cc", ".cpp", ".cxx")
SOURCES = (".c", ".s", *NASM, *CXX)

# The parts of libstdc++.a that its containers call. The rest needs an operating system.
CONTAINER_OBJECTS = ("tree.o", "list.o", "hashtable_c++0x.o", "hash_bytes.o", "string-inst.o",
                     "allocator-inst.o")

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def is_source(path: Path) -> bool:
    return path.suffix.lower() in SOURCES and path.is_file()


def _setting(name: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(name, ""))
    except ValueError as error:
        raise BadRequest(f"cannot read ${name}: {str(error).lower()}") from error


def _compiler(source: Path) -> list[str]:
    """With its flags."""
    if source.suffix.lower() in CXX:
        program, flags = _setting("CXX") or ["g++"], _setting("CXXFLAGS")
    else:
        program, flags = _setting("CC") or [packages.tool("gcc", "run")], _setting("CFLAGS")
    return [*program, *DEFAULT_CFLAGS, "-I", str(INCLUDE), *flags]


def _run(source: Path, command: list[str]) -> None:
    """The tool's messages go to stderr as they are."""
    try:
        status = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=2).returncode
    except OSError as error:
        raise BadRequest(f"cannot run '{command[0]}' to build '{source}': "
                         f"{error.strerror}") from error
    if status:
        raise BadRequest(f"'{source}' did not build")


def _plain_text(source: Path, folder: Path) -> Path:
    """SOURCE, or a copy in plain UTF-8 if it was saved in a way that assemblers cannot read."""
    content = source.read_bytes()
    if content.startswith(UTF16_MARKS):
        plain = content.decode("utf-16", errors="replace").encode()
    else:
        plain = content.removeprefix(codecs.BOM_UTF8)
    if plain == content:
        return source.absolute() if str(source).startswith(("-", "@")) else source
    copy = folder / "text" / source.name
    copy.parent.mkdir(exist_ok=True)
    copy.write_bytes(plain)
    return copy


def _translate(source: Path, output: Path) -> None:
    text = _plain_text(source, output.parent)
    if source.suffix.lower() in NASM:
        command = [packages.tool("nasm", "run"), *NASM_FLAGS, "-I", f"{INCLUDE}/",
                   "-I", f"{source.parent}/", *_setting("NASMFLAGS")]
    else:
        language = {".c": "c", ".s": "assembler-with-cpp" if source.suffix == ".S" else "assembler"}
        command = [*_compiler(source), "-iquote", str(source.parent), "-fno-lto", "-c",
                   "-x", language.get(source.suffix.lower(), "c++")]
    _run(source, [*command, "-o", str(output), str(text)])


def _defined_symbols(compiled: Path) -> set[bytes]:
    listing = subprocess.run([packages.tool("nm", "run"), "--defined-only", "-P", compiled],
                             capture_output=True).stdout
    return {line.split()[0] for line in listing.splitlines()}


def _container_library(source: Path, folder: Path) -> list[str]:
    """An archive of the CONTAINER_OBJECTS for a C++ source, if its compiler has them."""
    if source.suffix.lower() not in CXX:
        return []
    whole = subprocess.run([*_compiler(source), "-print-file-name=libstdc++.a"],
                           capture_output=True, text=True).stdout.strip()
    archiver, archive = packages.tool("ar", "run"), folder / "containers.a"
    subprocess.run([archiver, "x", whole, *CONTAINER_OBJECTS], cwd=folder, capture_output=True)
    found = [name for name in CONTAINER_OBJECTS if (folder / name).is_file()]
    _run(source, [archiver, "rcs", str(archive), *(str(folder / name) for name in found)])
    return [str(archive)]


def _link_flags(source: Path, compiled: Path) -> tuple[list[str], list[str]]:
    """Those that stand before the object, and after it."""
    defined = _defined_symbols(compiled)
    if b"workload_run" in defined or not defined & {b"main", b"_start"}:
        return ["-r", "-nostdlib", "-no-pie"], [*_container_library(source, compiled.parent),
                                                "-lgcc"]
    if b"_start" in defined:
        return ["-static", "-nostdlib"], ["-lgcc"]
    return ["-static"], ["-lm"]


def _build(source: Path, linked: Path) -> None:
    compiled = linked.with_name("compiled.o")
    try:
        _translate(source, compiled)
    except OSError as error:
        raise BadRequest(f"cannot read '{source}': {error.strerror}") from error
    before, after = _link_flags(source, compiled)
    _run(source, [*_compiler(source), *before, "-Wl,-z,noexecstack", "-o", str(linked),
                  str(compiled), *_setting("LDLIBS"), *after])


def compile_source(command: Command, request: Request) -> None:
    """A step of preparation: it puts what was built in the place of the source."""
    source = Path(command.workload)
    if not is_source(source) or command.mistake:
        return
    folder = request.folder / "built" / source.resolve().relative_to("/")
    # A --file, or a source in another folder, may have the name already.
    names = itertools.chain([source.name], (f"{source.name}-{n}" for n in itertools.count(2)))
    linked = next(folder / name for name in names
                  if request.files.get(name, folder / name) == folder / name)
    if not linked.exists():
        folder.mkdir(parents=True, exist_ok=True)
        _build(source, linked)
    command.operands[0] = str(linked)
