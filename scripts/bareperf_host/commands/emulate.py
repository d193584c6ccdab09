"""`bareperf emulate`: someone else's kernel on the emulated PMU."""

import time

from ..errors import BadRequest
from ..machines import launch, qemu_machine
from ..options.command import Command
from ..options.machine import MachineOptions

SIGNAL_STATUS_BASE = 128


def main(command: Command, options: MachineOptions) -> int:
    if not command.operands:
        raise BadRequest("emulate needs QEMU's arguments, such as: "
                         "bareperf emulate -- -kernel mine.elf -serial stdio")
    if options.on not in ("auto", "emulator") or options.boot != "direct":
        raise BadRequest("emulate always runs the emulator, and QEMU's arguments say what it "
                         "boots: leave out --on and --boot")
    if options.log or options.files:
        raise BadRequest("emulate has no --log or --file: use QEMU's -serial file:FILE and -initrd")
    options.on = "emulator"
    arguments = list(command.operands)
    while "-cpu" in arguments[:-1]:
        at = arguments.index("-cpu")
        options.model = arguments[at + 1]
        del arguments[at:at + 2]
    # Where an option is repeated QEMU obeys the last, so the user's come after ours.
    argv = [*qemu_machine.processor(options), *qemu_machine.BARE_BOARD, *qemu_machine.size(options),
            *arguments]
    with launch.started(argv, options) as qemu:
        while qemu.running():
            time.sleep(launch.POLL_SECONDS)
    status = qemu.process.returncode
    return status if status >= 0 else SIGNAL_STATUS_BASE - status
