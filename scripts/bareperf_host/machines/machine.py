"""Chooses the machine and starts it."""

from ..errors import Unavailable, note
from ..options.machine import MachineOptions
from ..prepare.request import Request
from ..view.server import Server
from . import kvm, qemu_machine, rehearsal
from .launch import Machine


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


def start(request: Request, options: MachineOptions) -> Machine:
    """The machine of OPTIONS at work on REQUEST. It ends when the generator is closed."""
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
