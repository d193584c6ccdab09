"""The machine options: where and how the image runs."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import BadRequest
from . import grammar
from .table import CHOICE, FLAG, INPUT_FILES, OUTPUT_FILE, TEXT, TEXTS, Row, Usage

MACHINES = ("auto", "kvm", "emulator", "nested-kvm", "qemu", "serial:DEVICE", "labgrid:FILE")
EMULATED_MACHINES = ("emulator", "nested-kvm")
HOST_KERNELS = ("bullseye", "bookworm", "trixie", "trixie-backports")
HOST_QEMUS = ("trixie", "trixie-backports")
HOST_PMUS = ("emulated", "passthrough")
BOOT_PATHS = ("direct", "grub-bios", "grub-uefi", "efi")

# These are the commands' own, and are handed to each that has them.
PASSED_ON = ("--limit", "--env", "--clock", "--keep", "--sealed")

MIB = 1 << 20
MAX_CPUS = 255  # QEMU needs KVM and an IOMMU for more.
MAX_HOST_CPUS = 8192
MIN_MEMORY = 16 * MIB
MAX_MEMORY = 1 << 40


@dataclass
class MachineOptions:
    """None stands for an option that was not given."""

    on: str = "auto"
    device: str = ""
    model: str | None = None
    faults: list[str] = field(default_factory=list)
    host_linux: str = "trixie"
    host_qemu: str = "trixie"
    host_pmu: str = "emulated"
    boot: str = "direct"
    smp: int = 1
    pin: list[int] = field(default_factory=list)
    memory: int | None = None
    timeout: float | None = None
    files: list[Path] = field(default_factory=list)
    log: Path | None = None

    @property
    def inputs(self) -> list[Path]:
        """The files that these name, or may name, and the image that the environment does."""
        names = (self.model, os.environ.get("BAREPERF_KERNEL"))
        return [*self.files, *(Path(name) for name in names if name and os.path.isfile(name))]


def _machine(value: str) -> str:
    if match := re.fullmatch("(serial|labgrid):(.+)", value, re.IGNORECASE | re.DOTALL):
        return f"{match[1].lower()}:{match[2]}"
    return grammar.choice("machine", value, MACHINES)


def whole_number(option: str, value: str, least: int, most: int) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", value) or not least <= int(value) <= most:
        raise BadRequest(f"{option} takes a whole number from {least} to {most}, not '{value}'")
    return int(value)


def _memory(value: str) -> int:
    """A bare number is in MiB, as for QEMU."""
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(?:([KMGT])(?:I?B)?)?", value.upper())
    size = int(float(match[1]) * (1024 << 10 * "KMGT".index(match[2] or "M"))) if match else 0
    if not MIN_MEMORY <= size <= MAX_MEMORY:
        raise BadRequest(f"--memory takes a size from 16M to 1T, such as 512M, not '{value}'")
    return size - size % MIB


def real_number(value: str, unit: str) -> float:
    """VALUE may end in UNIT. If it is no number the result is NaN, which is in no range."""
    try:
        return float(value.removesuffix(unit))
    except ValueError:
        return math.nan


def _seconds(value: str) -> float:
    if not 0 < (seconds := real_number(value, "s")) < math.inf:
        raise BadRequest(f"--timeout takes a number of seconds above 0, not '{value}'")
    return seconds


def _cpu_list(value: str) -> list[int]:
    cpus: list[int] = []
    for part in value.split(","):
        first, dash, last = part.partition("-")
        start = whole_number("--pin", first, 0, MAX_HOST_CPUS)
        cpus += range(start, whole_number("--pin", last if dash else first, start,
                                          MAX_HOST_CPUS) + 1)
    return cpus


ROWS = (
    Row("", "--on", "MACHINE", CHOICE,
        "auto (default): kvm if it has counters here, else emulator\n"
        "kvm: the installed QEMU, with KVM and this CPU's counters\n"
        "emulator: QEMU with bareperf's model of a PMU\n"
        "nested-kvm: KVM, inside Linux on the emulator\n"
        "qemu: the installed QEMU without KVM, which has no PMU\n"
        "serial:DEVICE[,BAUD]: a machine in bareperf's shell\n"
        "labgrid:FILE[:TARGET]: the targets of a labgrid environment", "on", _machine, MACHINES),
    Row("", "--model", "MODEL", TEXT, "the emulated CPU: a name, the log of `survey`, or a file "
        "written by `cpuid -r`", "model"),
    Row("", "--fault", "FAULT", TEXTS, "give the emulated PMU a deliberate defect; may be repeated",
        "faults"),
    Row("", "--host-linux", "SUITE", CHOICE, "whose KVM nested-kvm runs: Debian's bullseye, "
        "bookworm, trixie (default) or trixie-backports", "host_linux", words=HOST_KERNELS,
        may_be_shortened=False),
    Row("", "--host-qemu", "SUITE", CHOICE, "whose QEMU: trixie (default) or trixie-backports",
        "host_qemu", words=HOST_QEMUS, may_be_shortened=False),
    Row("", "--host-pmu", "MODE", CHOICE, "how that KVM gives its PMU: emulated (default), or "
        "passthrough, which implies trixie-backports", "host_pmu", words=HOST_PMUS,
        may_be_shortened=False),
    Row("", "--boot", "BOOT", CHOICE, "direct (default), grub-bios, grub-uefi or efi",
        "boot", lambda value: grammar.choice("boot path", value, BOOT_PATHS), BOOT_PATHS),
    Row("", "--smp", "N", TEXT, "the number of CPUs (default 1)",
        "smp", lambda value: whole_number("--smp", value, 1, MAX_CPUS)),
    Row("", "--pin", "CPUS", TEXT, "the host CPU of each virtual CPU, such as 3 or 2,4-6",
        "pin", _cpu_list),
    Row("", "--memory", "SIZE", TEXT, "the machine's memory (default 512M, or up to 6G for a Linux "
        "program; more for large files)", "memory", _memory),
    Row("", "--timeout", "SECONDS", TEXT, "stop the machine after this long and exit with 124",
        "timeout", _seconds),
    Row("", "--limit", "SECONDS", TEXT, "give this --limit to each command that has the option"),
    Row("", "--env", "NAME[=VALUE]", TEXT, "likewise"),
    Row("", "--clock", "KIND", TEXT, "likewise"),
    Row("", "--keep", "FOLDER", TEXT, "likewise"),
    Row("", "--sealed", "", FLAG, "likewise", may_be_shortened=False),
    Row("", "--file", "PATH", INPUT_FILES,
        "a data file that the workload can open by its base name; may be repeated", "files", Path),
    Row("", "--log", "FILE", OUTPUT_FILE, "keep the raw serial log", "log", Path),
    Row("-h", "--help", "", FLAG, "show this help, or after a command that command's"),
    Row("", "--version", "", FLAG, "show the version"),
)
OVERVIEW = Usage(
    "", "[MACHINE OPTIONS] COMMAND [OPTIONS] [WORKLOAD [ARG...]] [';' COMMAND...]...",
    "Count and sample CPU events with no operating system underneath.",
    "Machine options may also follow the command, up to the name of a workload file.\n\n"
    "Exit status: 0 done; 1 an expectation, a check or the workload failed, or a\n"
    "reading was refused; 2 a bad request or file; 3 a fault, a crash or a damaged\n"
    "log; 77 no usable PMU, no event counted, or no such machine; 124 timed out.\n", ROWS)


def from_given(given: Sequence[grammar.Option]) -> MachineOptions:
    for option in given:
        if option.value == "":
            raise BadRequest(f"the value of {option.row.name} is empty")
    fields = grammar.fields(given)
    if fields.get("host_pmu") == "passthrough":
        fields.setdefault("host_linux", HOST_KERNELS[-1])
    options = MachineOptions(**fields)
    if of_host := [each.row.name for each in given if each.row.name.startswith("--host-")]:
        if options.on not in ("auto", "nested-kvm"):
            raise BadRequest(f"{of_host[0]} describes the KVM of --on nested-kvm")
        options.on = "nested-kvm"
    options.on, _, options.device = options.on.partition(":")
    options.faults = [fault for listed in options.faults for fault in listed.split(",")]
    for fault in options.faults:
        cpu = fault.partition("@")[2]
        if cpu.isascii() and cpu.isdigit() and len(cpu) < 9 and int(cpu) >= options.smp:
            raise BadRequest(f"the fault '{fault}' is for a CPU that the machine lacks: give --smp")
    if (options.model or options.faults) and options.on not in ("auto", *EMULATED_MACHINES):
        raise BadRequest(f"--model and --fault describe an emulated CPU, and --on {options.on} "
                         "has none: use --on emulator")
    if options.pin and len(options.pin) != options.smp:
        raise BadRequest(f"--pin names {len(options.pin)} host CPUs and --smp is {options.smp}: "
                         "name one for each virtual CPU")
    return options
