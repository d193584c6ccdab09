"""The results of a log, by command and name, each with the rule by which it is compared."""

import enum
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import Status, worst
from . import profiles
from .records import Boot, Record

PMU_SHAPE = ("general", "general_width", "fixed", "fixed_width")
VERDICT_USES = ("counting", "sampling", "replay")
RETIRE_EVENT = re.compile(r"(?i)(instructions|branches|branch-instructions)(:\w*)?(#\d+)?")

# A command that ends in any other way has not given all of its results.
COMPLETE = (Status.OK, Status.FAILED)
MEASURING = ("stat", "record", "bench")


class Rule(enum.Enum):
    EXACT = enum.auto()
    NEARLY_EXACT = enum.auto()
    RELATIVE = enum.auto()
    SHARE = enum.auto()
    SHOWN = enum.auto()


class Result(NamedTuple):
    name: str
    value: str | float
    rule: Rule
    detail: str = ""
    # Whether it was measured or tested, as opposed to describing the run.
    is_evidence: bool = False
    # Whether it stands where a measurement should have been.
    is_missing: bool = False
    # The least and the greatest of a count's runs.
    extremes: tuple[float, float] | None = None


# A name and its occurrence: ('stat', 2) is the second `stat` of a log. Results are keyed likewise.
Key = tuple[str, int]


@dataclass
class CommandResults:
    """WORKLOAD is unknown in a log of release 0.1.0."""

    workload: str | None = None
    results: dict[Key, Result] = field(default_factory=dict)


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
    place = f"@{record.get('name')}" if record.type == "region" else ""
    name, status = _named(record, f"{record.get('event')}{place}"), record.get("status")
    if "value" not in record:
        return Result(name, f"<{status}>", Rule.EXACT, is_missing=status != "not-supported")
    value = _number(record, "value")
    least, most = (_number(record, end) if end in record else value for end in ("min", "max"))
    # Release 0.1.0 called a count exact even if it varied.
    if record.get("exact") and least == most:
        rule = Rule.EXACT
    elif (record.get("exact") or "doubt" in record
          or RETIRE_EVENT.fullmatch(str(record.get("event")))):
        rule = Rule.NEARLY_EXACT
    else:
        rule = Rule.RELATIVE
    remarks = {"modelled": record.get("modelled"), "substitute": status == "substitute",
               "not exact": rule == Rule.NEARLY_EXACT and least == most,
               f"from {least:,} to {most:,}": rule == Rule.NEARLY_EXACT and least != most}
    return Result(name, value, rule, ", ".join(filter(remarks.get, remarks)), is_evidence=True,
                  extremes=(least, most) if record.type != "bench" else None)


def _calls(boot: Boot) -> Iterator[tuple[object, Result]]:
    """Each event's record repeats them. CPUs that ran at once share them out as it comes."""
    firsts = {(str(each.get("command")), _named(each, f"calls@{each.get('name')}")): each
              for each in boot.records("region")}
    for (_, name), record in firsts.items():
        rule = Rule.SHOWN if record.get("together") else Rule.EXACT
        yield record.get("command"), Result(name, _number(record, "calls"), rule)


def _check(record: Record) -> Result:
    result = str(record.get("result"))
    detail = f"expected {record.get('expected')}, observed {record.get('observed')}"
    return Result(_named(record, record.get("name")), result, Rule.EXACT,
                  detail * (result in ("fail", "error")), is_evidence=result in ("pass", "fail"),
                  is_missing=result == "error")


def _profile_results(profile: profiles.Profile) -> Iterator[Result]:
    """The number of samples follows from the period, which is often chosen to hold it still."""
    # Release 0.1.0, whose profiles name no workload, had its handler's events in the figure.
    is_the_codes_own = profile.benchmark and RETIRE_EVENT.fullmatch(profile.event)
    yield Result(f"{profile.event}: events", profile.events,
                 Rule.NEARLY_EXACT if is_the_codes_own else Rule.RELATIVE, is_evidence=True)
    yield Result(f"{profile.event}: samples", profile.samples, Rule.SHOWN,
                 f"{profile.lost:,} lost" if profile.lost else "")
    own: Counter[str] = Counter()
    for frames, weight in profile.weights().items():
        own[frames[-1].function] += weight
    total = own.total() or 1
    for function, weight in own.most_common():
        yield Result(f"{profile.event}: {function}", 100 * weight / total, Rule.SHARE,
                     is_evidence=True)


def _exit_status(status: object) -> Result:
    return Result("exit status", str(status), Rule.EXACT, is_missing=status not in COMPLETE)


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
    for record in boot.records_in_order("count", "region", "bench", "unsampled"):
        yield record.get("command"), _measured(record)
    yield from _calls(boot)
    for expect in boot.records("expect"):
        yield expect.get("command"), Result(_named(expect, f"expect {expect.get('expected')}"),
                                            str(expect.get("result")), Rule.EXACT)
    for check in boot.records("check"):
        yield check.get("command"), _check(check)
    for verdict in boot.records("verdict"):
        for use in VERDICT_USES:
            yield verdict.get("command"), Result(f"verdict on {use}", str(verdict.get(use)),
                                                 Rule.EXACT)
    for profile in profiles.read(boot):
        yield from ((profile.command, result) for result in _profile_results(profile))
    for done in boot.records("done"):
        yield done.get("command"), _exit_status(done.get("status"))
    # A bad setting or a crash belongs to no command.
    status = boot.verify()
    if status not in (Status.OK, worst(*(done.get("status") for done in boot.records("done")))):
        yield None, _exit_status(status)


def _workload(record: Record) -> str | None:
    if "code_crc32" in record:
        return f"snippet with CRC-32 {record['code_crc32']}"
    return str(record["benchmark"]) if "benchmark" in record else None


def read(boot: Boot) -> dict[Key, CommandResults]:
    """BOOT has been verified."""
    seen: Counter[object] = Counter()
    keys: dict[str, Key] = {}
    for done in boot.records("done"):
        name = str(done.get("name"))
        seen[name] += 1
        keys[str(done.get("command"))] = (name, seen[name])
    commands = {key: CommandResults() for key in keys.values()}
    for index, result in _all_results(boot):
        key = keys.get(str(index), ("machine", 1))
        seen[key, result.name] += 1
        results = commands.setdefault(key, CommandResults()).results
        results[result.name, seen[key, result.name]] = result
    for record in boot.records_in_order("count", "profile", "bench"):
        if (workload := _workload(record)) and str(record.get("command")) in keys:
            commands[keys[str(record["command"])]].workload = workload
    for (name, _), command in commands.items():
        if name in MEASURING and not any(each.is_evidence or each.is_missing
                                         for each in command.results.values()):
            command.results["measurement", 1] = Result("measurement", "<none>", Rule.EXACT,
                                                       is_missing=True)
    return commands
