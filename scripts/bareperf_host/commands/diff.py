"""`bareperf diff`: two logs side by side."""

import enum
import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import BadRequest, Damaged, Status, note
from ..log import capture, profiles
from ..log.records import Boot, Record
from ..options.command import Command
from ..options.machine import MachineOptions

PMU_SHAPE = ("general", "general_width", "fixed", "fixed_width")
VERDICT_USES = ("counting", "sampling", "replay")
ABSENT = "-"


class Rule(enum.Enum):
    """How two values of a result are compared."""

    EXACT = enum.auto()
    RELATIVE = enum.auto()
    SHARE = enum.auto()
    SHOWN = enum.auto()


class Result(NamedTuple):
    name: str
    value: str | float
    rule: Rule
    detail: str = ""


# A name and its occurrence: ('stat', 2) is the second `stat` of a log. Results are keyed likewise.
Key = tuple[str, int]
Results = dict[Key, dict[Key, Result]]


def _number(record: Record, name: str) -> float:
    value = record.get(name)
    try:
        number = float(value) if isinstance(value, str) else value
    except ValueError:
        raise record.lacks(name) from None
    if not isinstance(number, (int, float)) or not abs(number) < 1e30:
        raise record.lacks(name)
    return number


def _named(record: Record, name: object) -> str:
    return f"{name}" if record.get("cpu") in (None, 0) else f"{name} (CPU {record['cpu']})"


def _measured(record: Record) -> Result:
    name = _named(record, record.get("event"))
    if "value" not in record:
        return Result(name, f"<{record.get('status')}>", Rule.EXACT)
    remarks = [remark for remark, applies in (("modelled", record.get("modelled")),
               ("substitute", record.get("status") == "substitute")) if applies]
    return Result(name, _number(record, "value"),
                  Rule.EXACT if record.get("exact") else Rule.RELATIVE, ", ".join(remarks))


def _profile_results(profile: profiles.Profile) -> Iterator[Result]:
    yield Result(f"{profile.event}: samples", profile.samples, Rule.RELATIVE)
    own: Counter[str] = Counter()
    for frames, weight in profile.weights().items():
        own[frames[-1].function] += weight
    total = own.total() or 1
    for function, weight in own.most_common():
        yield Result(f"{profile.event}: {function}", 100 * weight / total, Rule.SHARE)


def _all_results(boot: Boot) -> Iterator[tuple[object, Result]]:
    """Each with the index of its command."""
    for pmu in boot.records("pmu"):
        yield pmu.get("command"), Result(_named(pmu, "PMU"),
                                         "usable" if pmu.get("usable") else "unusable", Rule.EXACT)
        for name in filter(pmu.__contains__, PMU_SHAPE):
            yield pmu.get("command"), Result(_named(pmu, name), str(pmu[name]), Rule.SHOWN)
    for event in boot.records("event"):
        yield event.get("command"), Result(_named(event, event.get("event")),
                                           str(event.get("encoding")), Rule.SHOWN)
    for record in (*boot.records("count"), *boot.records("bench")):
        yield record.get("command"), _measured(record)
    for check in boot.records("check"):
        failed = check.get("result") in ("fail", "error")
        detail = f"expected {check.get('expected')}, observed {check.get('observed')}"
        yield check.get("command"), Result(_named(check, check.get("name")),
                                           str(check.get("result")), Rule.EXACT, detail * failed)
    for verdict in boot.records("verdict"):
        for use in VERDICT_USES:
            yield verdict.get("command"), Result(f"verdict on {use}", str(verdict.get(use)),
                                                 Rule.EXACT)
    for profile in profiles.read(boot):
        yield from ((profile.command, result) for result in _profile_results(profile))
    for done in boot.records("done"):
        yield done.get("command"), Result("exit status", str(done.get("status")), Rule.EXACT)


def _results(boot: Boot) -> Results:
    seen: Counter[object] = Counter()
    commands: dict[str, Key] = {}
    for done in boot.records("done"):
        name = str(done.get("name"))
        seen[name] += 1
        commands[str(done.get("command"))] = (name, seen[name])
    results: Results = {key: {} for key in commands.values()}
    for index, result in _all_results(boot):
        command = commands.get(str(index), ("machine", 1))
        seen[command, result.name] += 1
        results.setdefault(command, {})[result.name, seen[command, result.name]] = result
    return results


def _compare(first: Result | None, second: Result | None,
             tolerance: float | None) -> tuple[str, bool]:
    """The change from FIRST to SECOND, and whether it counts as a difference."""
    rules = {result.rule for result in (first, second) if result}
    missing: str | float = 0 if Rule.SHARE in rules else ABSENT
    before, after = (result.value if result else missing for result in (first, second))
    if before == after:
        return "", False
    if isinstance(before, str) or isinstance(after, str):
        return "", Rule.SHOWN not in rules
    if Rule.SHARE in rules:
        change, size = f"{after - before:+.2f} points", abs(after - before)
    elif before == 0:
        change, size = f"{after:+,}", math.inf
    else:
        size = abs(100 * (after - before) / before)
        change = f"{(after - before) / abs(before):+.2%}"
    if Rule.EXACT in rules:
        return f"{round(after - before, 2):+,}", True
    return change, tolerance is not None and size > tolerance


def _cell(result: Result | None) -> str:
    if result is None:
        return ABSENT
    if result.rule == Rule.SHARE or isinstance(result.value, float):
        return f"{result.value:,.2f}" + "%" * (result.rule == Rule.SHARE)
    return result.value if isinstance(result.value, str) else f"{result.value:,}"


def _remark(first: Result | None, second: Result | None) -> str:
    a, b = (result.detail if result else "" for result in (first, second))
    return a if a == b else "; ".join(f"{side}: {text}" for side, text in zip("AB", (a, b)) if text)


def _print_command(title: str, first: dict[Key, Result], second: dict[Key, Result],
                   tolerance: float | None) -> int:
    """Returns how many of the results differ."""
    keys = {**first, **second}
    width = max(len(name) for name in (title, " " * 24, *(name for name, _ in keys)))
    print(f"\n{title:{width + 2}} {'A':>16} {'B':>16} {'change':>14}")
    differences = 0
    for key in keys:
        a, b = first.get(key), second.get(key)
        change, differs = _compare(a, b, tolerance)
        differences += differs
        print(f"{'!' if differs else ' '} {key[0]:{width}} {_cell(a):>16} {_cell(b):>16} "
              f"{change:>14}  {_remark(a, b)}".rstrip())
    return differences


def _verified_boot(name: str) -> Boot:
    boots = capture.read_boots(name)
    if len(boots) > 1:
        note(f"'{name}' holds {len(boots)} boots: comparing the last")
    try:
        boots[-1].verify()
    except Damaged as damage:
        raise Damaged(f"{name}: {damage}") from None
    return boots[-1]


def main(command: Command, _options: MachineOptions, tolerance: float | None = None) -> int:
    if len(command.operands) != 2:
        raise BadRequest(f"diff takes two logs: {command.usage.line}")
    boots = [_verified_boot(name) for name in command.operands]
    first, second = map(_results, boots)
    for side, name, boot in zip("AB", command.operands, boots):
        print(f"{side}: {name} (origin: {boot.origin})")
    differences = 0
    for name, occurrence in {**first, **second}:
        differences += _print_command(name if occurrence == 1 else f"{name} ({occurrence})",
                                      first.get((name, occurrence), {}),
                                      second.get((name, occurrence), {}), tolerance)
    print(f"\nDifferences, marked with !: {differences}." if differences else
          "\nEvery verdict and exact count agrees"
          + ("." if tolerance is None else f", and the rest are within {tolerance:g}%."))
    return Status.FAILED if differences else Status.OK
