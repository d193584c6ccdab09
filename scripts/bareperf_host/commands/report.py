"""`bareperf report`: verifies saved logs and shows them."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import BadRequest, Damaged, Status, note, worst
from ..export import kept, outputs
from ..judge import machines
from ..judge.judgement import Side
from ..log import capture
from ..log.records import Boot
from ..log.show import Printer
from ..options.command import Command
from ..options.machine import MachineOptions, whole_number


def show(boot: Boot, printer: Printer, candidates: Sequence[Path] = ()) -> tuple[int, str | None]:
    """Returns the boot's status, and the damage if there is any."""
    try:
        status = boot.verify()
    except Damaged as damage:
        if boot.end is None:
            note("unverified: no checksum vouches for these results")
            printer.from_records(boot)
        note(str(damage))
        return Status.DAMAGED, str(damage)
    if boot.text_is_intact:
        for line in boot.lines:
            printer.line(line)
        printer.flush()
    else:
        note("the log's text was changed, so these results come from its records, which are intact")
        printer.from_records(boot)
    outputs.show_source_lines(boot, printer, candidates)
    return status, None


def _read(logs: Sequence[str], selected: str | None) -> list[tuple[str, Boot]]:
    """Every boot, with a label of its own."""
    labelled: dict[str, Boot] = {}
    for log in logs:
        boots = capture.read_boots(log)
        if selected is not None:
            boots = [boots[whole_number("--select", selected, 1, len(boots)) - 1]]
        for number, boot in enumerate(boots, start=1):
            label = f"{log}, boot {number}" if len(boots) > 1 else log
            labelled[f"{label} ({len(labelled) + 1})" if label in labelled else label] = boot
    return list(labelled.items())


def main(command: Command, options: MachineOptions, selected: str | None = None,
         keep: str | None = None) -> int:
    if not command.operands:
        raise BadRequest(f"report takes one log or more: {command.usage.line}")
    taken = [*map(Path, command.operands), *options.files]
    wanted = outputs.take([command], taken)
    folder = None if keep is None else kept.checked_folder(keep)
    labels, boots = zip(*_read(command.operands, selected))
    printer = Printer(bool(wanted or folder), any(any(boot.records("layout")) for boot in boots))
    shown = []
    for number, boot in enumerate(boots, start=1):
        if len(command.operands) > 1:
            note(f"{labels[number - 1]}:")
        elif len(boots) > 1:
            note(f"boot {number} of {len(boots)} (--select {number} shows it alone)")
        with outputs.stdout_reserved(wanted):
            shown.append(show(boot, printer, options.files))
    statuses, damages = zip(*shown)
    if len(command.operands) > 1:
        with outputs.stdout_reserved(wanted):
            printer.table(machines.as_text([Side(label, boot) for label, boot, damage
                                            in zip(labels, boots, damages) if not damage]))
    written = outputs.write(wanted, list(zip(boots, damages)), options.files, labels)
    if folder and not damages[-1]:
        written = worst(written, kept.write(boots[-1], folder, None, taken))
    printer.finish()
    first_failure = next((status for status in statuses if status != Status.OK), Status.OK)
    return Status.DAMAGED if Status.DAMAGED in statuses else worst(first_failure, written)
