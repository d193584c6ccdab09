"""A log's results, by what they are of."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from ..errors import Status, worst
from . import profiles
from .profiles import Profile
from .records import Boot, Record

MEASURING = ("stat", "record", "bench", "compare")
RESULTS = ("pmu", "event", "count", "total", "region", "region_total", "bench", "profile",
           "unsampled", "metric", "metric_total", "expect", "check", "verdict", "cause")

# Of what belongs to no command: a bad setting or a crash.
NO_COMMAND = "machine"

Identity = tuple[str | None, frozenset[tuple[str, str]]]


class Figure(NamedTuple):
    """An event's count on all CPUs. NOTE says why it has no VALUE, or is a substitute."""

    event: str
    region: str
    value: Fraction | None
    status: str
    is_exact: bool = False
    is_modelled: bool = False
    note: str = ""
    # The least and the greatest of its runs.
    extremes: tuple[Fraction, Fraction] | None = None
    rings: str = ""
    unit: str = ""
    is_metric: bool = False
    is_bottleneck: bool = False

    @property
    def name(self) -> str:
        return f"{self.event}@{self.region}" if self.region else self.event


@dataclass
class Benchmark:
    """One workload of a command, at one point of a sweep; or a command that measures nothing.

    It is the NTH of a command of that KIND. Release 0.1.0 gave no NAME. PLACE is its position
    among the workloads of `compare`.
    """

    command: object = None
    kind: str = NO_COMMAND
    nth: int = 1
    name: str | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    place: int = 0
    status: object = Status.OK
    records: list[Record] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    profiles: list[Profile] = field(default_factory=list)

    @staticmethod
    def of_record(record: Record) -> "Benchmark":
        """With only the name and the parameters that RECORD has."""
        given = record.field("parameters", dict) if "parameters" in record else {}
        return Benchmark(name=str(record["benchmark"]) if "benchmark" in record else None,
                         parameters={name: str(value) for name, value in given.items()})

    @property
    def identity(self) -> Identity:
        return self.name, frozenset(self.parameters.items())

    @property
    def position(self) -> str:
        return self.kind if self.nth == 1 else f"{self.kind} ({self.nth})"

    @property
    def label(self) -> str:
        values = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        name = self.name or self.position
        return f"{name} [{values}]" if values else name

    @property
    def has_failed(self) -> bool:
        return self.status != Status.OK

    @property
    def failure(self) -> str:
        """Its status, and the first cause."""
        unmet = [f"expected {each.get('expected')}, observed {each.get('observed', 'no count')}"
                 for each in self.of("expect") if each.get("result") != "pass"]
        unmet += [f"the check {each.get('name')} did not pass" for each in self.of("check")
                  if each.get("result") in ("fail", "error")]
        return ": ".join([f"status {self.status}", *(self.errors + unmet)[:1]])

    def of(self, *types: str) -> list[Record]:
        return [record for record in self.records if record.type in types]

    def counts(self) -> list[Figure]:
        """With the metrics: of the whole run, and then of its regions. A total stands for its CPUs.
        """
        whole = self.of("total") or self.of("count", "bench", "unsampled")
        metrics = self.of("metric_total") or self.of("metric")
        figures = list(map(_figure, whole + (self.of("region_total") or self.of("region"))
                           + metrics))
        regions = list(dict.fromkeys(["", *(each.region for each in figures)]))
        return sorted(figures, key=lambda each: regions.index(each.region)) if metrics else figures

    def profile_totals(self) -> list[Figure]:
        return [Figure(each.event, "", Fraction(each.events), "counted", is_modelled=each.modelled)
                for each in self.profiles]


def name_and_region(record: Record) -> tuple[str, str]:
    """The event or the metric that RECORD has a figure for, and its region if it has one."""
    what, where = ("name", "region") if record.type.startswith("metric") else ("event", "name")
    return str(record.get(what)), str(record.get(where, ""))


def _figure(record: Record) -> Figure:
    def exactly(name: str) -> Fraction:
        return Fraction(str(record.number(name)))

    value = exactly("median" if "median" in record else "value") if "value" in record else None
    extremes = (exactly("min"), exactly("max")) if "runs" in record else None
    return Figure(*name_and_region(record), value, str(record.get("status")),
                  bool(record.get("exact")) and (not extremes or extremes[0] == extremes[1]),
                  bool(record.get("modelled")), str(record.get("reason", record.get("note", ""))),
                  extremes, str(record.get("rings", "")), str(record.get("unit", "")),
                  record.type.startswith("metric"), bool(record.get("bottleneck")))


def _benchmark(records: list[Record], ending: Record) -> Benchmark:
    named = [ending] if ending.type == "outcome" else (
        each for each in records if "benchmark" in each and "parameters" not in each)
    benchmark = Benchmark.of_record(next(iter(named), ending))
    benchmark.command, benchmark.status = ending.get("command"), ending.get("status")
    benchmark.records = [each for each in records if each.type != "error"]
    return benchmark


def _of_command(records: list[Record], done: Record) -> Iterator[Benchmark]:
    """An `outcome` record ends each of several. Errors come at once, and so out of that order."""
    errors = defaultdict(list)
    for error in (each for each in records if each.type == "error"):
        errors[Benchmark.of_record(error).identity].append(str(error.get("message")))
    ends = [index for index, each in enumerate(records) if each.type == "outcome"]
    places: Counter[object] = Counter()
    for start, end in zip([0, *ends], ends):
        benchmark = _benchmark(records[start:end], records[end])
        benchmark.errors = errors[benchmark.identity]
        benchmark.place = places[benchmark.identity[1]] if done.get("name") == "compare" else 0
        places[benchmark.identity[1]] += 1
        yield benchmark
    if not ends or done.get("status") != worst(*(records[end].get("status") for end in ends)):
        rest = _benchmark(records[ends[-1] + 1:] if ends else records, done)
        rest.errors = [message for messages in errors.values() for message in messages]
        yield rest


def read(boot: Boot) -> list[Benchmark]:
    """BOOT has been verified."""
    records, sampled = defaultdict(list), defaultdict(list)
    for record in boot.records_in_order(*RESULTS, "error", "outcome"):
        records[str(record.get("command"))].append(record)
    for profile in profiles.read(boot):
        sampled[str(profile.command)].append(profile)
    found: list[Benchmark] = []
    seen: Counter[str] = Counter()
    for done in boot.records("done"):
        index, kind = str(done.get("command")), str(done.get("name"))
        for benchmark in _of_command(records.pop(index, []), done):
            seen[kind] += 1
            benchmark.kind, benchmark.nth, benchmark.profiles = kind, seen[kind], sampled[index]
            found.append(benchmark)
    status = boot.verify()
    if records or status not in (Status.OK, worst(*(each.status for each in found))):
        found.append(Benchmark(
            status=status, records=[each for left in records.values() for each in left],
            errors=[str(each.get("message")) for each in boot.records("error")][-1:]))
    return found


def have_names(benchmarks: list[Benchmark]) -> bool:
    """False for those of release 0.1.0."""
    return all(each.name is not None for each in benchmarks
               if each.kind in MEASURING and each.of("count", "profile", "bench"))
