"""`bareperf diff`: two logs side by side, or the second held to limits above the first."""

import functools
from collections.abc import Sequence
from pathlib import Path

from .. import file_kinds, outfile
from ..errors import BadRequest, Damaged, Failure, Status, attempt, note, worst
from ..export import junit
from ..judge import gate, judgement, side_by_side
from ..judge.judgement import Judgement, Side
from ..log import capture
from ..options.command import Command
from ..options.host_commands import Limit
from ..options.machine import MachineOptions


def _side(name: str) -> Side:
    boots = capture.read_boots(name)
    if len(boots) > 1:
        note(f"'{name}' holds {len(boots)} boots: comparing the last")
    try:
        boots[-1].verify()
    except Damaged as damage:
        raise Damaged(f"{name}: {damage}") from None
    return Side(name, boots[-1])


def _judge(logs: Sequence[str], tolerance: float | None, limits: Sequence[Limit],
           form: str) -> tuple[Judgement, list[str]]:
    """Also returns the lines to print."""
    sides = list(map(_side, logs))
    first, second = (side.boot for side in sides)
    warnings = judgement.machine_warnings(first, second)
    if limits:
        found = gate.judge(first, second, limits)
        return found, list(judgement.FORMATS[form](found, sides, warnings))
    comparison = side_by_side.Comparison(first, second, tolerance)
    for message in (warnings if form == "text" else []) + comparison.advice:
        note(message)
    found = comparison.judgement()
    if form == "text":
        return found, [*judgement.side_lines(sides), *comparison.text()]
    return found, list(judgement.FORMATS[form](found, sides, warnings))


def _write_junit(path: Path, found: Judgement | Failure) -> None:
    with outfile.whole(path) as file:
        junit.write_judgement(file, found)


def main(command: Command, _options: MachineOptions, tolerance: float | None = None,
         limits: Sequence[Limit] = (), form: str = "text", junit_name: str | None = None) -> int:
    if len(command.operands) != 2:
        raise BadRequest(f"diff takes two logs: {command.usage.line}")
    if limits and tolerance is not None:
        raise BadRequest("choose --tolerance or --fail-above, not both")
    if junit_name == "":
        raise BadRequest("the value of --junit is empty")
    path = outfile.STANDARD_OUTPUT if junit_name == "-" else Path(junit_name or "")
    if junit_name:
        outfile.check(path, file_kinds.JUNIT, map(Path, command.operands))
    try:
        found, lines = _judge(command.operands, tolerance, limits, form)
    except Failure as failure:
        # An earlier file would pass for this run's.
        if junit_name:
            attempt(functools.partial(_write_junit, path, failure))
        raise
    written = attempt(functools.partial(_write_junit, path, found)) if junit_name else Status.OK
    if not junit_name or not outfile.is_stdout(path):
        print(*lines, sep="\n")
    return worst(Status.OK if found.passed else Status.FAILED, written)
