"""The samples of a perf.data file as `perf script` shows them, and a program's own addresses."""

import re
import subprocess

from .perf import perf
from .workloads import write


def labels(program):
    """{name: address}, by nm."""
    listing = subprocess.check_output(["nm", program], text=True)
    return {name: int(address, 16) for address, name in re.findall(r"(?m)^(\w+) \w (\S+)", listing)}


def program_of(folder, name, code):
    """A static Linux program that runs CODE, in NASM's syntax, and exits."""
    write(folder, f"{name}.asm",
          f"global _start\n_start:\n{code}\nsection .text\n mov eax, 60\n xor edi, edi\n syscall\n")
    subprocess.run(f"nasm -f elf64 {name}.asm && ld -o {name} {name}.o", shell=True, cwd=folder,
                   check=True)
    return labels(folder / name)


def rows(fields, folder):
    """The words of each sample's line."""
    return [line.split() for line in perf(f"script -G -F {fields}", folder).splitlines()]


def addresses(folder):
    return [int(address, 16) for address, in rows("ip", folder)]


def branches(folder):
    """For each sample, the source and the target of its branches, the oldest first."""
    return [[tuple(int(address, 16) for address in entry.split("/")[:2]) for entry in reversed(row)]
            for row in rows("brstack", folder)]


def folded(path):
    """{functions from the outermost on: events}."""
    lines = (line.rpartition(" ") for line in path.read_text().splitlines())
    return {tuple(names.split(";")): int(weight) for names, _, weight in lines}
