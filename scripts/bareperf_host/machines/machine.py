"""Chooses the machine and starts it. A machine is a generator of the bytes on its serial line."""

from collections.abc import Generator

from .. import build, packages
from ..errors import BadRequest, Unavailable, note
from ..options.machine import MIB, MachineOptions
from ..prepare import cpio
from ..prepare.request import Request
from . import boot, kvm, launch
from .launch import Launch

Machine = Generator[bytes, None, None]

DEFAULT_MODEL = "skylake"
DEFAULT_MEMORY = 512 * MIB
IMAGE_MEMORY = 16 * MIB

BARE_BOARD = ["-machine", "q35", "-nodefaults", "-nic", "none", "-display", "none"]
IMAGE_DEVICES = ["-no-reboot", "-serial", "stdio", "-device", "isa-debug-exit,iobase=0xf4,iosize=4"]


def _choose_automatically(options: MachineOptions) -> str:
    if options.model or options.faults:
        note(f"running on the emulator, as {'--model' if options.model else '--fault'} asks")
        return "emulator"
    obstacles = [finding.cause for finding in kvm.diagnose() if finding.fatal]
    if obstacles:
        note(f"running on the emulator, because {' and '.join(obstacles)}")
        return "emulator"
    note("running on KVM, because /dev/kvm and this CPU's counters are usable")
    return "kvm"


def _check_kvm() -> None:
    findings = kvm.diagnose()
    for finding in findings:
        note(str(finding))
    if any(finding.fatal for finding in findings):
        raise Unavailable("KVM has no counters to offer here; --on emulator runs anywhere")


def choose(options: MachineOptions) -> None:
    """Settles --on auto, and refuses a KVM that would have no counters."""
    if options.on == "auto":
        options.on = _choose_automatically(options)
    if options.on == "kvm":
        _check_kvm()


def processor(options: MachineOptions) -> list[str]:
    """The start of the command line: QEMU, its accelerator and its CPU."""
    if options.on == "emulator":
        from ..emulator.qemu import command as emulator_command
        return emulator_command(options.model or DEFAULT_MODEL, options.faults)
    installed = packages.tool("qemu-system-x86_64", "run")
    if options.on == "qemu":
        return [installed, "-accel", "tcg", "-cpu", "max"]
    return [installed, "-enable-kvm", "-cpu", "host,pmu=on"]


def size(options: MachineOptions) -> list[str]:
    arguments = ["-smp", str(options.smp), "-m", f"{(options.memory or DEFAULT_MEMORY) // MIB}M"]
    return arguments + (["-name", "bareperf,debug-threads=on"] if options.pin else [])


def _fit_memory(request: Request, options: MachineOptions) -> None:
    files = request.size() // MIB * MIB
    if options.memory is None:
        # Room for the files, and for a workload to read them in and build as much again.
        options.memory = DEFAULT_MEMORY + 3 * files
    elif options.memory < IMAGE_MEMORY + files:
        raise BadRequest(f"{files // MIB}M of files do not fit in {options.memory // MIB}M: "
                         f"give --memory {(IMAGE_MEMORY + files) // MIB}M or more")


def _qemu_launch(request: Request, options: MachineOptions) -> Launch:
    _fit_memory(request, options)
    archive = cpio.of_files(request.folder, request.members(), align_large=True)
    settings = ["exit=qemu", *request.settings]
    if options.on == "nested-kvm":
        settings.append("origin=emulator")
    medium = boot.arguments(options.boot, build.kernel(), archive, settings, request.folder)
    return Launch([*processor(options), *BARE_BOARD, *size(options), *IMAGE_DEVICES, *medium.argv],
                  medium.files)


def start(request: Request, options: MachineOptions) -> Machine:
    """The machine of OPTIONS at work on REQUEST. It ends when the generator is closed."""
    if options.on == "serial":
        from . import serial_port
        return serial_port.start(request, options)
    if options.on == "nested-kvm" and options.boot in ("efi", "grub-uefi"):
        raise Unavailable("UEFI firmware is too slow to start under KVM on the emulator: use "
                          "--boot grub-bios, or --on emulator")
    qemu = _qemu_launch(request, options)
    if options.on == "nested-kvm":
        from . import nested
        qemu = nested.wrap(qemu, request.folder, options.memory or DEFAULT_MEMORY, options.model,
                           options.faults)
        qemu.argv += BARE_BOARD
    if any(command.name == "shell" for command in request.commands):
        from . import terminal
        return terminal.attach(lambda keys: launch.serial_bytes(qemu, options, keys))
    return launch.serial_bytes(qemu, options)
