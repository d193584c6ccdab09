"""`bareperf report`: verifies a saved log and shows it."""

from . import capture, show
from .command import Command
from .errors import BadRequest, Damaged, Status, note
from .log import Boot
from .options import MachineOptions, whole_number


def _show(boot: Boot) -> int:
    try:
        status = boot.verify()
    except Damaged as damage:
        if boot.end is None:
            note("no checksum vouches for these results")
            show.from_records(boot)
        note(str(damage))
        return Status.DAMAGED
    if boot.text_is_intact:
        show.as_it_ran(boot)
    else:
        note("the log's text was changed, so these results come from its records, which are intact")
        show.from_records(boot)
    return status


def main(command: Command, _options: MachineOptions) -> int:
    if len(command.operands) != 1:
        raise BadRequest(f"report takes one log: {command.usage.synopsis}")
    boots = capture.read_boots(command.operands[0])
    selected = command.take("--select")
    if selected is not None:
        boots = [boots[whole_number("--select", selected, 1, len(boots)) - 1]]
    statuses = []
    for number, boot in enumerate(boots, start=1):
        if len(boots) > 1:
            note(f"boot {number} of {len(boots)} (--select {number} shows it alone)")
        statuses.append(_show(boot))
    if Status.DAMAGED in statuses:
        return Status.DAMAGED
    return next((status for status in statuses if status != Status.OK), int(Status.OK))
