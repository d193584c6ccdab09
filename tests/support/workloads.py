"""Building workloads, and reading what they printed."""

import base64
import subprocess

from .paths import ROOT

EXAMPLES = ROOT / "docs" / "examples"
SOURCES = ROOT / "tests" / "boot" / "workloads"


def write(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def build(folder, name, command, *sources):
    """Runs a compiler, a linker or nasm, and returns the file that it made."""
    subprocess.run([*command.split(), f"-I{ROOT}/include/", "-o", name, *sources], cwd=folder,
                   check=True)
    return folder / name


def stats(*workloads, options="-e instructions"):
    """A request with one `stat` for each workload and its arguments."""
    return " ; ".join(f"stat {options} {workload}" for workload in workloads)


def output(run, command=0, stream=1):
    return b"".join(each["text"].encode() if "text" in each else base64.b64decode(each["base64"])
                    for each in run.of("output", command=command, stream=stream))


def error(run, command=0):
    return run.one("error", command=command)["message"]


def assembly(folder, name, code):
    """A ring-0 workload that runs CODE, in NASM's syntax, and returns."""
    return write(folder, name, f"global workload_run\nworkload_run:\n {code}\n ret\n")


def wrmsr(msr, value):
    """Four instructions."""
    return f"mov ecx, {msr:#x}\n mov eax, {value % 2**32:#x}\n mov edx, {value >> 32:#x}\n wrmsr"
