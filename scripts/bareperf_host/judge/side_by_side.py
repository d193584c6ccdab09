"""`diff` without a limit: every result of two logs, and whether they agree."""

import enum
import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..log.records import Boot
from . import comparable
from .comparable import Pair, Result, Rule
from .judgement import ABSENT, Judgement, Line, one_line

HEADINGS = ("mark", "benchmark", "result", "A", "B", "change", "remark")
NUMBERS = ("A", "B", "change")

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


FAILING = (Finding.DIFFERS, Finding.MISSING)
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
        return f"{result.value:,.2f}" + ("%" if result.rule == Rule.SHARE else "")
    return result.value if isinstance(result.value, str) else f"{result.value:,}"


def _remark(first: Result | None, second: Result | None) -> str:
    a, b = (result.detail if result else "" for result in (first, second))
    return a if a == b else "; ".join(f"{side}: {text}" for side, text in zip("AB", (a, b)) if text)


class Row(NamedTuple):
    """One with no result on either side is a sentence, in NAME."""

    finding: Finding
    name: str
    first: Result | None = None
    second: Result | None = None

    @property
    def has_changed(self) -> bool:
        if not self.first or not self.second:
            return self.finding != Finding.DESCRIBES or not (self.first or self.second)
        return self.first.value != self.second.value

    @property
    def percent(self) -> float | None:
        """By how much a count changed, where that can be said."""
        if not self.first or not self.second or self.first.rule == Rule.SHARE:
            return None
        before, after = self.first.value, self.second.value
        if isinstance(before, str) or isinstance(after, str) or not before:
            return None
        return 100 * (after - before) / abs(before)

    @property
    def cells(self) -> list[str]:
        """A, B, the change and a remark."""
        if not self.first and not self.second:
            return [""] * 4
        return [_cell(self.first), _cell(self.second), _change(*_both(self.first, self.second)),
                _remark(self.first, self.second)]


def _rows(pair: Pair, tolerance: float | None) -> Iterator[Row]:
    """One workload with other arguments is what a tolerance is often tried on."""
    first, second = pair.first.workload, pair.second.workload
    if first and second and first != second:
        same_one = first.split(" ")[0] == second.split(" ")[0]
        yield Row(Finding.DESCRIBES if same_one else Finding.DIFFERS,
                  f"the workloads differ: A ran {first!r}, and B {second!r}")
    for key in {**pair.first.results, **pair.second.results}:
        a, b = pair.first.results.get(key), pair.second.results.get(key)
        yield Row(_judge(*_both(a, b), tolerance), key[0], a, b)


def _table(title: str, rows: list[Row]) -> Iterator[str]:
    width = max(len(title), 24, *(len(row.name) for row in rows if row.first or row.second))
    yield f"{title:{width + 2}} {'A':>16} {'B':>16} {'change':>14}"
    for row in rows:
        a, b, change, remark = row.cells
        yield (f"{MARKS.get(row.finding, ' ')} {row.name:{width}} {a:>16} {b:>16} {change:>14}  "
               f"{remark}").rstrip()


def _line(pair: Pair, row: Row) -> Line:
    cells = dict(zip(HEADINGS, (MARKS.get(row.finding, ""), pair.title, row.name, *row.cells)))
    benchmark = pair.benchmark
    fields: dict[str, object] = {
        "command": benchmark.kind, "benchmark": benchmark.name, "parameters": benchmark.parameters,
        "result": row.name, "a": row.first and row.first.value,
        "b": row.second and row.second.value, "verdict": row.finding.name.lower(),
        "passed": row.finding not in FAILING, "remark": cells["remark"]}
    failure = f"A: {cells['A']}; B: {cells['B']}" if row.first or row.second else row.name
    return Line(cells, fields, f"{pair.title}: {row.name}", failure * (row.finding in FAILING),
                is_skipped=row.finding in (Finding.UNJUDGED, Finding.DESCRIBES))


def _conclusion(found: Counter[Finding], tolerance: float | None,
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


class Comparison:
    """Of two boots that have been verified. ADVICE is for stderr."""

    def __init__(self, first: Boot, second: Boot, tolerance: float | None) -> None:
        self.tables = [(pair, list(_rows(pair, tolerance)))
                       for pair in comparable.pairs(first, second)]
        rows = [row for _, table in self.tables for row in table]
        found = Counter(row.finding for row in rows)
        has_exact = any(row.first and row.first.rule == Rule.EXACT and row.first.is_evidence
                        for row in rows)
        self._agrees, self._sentences = _conclusion(found, tolerance, has_exact)
        self.advice: list[str] = []
        if self._agrees and found[Finding.UNJUDGED] and not has_exact:
            self.advice.append("the logs have no exact count and no verdict: as a gate, this "
                               "needs --tolerance")

    def judgement(self) -> Judgement:
        return Judgement(self._agrees, self._sentences, HEADINGS, NUMBERS,
                         [_line(pair, row) for pair, rows in self.tables for row in rows])

    def text(self) -> Iterator[str]:
        for pair, rows in self.tables:
            yield from ["", *map(one_line, _table(pair.title, rows))]
        yield from ["", *self._sentences]
