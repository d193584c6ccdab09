"""The machine options: where and how the image runs."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import BadRequest, suggest
from .command import Option

MACHINES = ("auto", "kvm", "emulator", "nested-kvm", "qemu", "serial:DEVICE")
EMULATED_MACHINES = ("emulator", "nested-kvm")
BOOT_PATHS = ("direct", "grub-bios", "grub-uefi", "efi")

MIB = 1 << 20
MAX_CPUS = 255  # QEMU needs KVM and an IOMMU for more.
MAX_HOST_CPUS = 8192
MIN_MEMORY = 16 * MIB
MAX_MEMORY = 1 << 40


@dataclass
class MachineOptions:
    """None stands for an option that was not given."""

    on: str = "auto"
    device: str | None = None
    model: str | None = None
    faults: list[str] = field(default_factory=list)
    boot: str = "direct"
    smp: int = 1
    pin: list[int] = field(default_factory=list)
    memory: int | None = None
    timeout: float | None = None
    files: list[Path] = field(default_factory=list)
    log: Path | None = None


def _choice(what: str, value: str, choices: Sequence[str]) -> str:
    if value.lower() not in choices:
        raise BadRequest(f"unknown {what} '{value}': {suggest(value, choices)}")
    return value.lower()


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


def _seconds(value: str) -> float:
    try:
        seconds = float(value.removesuffix("s"))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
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


def _apply(options: MachineOptions, name: str, value: str) -> None:
    match name:
        case "--on" if re.match("serial:.", value, re.IGNORECASE):
            options.on, options.device = "serial", value.partition(":")[2]
        case "--on":
            options.on = _choice("machine", value, MACHINES)
        case "--model":
            options.model = value
        case "--fault":
            options.faults += value.split(",")
        case "--boot":
            options.boot = _choice("boot path", value, BOOT_PATHS)
        case "--smp":
            options.smp = whole_number(name, value, 1, MAX_CPUS)
        case "--pin":
            options.pin = _cpu_list(value)
        case "--memory":
            options.memory = _memory(value)
        case "--timeout":
            options.timeout = _seconds(value)
        case "--file":
            options.files.append(Path(value))
        case "--log":
            options.log = Path(value)


def from_given(given: Iterable[Option]) -> MachineOptions:
    options = MachineOptions()
    for option in given:
        if option.value == "":
            raise BadRequest(f"the value of {option.spellings[0]} is empty")
        _apply(options, option.spellings[0], option.value or "")
    if (options.model or options.faults) and options.on not in ("auto", *EMULATED_MACHINES):
        raise BadRequest(f"--model and --fault describe an emulated CPU, and --on {options.on} "
                         "has none: use --on emulator")
    if options.pin and len(options.pin) != options.smp:
        raise BadRequest(f"--pin names {len(options.pin)} host CPUs and --smp is {options.smp}: "
                         "name one for each virtual CPU")
    return options
