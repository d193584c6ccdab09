"""Chooses the machine and starts it."""

import re
from collections.abc import Sequence

from ..errors import Unavailable, note
from ..options.command import Command
from ..options.machine import MachineOptions
from ..prepare.request import Request
from ..view.server import Server
from . import kvm, qemu_machine, rehearsal
from .launch import Machine

TIME_EVENT = re.compile(r"[\s{]*(duration_time(:\w*)?|tsc|msr/tsc/)[\s}]*", re.IGNORECASE)


def _needs_counters(command: Command) -> bool:
    if command.name not in ("stat", "bench", "compare"):
        return command.name != "info"
    events = ",".join(command.values("--event") + command.values("-e")).split(",")
    return (command.has("-config") or command.has("-fixed_counters")
            or not all(TIME_EVENT.fullmatch(event) for event in events))


def _choose_automatically(options: MachineOptions, needs_counters: bool) -> str:
    if options.model or options.faults:
        note(f"running on the emulator, as {'--model' if options.model else '--fault'} asks")
        return "emulator"
    obstacles = [each.cause for each in kvm.diagnose() if each.rules_out_kvm(needs_counters)]
    if obstacles:
        note(f"running on the emulator, because {' and '.join(obstacles)}")
        return "emulator"
    note("running on KVM, because /dev/kvm and this CPU's counters are usable" if needs_counters
         else "running on KVM, because /dev/kvm is usable and times need no counters")
    return "kvm"


def _check_kvm(needs_counters: bool) -> None:
    findings = [each for each in kvm.diagnose()
                if needs_counters or each.effect == kvm.Effect.NO_GUEST]
    for finding in findings:
        note(str(finding))
    if any(finding.effect == kvm.Effect.NO_GUEST for finding in findings):
        raise Unavailable("KVM cannot run the image here; --on emulator runs anywhere")
    if any(finding.effect == kvm.Effect.NO_PMU for finding in findings):
        raise Unavailable("KVM has no counters to offer here; `stat -e duration_time` needs none, "
                          "and --on emulator runs anywhere")


def choose(options: MachineOptions, commands: Sequence[Command] = ()) -> None:
    """Settles --on auto, and refuses a KVM that cannot serve the COMMANDS."""
    only_times = (any(command.name != "info" for command in commands)
                  and not any(map(_needs_counters, commands)))
    if options.on == "auto":
        options.on = _choose_automatically(options, not only_times)
    if options.on == "kvm":
        _check_kvm(not only_times)


def start(request: Request, options: MachineOptions) -> Machine:
    """The machine of OPTIONS at work on REQUEST. It ends when the generator is closed."""
    if options.on == "labgrid":
        from . import labgrid
        return labgrid.start(request, options)
    if options.on == "serial":
        from . import serial_port
        return serial_port.start(request, options)
    if options.on != "nested-kvm":
        return qemu_machine.start(request, options, Server(request) if request.programs else None)
    if options.boot in ("efi", "grub-uefi"):
        raise Unavailable("UEFI firmware is too slow to start under KVM on the emulator: use "
                          "--boot grub-bios, or --on emulator")
    rehearsal.pack(request, options)
    return qemu_machine.start(request, options, None)
