"""The benchmarks of two logs in pairs, with the rule by which each result is compared."""

import enum
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import Status
from ..log import benchmarks
from ..log.benchmarks import MEASURING, Benchmark
from ..log.profiles import Profile
from ..log.records import Boot, Record

PMU_SHAPE = ("general", "general_width", "fixed", "fixed_width")
VERDICT_USES = ("counting", "sampling", "replay")
RETIRE_EVENT = re.compile(r"(?i)(instructions|branches|branch-instructions)(:\w*)?(#\d+)?")

# A command that ends in any other way has not given all of its results.
COMPLETE = (Status.OK, Status.FAILED)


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


# A result's name, and which of several with that name it is.
Key = tuple[str, int]


@dataclass
class Results:
    """Of one benchmark. WORKLOAD is unknown in a log of release 0.1.0."""

    workload: str | None = None
    results: dict[Key, Result] = field(default_factory=dict)


class Pair(NamedTuple):
    """BENCHMARK is the first's, if that has one."""

    benchmark: Benchmark
    first: Results
    second: Results

    @property
    def title(self) -> str:
        benchmark = self.benchmark
        return f"{benchmark.kind} {benchmark.label}" if benchmark.name else benchmark.position


def _named(record: Record, name: object) -> str:
    return f"{name}" if record.get("cpu") in (None, 0) else f"{name} (CPU {record['cpu']})"


def _measured(record: Record) -> Result:
    label = "@".join(filter(None, benchmarks.name_and_region(record)))
    name, status = _named(record, label), record.get("status")
    if "value" not in record:
        return Result(name, f"<{status}>", Rule.EXACT, is_missing=status != "not-supported")
    value = record.number("value")
    least, most = (record.number(end) if end in record else value for end in ("min", "max"))
    # Release 0.1.0 called a count exact even if it varied.
    if record.get("exact") and least == most:
        rule = Rule.EXACT
    elif (record.get("exact") or "doubt" in record
          or RETIRE_EVENT.fullmatch(str(record.get("event")))):
        rule = Rule.NEARLY_EXACT
    else:
        rule = Rule.RELATIVE
    remarks = {"modelled": record.get("modelled"), "substitute": status == "substitute",
               "microjoules": record.get("unit") == "uJ",
               "not exact": rule == Rule.NEARLY_EXACT and least == most,
               f"from {least:,} to {most:,}": rule == Rule.NEARLY_EXACT and least != most}
    return Result(name, value, rule, ", ".join(filter(remarks.get, remarks)), is_evidence=True,
                  extremes=(least, most) if record.type != "bench" else None)


def _calls(benchmark: Benchmark) -> Iterator[Result]:
    """Each event's record repeats them. CPUs that ran at once share them out as it comes."""
    records = {_named(each, f"calls@{each.get('name')}"): each for each in benchmark.of("region")}
    for name, record in records.items():
        yield Result(name, record.number("calls"),
                     Rule.SHOWN if record.get("together") else Rule.EXACT)


def _check(record: Record) -> Result:
    result = str(record.get("result"))
    detail = f"expected {record.get('expected')}, observed {record.get('observed')}"
    return Result(_named(record, record.get("name")), result, Rule.EXACT,
                  detail if result in ("fail", "error") else "",
                  is_evidence=result in ("pass", "fail"), is_missing=result == "error")


def _profile_results(profile: Profile) -> Iterator[Result]:
    """The number of samples follows from the period, which is often chosen to hold it still."""
    # Release 0.1.0, whose profiles name no workload, had its handler's events in the figure.
    is_the_codes_own = profile.benchmark and RETIRE_EVENT.fullmatch(profile.event)
    yield Result(f"{profile.event}: events", profile.events,
                 Rule.NEARLY_EXACT if is_the_codes_own else Rule.RELATIVE,
                 "modelled" if profile.modelled else "", is_evidence=True)
    yield Result(f"{profile.event}: samples", profile.samples, Rule.SHOWN,
                 f"{profile.lost:,} lost" if profile.lost else "")
    own = profile.own_events()
    total = own.total() or 1
    for function, weight in own.most_common():
        yield Result(f"{profile.event}: {function}", 100 * weight / total, Rule.SHARE,
                     is_evidence=True)


def _pmu_results(pmus: Iterable[Record]) -> Iterator[Result]:
    for pmu in pmus:
        yield Result(_named(pmu, "PMU"), "usable" if pmu.get("usable") else "unusable", Rule.EXACT)
        for name in filter(pmu.__contains__, PMU_SHAPE):
            yield Result(_named(pmu, name), str(pmu[name]), Rule.SHOWN)


def _own_results(benchmark: Benchmark) -> Iterator[Result]:
    for event in benchmark.of("event"):
        yield Result(_named(event, event.get("event")), str(event.get("encoding")), Rule.SHOWN)
    # On several CPUs, `compare` has only totals.
    yield from map(_measured, benchmark.of("count", "region", "bench", "unsampled", "metric")
                   or benchmark.of("total", "region_total"))
    yield from _calls(benchmark)
    for expect in benchmark.of("expect"):
        yield Result(_named(expect, f"expect {expect.get('expected')}"), str(expect.get("result")),
                     Rule.EXACT)
    yield from map(_check, benchmark.of("check"))
    for verdict in benchmark.of("verdict"):
        for use in VERDICT_USES:
            yield Result(f"verdict on {use}", str(verdict.get(use)), Rule.EXACT)
    for profile in benchmark.profiles:
        yield from _profile_results(profile)
    yield Result("exit status", str(benchmark.status), Rule.EXACT,
                 is_missing=benchmark.status not in COMPLETE)


def _workload(benchmark: Benchmark) -> str | None:
    return next((f"snippet with CRC-32 {record['code_crc32']}" for record in benchmark.of("bench")
                 if "code_crc32" in record), benchmark.name)


def _results(benchmark: Benchmark | None, pmus: Iterable[Record]) -> Results:
    if benchmark is None:
        return Results()
    found = [*_pmu_results(pmus), *_own_results(benchmark)]
    if benchmark.kind in MEASURING and not any(each.is_evidence or each.is_missing
                                               for each in found):
        found.append(Result("measurement", "<none>", Rule.EXACT, is_missing=True))
    seen: Counter[str] = Counter()
    results = {}
    for result in found:
        seen[result.name] += 1
        results[result.name, seen[result.name]] = result
    return Results(_workload(benchmark), results)


def _partners(first: list[Benchmark], second: list[Benchmark]) -> dict[int, int]:
    """The index in SECOND for each in FIRST: by name, and then in order among those of one
    command and one point of a sweep."""
    partners: dict[int, int] = {}
    keys: list[Callable[[Benchmark], object]] = [
        lambda each: (each.kind, frozenset(each.parameters.items()))]
    if benchmarks.have_names(first) and benchmarks.have_names(second):
        keys.insert(0, lambda each: (each.kind, each.identity))
    for key in keys:
        free, taken = defaultdict[object, deque[int]](deque), set(partners.values())
        for index, each in enumerate(second):
            if index not in taken:
                free[key(each)].append(index)
        for index, each in enumerate(first):
            if index not in partners and free[key(each)]:
                partners[index] = free[key(each)].popleft()
    return partners


def _pmus(benchmark: Benchmark | None, side: list[Benchmark], is_first: bool) -> list[Record]:
    """Whichever measuring command comes first reports the PMU, so all go with the first pair."""
    if benchmark and benchmark.kind not in MEASURING:
        return benchmark.of("pmu")
    return [pmu for each in side if each.kind in MEASURING
            for pmu in each.of("pmu")] if is_first else []


def _ran_every_check(benchmark: Benchmark | None) -> bool:
    verdicts = benchmark.of("verdict") if benchmark else []
    return any(all(each.get(use) != "unknown" for use in VERDICT_USES) for each in verdicts)


def _excuse_added_checks(benchmark: Benchmark, own: Results, other: Results) -> None:
    """The other log is from a release that lacks some checks. Only their failures count."""
    known = {name.partition(" ")[0] for name, _ in other.results}
    for check in benchmark.of("check"):
        key = _named(check, check.get("name")), 1
        if check.get("name") not in known and check.get("result") in ("pass", "skip"):
            own.results[key] = Result(key[0], str(check["result"]), Rule.SHOWN)


def pairs(first_boot: Boot, second_boot: Boot) -> Iterator[Pair]:
    """The boots have been verified. A benchmark with no partner is paired with no results."""
    first, second = benchmarks.read(first_boot), benchmarks.read(second_boot)
    partners = _partners(first, second)
    taken = set(partners.values())
    matched: list[tuple[Benchmark, Benchmark | None, Benchmark | None]] = [
        (each, each, second[partners[index]] if index in partners else None)
        for index, each in enumerate(first)]
    matched += [(each, None, each) for index, each in enumerate(second) if index not in taken]
    leader = next((each for each, a, b in matched if a and b and each.kind in MEASURING), None)
    for each, a, b in matched:
        pair = Pair(each, _results(a, _pmus(a, first, each is leader)),
                    _results(b, _pmus(b, second, each is leader)))
        if first_boot.machine.get("build_id") != second_boot.machine.get("build_id"):
            if a and _ran_every_check(b):
                _excuse_added_checks(a, pair.first, pair.second)
            if b and _ran_every_check(a):
                _excuse_added_checks(b, pair.second, pair.first)
        yield pair
