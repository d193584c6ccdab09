"""A log's sweeps as charts: one for each event, with a curve for whatever else varies."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..log.benchmarks import Benchmark, Figure
from ..log.records import Boot

UNITS = "KMGT"

# The charts of these events come first, since they say most about speed.
LEADING_EVENTS = ("cycles", "cpu-cycles")


class Source(NamedTuple):
    """A log that has been verified."""

    label: str
    boot: Boot
    benchmarks: list[Benchmark]


class Point(NamedTuple):
    """X is the parameter's value. LEAST and MOST are those of the runs."""

    x: str
    y: float
    least: float
    most: float


@dataclass
class Chart:
    event: str
    parameter: str
    is_modelled: bool = False
    curves: dict[str, list[Point]] = field(default_factory=dict)

    @property
    def points(self) -> list[Point]:
        return [point for curve in self.curves.values() for point in curve]


@dataclass
class Sweep:
    """Of all the logs that have it."""

    title: str
    origins: list[str]
    charts: list[Chart]


def number_of(value: str) -> float | None:
    """It may end in K, M, G or T, which are powers of 1024 as in a range."""
    match = re.fullmatch(rf"(-?\d{{1,20}}(?:\.\d+)?)(?:([{UNITS}])(?:I?B)?)?", value.upper(), re.A)
    if not match:
        return None
    return float(match[1]) * (1 << 10 * (UNITS.index(match[2]) + 1 if match[2] else 0))


def is_geometric(numbers: Sequence[float]) -> bool:
    """Whether the steps between sorted NUMBERS are more even as ratios than as differences."""
    def unevenness(values: Sequence[float]) -> float:
        steps = [after - before for before, after in itertools.pairwise(values)]
        return max(steps) / min(steps) if min(steps) else math.inf

    if len(numbers) < 3 or numbers[0] <= 0:
        return False
    return unevenness(list(map(math.log, numbers))) < unevenness(numbers)


def _axis_parameter(benchmarks: Sequence[Benchmark]) -> str:
    """A numeric one if there is any, and the one with the most values."""
    def merit(name: str) -> tuple[bool, int]:
        values = {each.parameters.get(name, "") for each in benchmarks}
        return len(values) > 1 and None not in map(number_of, values), len(values)

    return max(reversed(benchmarks[0].parameters), key=merit)


def _point(x: str, figure: Figure) -> Point:
    least, most = figure.extremes or (figure.value, figure.value)
    return Point(x, float(figure.value or 0), float(least or 0), float(most or 0))


# The log's label and the workloads' names, which a curve needs only where there are several.
Member = tuple[str, list[str], Benchmark]


def _charts(members: Sequence[Member]) -> list[Chart]:
    parameter = _axis_parameter([benchmark for _, _, benchmark in members])
    has_several_logs = len({label for label, _, _ in members}) > 1
    charts: dict[str, Chart] = {}
    for label, names, benchmark in members:
        parts = [label] if has_several_logs else []
        if len(names) > 1:
            parts += names[benchmark.place:benchmark.place + 1]
        parts += [f"{name}={value}" for name, value in benchmark.parameters.items()
                  if name != parameter]
        curve = ", ".join(parts)
        for figure in (each for each in benchmark.counts() if each.value is not None):
            chart = charts.setdefault(figure.name, Chart(figure.name, parameter))
            chart.is_modelled |= figure.is_modelled
            chart.curves.setdefault(curve, []).append(
                _point(benchmark.parameters.get(parameter, ""), figure))
    return sorted(charts.values(), key=lambda chart: chart.event not in LEADING_EVENTS)


def sweeps(sources: Sequence[Source]) -> list[Sweep]:
    """Without the points that failed: a program that gave up early would look fast."""
    members: dict[tuple[object, ...], list[Member]] = defaultdict(list)
    origins: dict[tuple[object, ...], dict[str, None]] = defaultdict(dict)
    for label, boot, benchmarks in sources:
        names = {str(record.get("command")): list(map(str, record.field("names", list)))
                 for record in boot.records("sweep")}
        nth: dict[tuple[object, ...], dict[str, int]] = defaultdict(dict)
        for benchmark in (each for each in benchmarks if each.parameters):
            command = str(benchmark.command)
            kind = (" against ".join(names.get(command, [])), *benchmark.parameters)
            key = (*kind, nth[kind].setdefault(command, len(nth[kind])))
            if benchmark.has_failed:
                continue
            members[key].append((label, names.get(command, []), benchmark))
            origins[key][boot.origin] = None
    found = [Sweep(str(key[0]), list(origins[key]), _charts(each)) for key, each in members.items()]
    return [sweep for sweep in found if sweep.charts]
