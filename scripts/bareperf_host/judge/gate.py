"""`diff --fail-above`: whether any benchmark of B has risen too far above A's."""

import enum
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from ..log import benchmarks
from ..log.benchmarks import MEASURING, Benchmark, Figure
from ..log.records import Boot
from ..options.host_commands import Limit
from . import growth
from .judgement import ABSENT, Judgement, Line, number_text, percent_text, plain_number

SYNONYMS = {"cpu-cycles": "cycles", "branch-instructions": "branches"}
HEADINGS = ("verdict", "benchmark", "region", "event", "A", "B", "change", "percent", "remark")
NUMBERS = ("A", "B", "change", "percent")


class Verdict(enum.Enum):
    """From the worst to the best."""

    FAILED = "failed"
    MISSING = "missing"
    AMBIGUOUS = "ambiguous"
    REGRESSED = "regressed"
    WITHIN = "within"
    UNCHANGED = "unchanged"
    IMPROVED = "improved"
    NEW = "new"
    SKIPPED = "skipped"


RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}
FAILING = (Verdict.FAILED, Verdict.MISSING, Verdict.AMBIGUOUS, Verdict.REGRESSED)
SUMMARY = {Verdict.FAILED: "failed to run", Verdict.MISSING: "missing",
           Verdict.AMBIGUOUS: "without a name of its own",
           Verdict.REGRESSED: "above the limit", Verdict.WITHIN: "higher but within the limit",
           Verdict.UNCHANGED: "unchanged", Verdict.IMPROVED: "lower", Verdict.NEW: "new",
           Verdict.SKIPPED: "without such a count"}

# A region, an event, and which of several figures with both.
FigureKey = tuple[str, str, int]


@dataclass
class Row:
    benchmark: Benchmark
    verdict: Verdict
    before: Figure | None = None
    after: Figure | None = None
    limit: Limit | None = None
    remarks: list[str] = field(default_factory=list)
    functions: list[growth.Growth] = field(default_factory=list)

    @property
    def values(self) -> list[Fraction | None]:
        return [figure.value if figure else None for figure in (self.before, self.after)]

    @property
    def change(self) -> Fraction | None:
        before, after = self.values
        return None if before is None or after is None else after - before

    @property
    def percent(self) -> Fraction | float | None:
        """Infinite from 0."""
        before, change = self.values[0], self.change
        if not change:
            return change
        return 100 * change / abs(before) if before else math.copysign(math.inf, change)


def _canonical(event: str) -> str:
    name, colon, modifiers = event.lower().partition(":")
    return SYNONYMS.get(name, name) + colon + modifiers


def _applies(limit: Limit, figure: Figure) -> bool:
    """A limit without modifiers or a region is for the event with any."""
    event = _canonical(figure.event)
    spellings = event, event.rpartition(":")[0], f"{event}:{figure.rings}"
    return _canonical(limit.event) in spellings and limit.region in ("", figure.region)


def _limit_for(figure: Figure, limits: Sequence[Limit]) -> Limit | None:
    """The most particular one, and of those the last."""
    applying = sorted((limit for limit in limits if _applies(limit, figure)),
                      key=lambda limit: (bool(limit.region), ":" in limit.event))
    return applying[-1] if applying else None


def _figures(group: Sequence[Benchmark], others: Sequence[Benchmark]) -> dict[FigureKey, Figure]:
    """A profile's total stands in for an event that neither GROUP nor the OTHERS counted."""
    figures: dict[FigureKey, Figure] = {}
    seen: Counter[tuple[str, str]] = Counter()
    counted = {_canonical(figure.event) for each in (*group, *others) for figure in each.counts()}
    counts = [figure for benchmark in group for figure in benchmark.counts()]
    totals = [figure for benchmark in group for figure in benchmark.profile_totals()
              if _canonical(figure.event) not in counted]
    for figure in counts + totals:
        key = figure.region, _canonical(figure.event)
        seen[key] += 1
        figures[(*key, seen[key])] = figure
    return figures


def _failure(group: Sequence[Benchmark]) -> str:
    return next((each.failure for each in group if each.has_failed), "")


def _lack(figure: Figure | None, side: str) -> str:
    if figure is None:
        return f"not in {side}"
    lack = f"{figure.status.replace('-', ' ')} in {side}"
    return f"{lack}: {figure.note}" if figure.note else lack


def _judge_values(row: Row, limit: Limit) -> None:
    percent, figures = row.percent or 0, [each for each in (row.before, row.after) if each]
    row.verdict = (Verdict.REGRESSED if percent > limit.percent else Verdict.WITHIN if percent > 0
                   else Verdict.IMPROVED if percent else Verdict.UNCHANGED)
    if row.verdict == Verdict.REGRESSED:
        row.remarks.append(f"above {plain_number(limit.percent)}%")
    if any(figure.is_modelled for figure in figures):
        row.remarks.append("modelled")
    elif not all(figure.is_exact for figure in figures):
        row.remarks.append("not exact")
    if any(figure.status == "substitute" for figure in figures):
        row.remarks.append("substitute")


def _judge(row: Row, limit: Limit, first: Sequence[Benchmark], second: Sequence[Benchmark]) -> Row:
    """A benchmark that was broken in A has no baseline, and mending it is no failure."""
    before, after = row.values
    if failure := _failure(second):
        row.verdict, row.remarks = Verdict.FAILED, [failure]
    elif after is None:
        row.verdict, row.remarks = Verdict.MISSING, [_lack(row.after, "B")]
    elif before is None:
        row.verdict = Verdict.NEW
        row.remarks = ([f"A had {_failure(first)}"] if _failure(first) else
                       [_lack(row.before, "A")] if row.before else [])
    else:
        _judge_values(row, limit)
        if _failure(first):
            row.remarks.append(f"A had {_failure(first)}")
    if row.verdict == Verdict.REGRESSED and row.after:
        row.functions = growth.of_functions(first, second, row.after.event)
    return row


def _mark_namesakes(rows: dict[FigureKey, Row]) -> None:
    """Results with the same name are paired in order, which is a guess unless both sides have
    as many."""
    namesakes = defaultdict(list)
    for (region, event, _), row in rows.items():
        namesakes[region, event].append(row)
    for alike in (each for each in namesakes.values() if len(each) > 1):
        in_a, in_b = sum(bool(row.before) for row in alike), sum(bool(row.after) for row in alike)
        for number, row in enumerate(alike, start=1):
            if in_a and in_b and in_a != in_b and row.verdict != Verdict.FAILED:
                row.verdict = Verdict.AMBIGUOUS
                row.remarks = [f"A has {in_a} of this name and B has {in_b}: give each a --name"]
            else:
                row.remarks.append(f"{number} of {len(alike)} with this name, paired in order")


def _rows(first: Sequence[Benchmark], second: Sequence[Benchmark],
          limits: Sequence[Limit]) -> list[Row]:
    """FIRST and SECOND are the benchmarks of A and of B that have one name and one point."""
    benchmark = next((each for each in (*second, *first) if each.name), (second or first)[0])
    before, after = _figures(first, second), _figures(second, first)
    judged = {}
    for key, figure in {**before, **after}.items():
        if limit := _limit_for(figure, limits):
            row = Row(benchmark, Verdict.SKIPPED, before.get(key), after.get(key), limit)
            judged[key] = _judge(row, limit, first, second)
    if len(first) > 1 or len(second) > 1:
        _mark_namesakes(judged)
    rows = list(judged.values())
    if failure := _failure(second):
        return rows[:1] or [Row(benchmark, Verdict.FAILED, remarks=[failure])]
    if rows or benchmark.kind not in MEASURING:
        return rows
    if second:
        return [Row(benchmark, Verdict.SKIPPED, remarks=["no limit applies to it"])]
    was_there = benchmark.name or before
    return [Row(benchmark, Verdict.MISSING, remarks=["not in B"])] if was_there else []


def _explain_longer_names(rows: Sequence[Row]) -> None:
    """A workload's default name gains its folder when another with its base name is added."""
    shortened = set()
    for row in rows:
        if row.verdict == Verdict.NEW and row.benchmark.name and "/" in row.benchmark.name:
            workload, blank, arguments = row.benchmark.name.partition(" ")
            shortened.add(workload.rpartition("/")[2] + blank + arguments)
    for row in rows:
        if row.verdict == Verdict.MISSING and row.benchmark.name in shortened:
            row.remarks.append("B has several workloads with this base name: --name keeps a name")


def _groups(found: Sequence[Benchmark], by_name: bool) -> dict[object, list[Benchmark]]:
    groups: dict[object, list[Benchmark]] = defaultdict(list)
    for each in found:
        groups[each.identity if by_name and each.name else (each.kind, each.nth)].append(each)
    return groups


def _remark(row: Row, event: str) -> str:
    remarks = list(row.remarks)
    if row.functions:
        grown = ", ".join(f"{name} {events:+,}" for name, events, _ in row.functions)
        sampled = row.functions[0].event
        remarks.append(f"grew: {grown}" if sampled == event else f"grew in {sampled}: {grown}")
    return "; ".join(remarks)


def _line(row: Row, names_event: bool) -> Line:
    figure, percent = row.after or row.before, row.percent
    event, region = (figure.event, figure.region) if figure else ("", "")
    remark = _remark(row, event)
    cells = dict(zip(HEADINGS, (
        "FAIL" if row.verdict in FAILING else
        row.verdict.value if row.verdict in (Verdict.NEW, Verdict.SKIPPED) else "ok",
        row.benchmark.label, region, event if names_event else "", *map(number_text, row.values),
        number_text(row.change, "+" if row.change else ""),
        ABSENT if percent is None else percent_text(float(percent)), remark)))
    before, after = (None if value is None else plain_number(value) for value in row.values)
    fields: dict[str, object] = {
        "benchmark": row.benchmark.name or row.benchmark.position,
        "parameters": row.benchmark.parameters, "region": region or None, "event": event or None,
        "a": before, "b": after,
        "percent": float(percent) if percent is not None and math.isfinite(percent) else None,
        "limit": row.limit and plain_number(row.limit.percent), "verdict": row.verdict.value,
        "passed": row.verdict not in FAILING, "remark": "; ".join(row.remarks),
        "modelled": bool(figure and figure.is_modelled),
        "functions": [each._asdict() for each in row.functions]}
    title = row.benchmark.label + (f": {figure.name}" if figure else "")
    values = "" if percent is None else f"{cells['A']} to {cells['B']} ({cells['percent']}); "
    return Line(cells, fields, title, values + remark if row.verdict in FAILING else "",
                row.verdict == Verdict.SKIPPED)


def _objections(rows: Sequence[Row], limits: Sequence[Limit]) -> Iterator[str]:
    """A gate that held nothing to its limit must not pass."""
    if not any(row.change is not None for row in rows):
        yield "Nothing was compared."
        return
    for limit in limits:
        if not any(_applies(limit, figure) for row in rows if row.change is not None
                   for figure in filter(None, [row.after])):
            yield f"Nothing was compared for {limit.name}."


def _advice_on_events(sides: Sequence[Sequence[Benchmark]], limits: Sequence[Limit]) -> str:
    """Advice for a limit that names what neither log has, or else nothing."""
    figures = [figure for side in sides for figure in _figures(side, ()).values()]
    if not figures or all(any(_applies(limit, each) for each in figures) for limit in limits):
        return ""
    names = dict.fromkeys(each.name for each in figures)
    return f"The logs have {', '.join(list(names)[:10])}{', ...' if len(names) > 10 else ''}."


def judge(first: Boot, second: Boot, limits: Sequence[Limit]) -> Judgement:
    """The boots have been verified."""
    sides = [benchmarks.read(first), benchmarks.read(second)]
    before, after = (_groups(side, all(map(benchmarks.have_names, sides))) for side in sides)
    rows = [row for key in {**after, **before}
            for row in _rows(before.get(key, []), after.get(key, []), limits)]
    _explain_longer_names(rows)
    rows.sort(key=lambda row: (RANKS[row.verdict], -(row.percent or 0)))
    found, objections = Counter(row.verdict for row in rows), list(_objections(rows, limits))
    passed = not objections and not any(found[verdict] for verdict in FAILING)
    counts = ", ".join(f"{found[each]:,} {SUMMARY[each]}" for each in Verdict if found[each])
    allowed = ", ".join(f"{limit.name} +{plain_number(limit.percent)}%" for limit in limits)
    outcome = f"{'Passed' if passed else 'Failed'} at {allowed}"
    sentences = [f"{outcome}: {counts}." if counts else f"{outcome}.",
                 *objections, _advice_on_events(sides, limits) if objections else ""]
    names_event = len({figure.event for row in rows for figure in (row.before, row.after)
                       if figure}) > 1
    return Judgement(passed, list(filter(None, sentences)), HEADINGS, NUMBERS,
                     [_line(row, names_event) for row in rows])
