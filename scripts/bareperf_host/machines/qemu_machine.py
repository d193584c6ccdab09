"""The machines that are a QEMU process: their command lines, and their start."""

import os

from .. import build, packages
from ..errors import BadRequest
from ..options.machine import EMULATED_MACHINES, MIB, MachineOptions
from ..prepare import cpio
from ..prepare.request import Request
from ..view import server
from . import boot, launch, life_cycle
from .launch import Launch, Machine

DEFAULT_MODEL = "skylake"
DEFAULT_MEMORY = 512 * MIB
IMAGE_MEMORY = 16 * MIB

# QEMU takes from the host only what is used. A program gets the part that lies above 4 GiB.
PROGRAM_MEMORY = 6144 * MIB

BARE_BOARD = ["-machine", "q35", "-nodefaults", "-nic", "none", "-display", "none"]
WITH_KVM = ["-enable-kvm", "-cpu", "host,pmu=on,host-cache-info=on"]
IMAGE_DEVICES = ["-no-reboot", "-serial", "stdio", "-device", "isa-debug-exit,iobase=0xf4,iosize=4"]


def processor(options: MachineOptions, takes_turns: bool = False) -> list[str]:
    """The start of the command line: QEMU, its accelerator and its CPU."""
    if options.on == "emulator":
        from ..emulator.qemu import command as emulator_command
        return emulator_command(options.model or DEFAULT_MODEL, options.faults, takes_turns)
    if options.on == "nested-kvm":
        from . import debian_programs, nested
        return [debian_programs.QEMU.path, *WITH_KVM, *nested.stated_tsc_rate(options)]
    installed = packages.tool("qemu-system-x86_64", "run")
    if options.on == "qemu":
        return [installed, "-accel", "tcg", "-cpu", "max"]
    return [installed, *WITH_KVM]


def size(options: MachineOptions) -> list[str]:
    arguments = ["-smp", str(options.smp), "-m", f"{(options.memory or DEFAULT_MEMORY) // MIB}M"]
    return arguments + (["-name", "bareperf,debug-threads=on"] if options.pin else [])


def _default_memory(request: Request, options: MachineOptions) -> int:
    if life_cycle.is_asked(request):
        return life_cycle.MEMORY
    if not request.programs or options.on == "nested-kvm":
        return DEFAULT_MEMORY
    of_host = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(min(PROGRAM_MEMORY, of_host // MIB * 3 // 4 * MIB), DEFAULT_MEMORY)


def _fit_memory(request: Request, options: MachineOptions) -> None:
    files = request.size() // MIB * MIB
    if options.memory is None:
        # Room for the files, and for a workload to read them in and build as much again.
        options.memory = _default_memory(request, options) + 3 * files
    elif options.memory < IMAGE_MEMORY + files:
        raise BadRequest(f"{files // MIB}M of files do not fit in {options.memory // MIB}M: "
                         f"give --memory {(IMAGE_MEMORY + files) // MIB}M or more")


def _facts_of_model(options: MachineOptions) -> dict[str, bytes]:
    if options.on not in EMULATED_MACHINES:
        return {}
    from ..emulator import countable, qemu
    if options.on == "nested-kvm":
        from . import nested
        model, is_repeatable = options.model or nested.DEFAULT_MODEL, False
    else:
        model, is_repeatable = options.model or DEFAULT_MODEL, not options.faults
    return {countable.FILE: countable.describe(qemu.cores(model), is_repeatable)}


def _qemu_launch(request: Request, options: MachineOptions, settings: list[str]) -> Launch:
    _fit_memory(request, options)
    archive = cpio.of_files(request.folder, request.members() | _facts_of_model(options),
                            align_large=True)
    settings = ["exit=qemu", *settings, *request.settings]
    if options.on == "nested-kvm":
        settings.append("origin=emulator")
    medium = boot.arguments(options.boot, build.kernel(), archive, settings, request.folder)
    start = processor(options, takes_turns=options.smp > 1 and not options.pin)
    return Launch([*start, *BARE_BOARD, *size(options), *IMAGE_DEVICES, *medium.argv], medium.files)


def _served(serial: Machine, view: server.Server) -> Machine:
    with view:
        yield from serial


def start(request: Request, options: MachineOptions, view: server.Server | None) -> Machine:
    """VIEW answers the machine's questions for as long as that runs."""
    qemu = _qemu_launch(request, options, [server.SETTING] if view else [])
    if view:
        qemu.argv += view.qemu_arguments
        qemu.descriptors.append(view.descriptor)
    if life_cycle.is_asked(request):
        qemu = life_cycle.wrap(qemu, request, options)
    if options.on == "nested-kvm":
        from . import nested
        is_together = any(command.has("--together") for command in request.commands)
        qemu = nested.wrap(qemu, request.folder, options, options.smp if is_together else 1)
        qemu.argv += BARE_BOARD
    if any(command.name == "shell" for command in request.commands):
        from . import terminal
        serial = terminal.attach(lambda keys: launch.serial_bytes(qemu, options, keys))
    else:
        serial = launch.serial_bytes(qemu, options)
    return _served(serial, view) if view else serial
