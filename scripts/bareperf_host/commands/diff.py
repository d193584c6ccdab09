"""`bareperf diff`: two logs side by side."""

import enum
import math
from collections import Counter
from collections.abc import Iterator

from ..errors import BadRequest, Damaged, Status, note
from ..log import capture, comparable
from ..log.comparable import CommandResults, Key, Result, Rule
from ..log.records import Boot
from ..options.command import Command
from ..options.machine import MachineOptions

ABSENT = "-"

# Without --tolerance. A guest's count gains one or two for each interrupt of its host, so a
# small count may also move by a few events.
NEARLY_EXACT_PERCENT = 0.1
FEW_EVENTS, FEW_EVENTS_PERCENT = 10, 1.0


class Finding(enum.Enum):
    """What a row shows."""

    AGREES = enum.auto()
    NEARLY_AGREES = enum.auto()
    DIFFERS = enum.auto()
    MISSING = enum.auto()
    UNJUDGED = enum.auto()
    DESCRIBES = enum.auto()


MARKS = {Finding.DIFFERS: "!", Finding.MISSING: "?", Finding.NEARLY_AGREES: "~"}


def _rule(first: Result, second: Result) -> Rule:
    """A count is held to be exact only if it is on both sides."""
    if first.rule == second.rule:
        return first.rule
    return Rule.NEARLY_EXACT if Rule.EXACT in (first.rule, second.rule) else Rule.RELATIVE


def _percent(before: float, after: float) -> float:
    if before == after:
        return 0
    return abs(100 * (after - before) / before) if before else math.inf


def _is_near(before: float, after: float, tolerance: float | None) -> bool:
    if tolerance is not None:
        return _percent(before, after) <= tolerance
    is_few = abs(after - before) <= FEW_EVENTS
    return _percent(before, after) <= (FEW_EVENTS_PERCENT if is_few else NEARLY_EXACT_PERCENT)


def _judge_inexact(first: Result, second: Result, tolerance: float | None) -> Finding:
    pairs = [(float(first.value), float(second.value))]
    if first.extremes and second.extremes:
        pairs += zip(first.extremes, second.extremes)
    if not all(_is_near(*pair, tolerance) for pair in pairs):
        return Finding.DIFFERS
    is_same = all(before == after for before, after in pairs)
    return Finding.AGREES if is_same or tolerance is not None else Finding.NEARLY_AGREES


def _judge_numbers(first: Result, second: Result, tolerance: float | None) -> Finding:
    rule, before, after = _rule(first, second), float(first.value), float(second.value)
    if rule == Rule.EXACT:
        agrees = first.value == second.value
    elif rule == Rule.NEARLY_EXACT:
        return _judge_inexact(first, second, tolerance)
    elif tolerance is None:
        return Finding.UNJUDGED
    else:
        size = abs(after - before) if rule == Rule.SHARE else _percent(before, after)
        agrees = size <= tolerance
    return Finding.AGREES if agrees else Finding.DIFFERS


def _both(first: Result | None, second: Result | None) -> tuple[Result, Result]:
    """A function that one profile lacks has no share in it."""
    present = first or second
    assert present
    absent = present._replace(value=0 if present.rule == Rule.SHARE else ABSENT)
    return first or absent, second or absent


def _judge(first: Result, second: Result, tolerance: float | None) -> Finding:
    if first.rule == Rule.SHOWN:
        return Finding.DESCRIBES
    if not isinstance(first.value, str) and not isinstance(second.value, str):
        return _judge_numbers(first, second, tolerance)
    if first.value != second.value:
        return Finding.DIFFERS
    if first.is_missing:
        return Finding.MISSING
    return Finding.AGREES if first.is_evidence else Finding.DESCRIBES


def _change(first: Result, second: Result) -> str:
    before, after, rule = first.value, second.value, _rule(first, second)
    if isinstance(before, str) or isinstance(after, str) or before == after:
        return ""
    if rule == Rule.SHARE:
        return f"{after - before:+.2f} points"
    if rule in (Rule.EXACT, Rule.NEARLY_EXACT) or before == 0:
        return f"{round(after - before, 6):+,}"
    return f"{(after - before) / abs(before):+.2%}"


def _cell(result: Result | None) -> str:
    if result is None:
        return ABSENT
    if result.rule == Rule.SHARE or isinstance(result.value, float):
        return f"{result.value:,.2f}" + "%" * (result.rule == Rule.SHARE)
    return result.value if isinstance(result.value, str) else f"{result.value:,}"


def _remark(first: Result | None, second: Result | None) -> str:
    a, b = (result.detail if result else "" for result in (first, second))
    return a if a == b else "; ".join(f"{side}: {text}" for side, text in zip("AB", (a, b)) if text)


def _workload_rows(first: str | None, second: str | None) -> Iterator[tuple[Finding, str]]:
    """One workload with other arguments is what a tolerance is often tried on."""
    if first and second and first != second:
        same_one = first.split(" ")[0] == second.split(" ")[0]
        yield (Finding.DESCRIBES if same_one else Finding.DIFFERS,
               f"the workloads differ: A ran {first!r}, and B {second!r}")


def _table(key: Key, first: CommandResults, second: CommandResults,
           tolerance: float | None) -> Iterator[tuple[Finding | None, str]]:
    """Its heading, and then each row with what it shows."""
    title = key[0] if key[1] == 1 else f"{key[0]} ({key[1]})"
    keys = {**first.results, **second.results}
    width = max(len(name) for name in (title, " " * 24, *(name for name, _ in keys)))
    yield None, f"\n{title:{width + 2}} {'A':>16} {'B':>16} {'change':>14}"
    yield from _workload_rows(first.workload, second.workload)
    for name, occurrence in keys:
        a, b = first.results.get((name, occurrence)), second.results.get((name, occurrence))
        yield (_judge(*_both(a, b), tolerance),
               f"{name:{width}} {_cell(a):>16} {_cell(b):>16} {_change(*_both(a, b)):>14}  "
               f"{_remark(a, b)}".rstrip())


def _tables(first: dict[Key, CommandResults], second: dict[Key, CommandResults],
            tolerance: float | None) -> list[tuple[Finding | None, str]]:
    return [row for key in {**first, **second} for row in _table(
        key, first.get(key, CommandResults()), second.get(key, CommandResults()), tolerance)]


def _has_exact_result(commands: dict[Key, CommandResults]) -> bool:
    return any(result.rule == Rule.EXACT and result.is_evidence
               for command in commands.values() for result in command.results.values())


def _conclusion(found: Counter[Finding | None], tolerance: float | None,
                has_exact: bool) -> tuple[bool, list[str]]:
    """Whether the logs agree, and the sentences that say so."""
    objections, agreements = [], found[Finding.AGREES] + found[Finding.NEARLY_AGREES]
    if found[Finding.DIFFERS]:
        objections.append(f"Differences, marked with !: {found[Finding.DIFFERS]}.")
    if found[Finding.MISSING]:
        objections.append(f"Missing from both logs, marked with ?: {found[Finding.MISSING]}.")
    if not objections and not agreements and not found[Finding.UNJUDGED]:
        objections.append("Nothing was compared: the logs have no measurement and no verdict.")
    if objections:
        sentences = objections
    elif not agreements:
        sentences = ["Both logs have the same kinds of result, but no value was judged."]
    elif not has_exact and tolerance is None:
        sentences = ["The counts of instructions and branches agree, but none is exact."]
    else:
        sentences = ["Every verdict and exact count agrees" + (
            "." if tolerance is None else f", and the rest are within {tolerance:g}%.")]
    if found[Finding.NEARLY_AGREES]:
        sentences = [*sentences, "Counts that are not exact and differ a little, marked with ~: "
                     f"{found[Finding.NEARLY_AGREES]}."]
    if found[Finding.UNJUDGED]:
        sentences = [*sentences, f"Values that only --tolerance judges: {found[Finding.UNJUDGED]}."]
    return not objections, sentences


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
    first, second = map(comparable.read, boots)
    rows = _tables(first, second, tolerance)
    for side, name, boot in zip("AB", command.operands, boots):
        print(f"{side}: {name} (origin: {boot.origin})")
    for finding, text in rows:
        print(f"{MARKS.get(finding, ' ')} {text}" if finding else text)
    found = Counter(finding for finding, _ in rows)
    has_exact = _has_exact_result(first)
    agree, sentences = _conclusion(found, tolerance, has_exact)
    print("", *sentences, sep="\n")
    if agree and found[Finding.UNJUDGED] and not has_exact:
        note("the logs have no exact count and no verdict: as a gate, this needs --tolerance")
    return Status.OK if agree else Status.FAILED
