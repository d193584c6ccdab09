"""`check --life-cycle` on a machine that is QEMU: life_cycle.sh does what the image asks for."""

from pathlib import Path

from ..errors import BadRequest
from ..options.machine import MIB, MachineOptions
from ..prepare.request import Request
from .launch import Launch

SCRIPT = Path(__file__).with_suffix(".sh")

# How the image's requests to an operator start. The script answers them, so they are not shown.
PROMPT = b"bareperf: life cycle: "

# All of it is sent twice.
MEMORY = 64 * MIB


def is_asked(request: Request) -> bool:
    return any(command.has("--life-cycle") for command in request.commands)


def wrap(qemu: Launch, request: Request, options: MachineOptions) -> Launch:
    if [each.name for each in request.commands if each.name != "info"] != ["check"] or options.pin:
        raise BadRequest("check --life-cycle resets the machine and moves it between processes, so "
                         "it goes with no --pin, and with no other command but info")
    folder = "/tmp"
    if options.on != "nested-kvm":
        folder = str(request.folder / "life-cycle")
        Path(folder).mkdir()
    rebooting = [word for word in qemu.argv if word != "-no-reboot"]
    return Launch(["sh", str(SCRIPT), folder, *rebooting], [SCRIPT, *qemu.files], has_children=True)
