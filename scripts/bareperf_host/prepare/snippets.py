"""Assembles the options of type ASSEMBLY, such as the -asm of `bench`."""

import functools
import hashlib
import os
import resource
import subprocess
from collections.abc import Iterable
from pathlib import Path

from .. import packages
from ..errors import BadRequest
from ..options.command import Command
from ..options.table import ASSEMBLY
from . import snippet_syntax
from .request import Request

# A directive such as .rept or .fill can ask for any amount of code.
ASSEMBLER_LIMITS = {resource.RLIMIT_FSIZE: 256 << 20, resource.RLIMIT_AS: 2 << 30,
                    resource.RLIMIT_CPU: 60, resource.RLIMIT_CORE: 0}


def _limit_assembler() -> None:
    for kind, most in ASSEMBLER_LIMITS.items():
        current, ceiling = resource.getrlimit(kind)
        if current == resource.RLIM_INFINITY or current > most:
            resource.setrlimit(kind, (most, ceiling))


def _machine_code(option: str, path: Path) -> bytes:
    """In Intel syntax a misspelt register is a symbol, which the assembler leaves to a linker."""
    from elftools.elf.elffile import ELFFile  # type: ignore[import]

    with path.open("rb") as file:
        elf = ELFFile(file)
        symbols = elf.get_section_by_name(".symtab")
        for symbol in symbols.iter_symbols() if symbols else ():
            if symbol.name and symbol["st_shndx"] == "SHN_UNDEF":
                raise BadRequest(f"{option}: '{symbol.name}' is neither a register nor a label of "
                                 "this code")
        if elf.get_section_by_name(".rela.text"):
            raise BadRequest(f"{option} uses an absolute address or another section, but its "
                             "copies run anywhere: write [rip + label], and keep data at [r14]")
        if any(section.name != ".text" and section["sh_flags"] and section["sh_size"]
               and section["sh_type"] != "SHT_NOTE" for section in elf.iter_sections()):
            raise BadRequest(f"{option} puts bytes outside .text, which would be lost: keep data "
                             "at [r14], and fill it in with -asm_init")
        return bytes(elf.get_section_by_name(".text").data())


@functools.cache
def assemble(option: str, text: str, folder: Path) -> bytes:
    """The assembler's messages reach the user as they are, and name OPTION as their file."""
    source = f'.intel_syntax noprefix\n# 1 "{option}"\n{snippet_syntax.expand(option, text)}\n'
    output = folder / "snippet.o"
    done = subprocess.run([packages.tool("as", "run"), "--64", "-o", output],
                          input=os.fsencode(source), preexec_fn=_limit_assembler, check=False)
    if done.returncode < 0:
        raise BadRequest(f"{option} is too large for the assembler: a snippet may have 256 MiB")
    if done.returncode:
        raise BadRequest(f"{option} could not be assembled")
    return _machine_code(option, output)


def name_after_text(command: Command) -> None:
    """The image sees only a file, whose name says nothing."""
    text = " ".join("".join(command.values("-asm")[-1:]).split())
    if text and not command.has("--name") and not command.mistake:
        command.add("--name", text)


def leave_to_aliases(command: Command, parameters: Iterable[str]) -> dict[str, str]:
    """In a sweep, gives each text's place to a word that the PARAMETERS change as they do the text.

    Returns those words, by the option that has them.
    """
    words = {}
    for row in command.usage.of_type(ASSEMBLY):
        if (text := command.take(row.name)) is not None:
            words[row.words[0]] = ",".join([
                f"snippet-{hashlib.sha256(os.fsencode(text)).hexdigest()[:16]}",
                *(f"{{{name}}}" for name in parameters if f"{{{name}}}" in text)])
            command.add(row.words[0], words[row.words[0]])
    return words


def assemble_options(command: Command, request: Request) -> None:
    """A step of preparation: it puts a file of machine code in the place of each text."""
    for row in command.usage.of_type(ASSEMBLY):
        # After a bad option, a stray word may be its value, and the image says more.
        if command.operands and not command.mistake:
            raise BadRequest(f"'{command.operands[0]}' is no option: put the whole snippet in "
                             f"quotes after {row.name}")
        text, code_option = command.take(row.name), row.words[0]
        if text is None:
            continue
        if command.has(code_option):
            raise BadRequest(f"give {row.name} or {code_option}, not both")
        code = assemble(row.name, text, request.folder)
        # Named by its content, so that the commands of a request share what they have in common.
        path = request.folder / f"snippet-{hashlib.sha256(code).hexdigest()[:16]}.bin"
        path.write_bytes(code)
        command.add(code_option, str(path))
