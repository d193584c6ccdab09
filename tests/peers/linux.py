"""Runs a shell script under Debian's Linux on the emulator, with perf at hand."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bareperf_host import debian_archive, packages
from bareperf_host.emulator import qemu as emulator
from bareperf_host.machines import debian_programs, linux, qemu_machine
from bareperf_host.prepare import cpio

TIME_LIMIT_SECONDS = 600
NEW_PERF = debian_programs.Program("perf", "linux-perf", "/usr/bin/perf")
COMPLAINT = re.compile(r"unchecked MSR|WARNING:|Call Trace|Firmware Bug|Broken PMU|"
                       r"Broken BIOS|NMI received for unknown reason|irq loop stuck")

# Linux finds the emulated handler slow, and would throttle it. The options only save time.
RECORD = """echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
perf record -q --no-buildid --no-bpf-event --synth=no"""


def build_known(folder: Path, name: str = "known") -> Path:
    """The static program of NAME.asm."""
    source = Path(__file__).with_name(f"{name}.asm")
    subprocess.run(["nasm", "-felf64", "-o", f"{name}.o", source], cwd=folder, check=True)
    subprocess.run(["ld", "-x", "-o", name, f"{name}.o"], cwd=folder, check=True)
    return folder / name


def _booting(archive: Path, model: str, memory_mib: int, cpus: int) -> list[str]:
    return [*emulator.command(model, []), *qemu_machine.BARE_BOARD, "-m", f"{memory_mib}M",
            "-smp", str(cpus), *linux.boot_arguments(archive, ["tsc=unstable"])]


def command(folder: Path, script: str, model: str, programs: Sequence[Path] = (),
            memory_mib: int = 512, cpus: int = 1, dynamic: Sequence[Path] = (),
            files: Sequence[Path] = ()) -> list[str]:
    """PROGRAMS, which must be static, are in the root folder. DYNAMIC programs and other FILES are
    at their own paths."""
    perf = Path(packages.tool("perf", "peers"))
    members = [cpio.Member(program.name, program, linux.EXECUTABLE) for program in programs]
    archive = linux.initramfs(folder, f"export PATH={perf.parent} HOME=/\n{script}",
                              [perf, *dynamic], [*members, *map(linux.in_place, files)])
    return _booting(archive, model, memory_mib, cpus)


def command_with_new_perf(folder: Path, script: str, model: str,
                          files: Sequence[Path]) -> list[str]:
    """With the perf of the kernel's own suite, which knows more CPUs. FILES are in /."""
    members = [cpio.Member(file.name, file, linux.EXECUTABLE) for file in files]
    archive = linux.initramfs(folder, f"export PATH=/usr/bin HOME=/\n{script}", [], members,
                              [NEW_PERF.archive(debian_archive.SUITE)])
    return _booting(archive, model, 512, 1)


def run(argv: Sequence[str], seconds: float = TIME_LIMIT_SECONDS) -> str:
    """The script's stdout, and after it the script's and the kernel's complaints."""
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace", timeout=seconds, check=True)
    return done.stdout + done.stderr
