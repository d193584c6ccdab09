"""`report --html`: one page that needs no other file, from the template page.html."""

import base64
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple
from xml.etree import ElementTree

from .. import markup, packages
from ..judge import judgement, machines, side_by_side
from ..judge.comparable import VERDICT_USES
from ..log.benchmarks import MEASURING, Benchmark, Figure
from ..log.records import Record
from . import flamegraph, plot, series
from .series import Source

TEMPLATE = Path(__file__).with_suffix(".html")
MOST_CHARTS, MOST_FLAME_GRAPHS = 100, 100

VERDICT_TEXTS = {"same": "the same", "unclear": "no clear difference",
                 "unknown": "too few runs to tell"}


class Row(NamedTuple):
    cells: list[str]
    is_bad: bool = False


class Table(NamedTuple):
    """The columns of the NUMBERS among its HEADINGS are aligned on the right."""

    headings: Sequence[str]
    numbers: Sequence[str]
    rows: list[Row]


def _table(headings: Sequence[str], numbers: Sequence[str], rows: Iterable[Row]) -> Table:
    """Without the columns that are empty."""
    rows = list(rows)
    used = [any(row.cells[index] for row in rows) for index in range(len(headings))]
    return Table(list(itertools.compress(headings, used)), numbers,
                 [Row(list(itertools.compress(row.cells, used)), row.is_bad) for row in rows])


def _machine_row(source: Source) -> Row:
    machine, counters = source.boot.machine, machines.counters_text(source.boot)
    status = source.boot.verify()
    return Row([source.label, source.boot.origin,
                *(str(machine.get(name, "")) for name in ("brand", "cpus")), counters,
                str(machine.get("version", "")), str(status)], bool(status))


def _heading(figure: Figure) -> str:
    return f"{figure.event} (modelled)" if figure.is_modelled else figure.event


def _count_tables(benchmarks: Sequence[Benchmark]) -> Iterator[Table]:
    """One for each list of events, so that no table is mostly empty."""
    rows = defaultdict(list)
    for benchmark in benchmarks:
        for region, group in itertools.groupby(benchmark.counts(), lambda each: each.region):
            figures = list(group)
            rows[tuple(map(_heading, figures))].append(
                Row([benchmark.label, region, *map(machines.figure_text, figures)],
                    benchmark.has_failed))
    for events, found in rows.items():
        yield _table(("benchmark", "region", *events), events, found)


def _comparison_row(record: Record) -> Row:
    low, high, ratio = (f"{record.number(name):.4f}" if name in record else "inf"
                        for name in ("low", "high", "ratio"))
    verdict = str(record.get("verdict", ""))
    event = str(record.get("event"))
    if "region" in record:
        event += f"@{record['region']}"
    if record.get("modelled"):
        event += " (modelled)"
    return Row([event, Benchmark.of_record(record).label,
                f"{record.number('median'):,}" if "median" in record else str(record.get("status")),
                ratio if verdict else "", f"{low} to {high}" if "confidence" in record else "",
                VERDICT_TEXTS.get(verdict, verdict)])


def _check_row(check: Record) -> Row:
    return Row([str(check.get(name, "")) for name in
                ("result", "name", "cpu", "expected", "observed", "note")],
               check.get("result") in ("fail", "error"))


def _checks(benchmark: Benchmark) -> dict[str, object]:
    headings, rows = ("result", "check", "CPU", "expected", "observed", "note"), list(
        map(_check_row, benchmark.of("check")))
    results = Counter(row.cells[0] for row in rows)
    return {
        "verdicts": _table(("use", "verdict"), (), (
            Row([use, str(each.get(use))], each.get(use) != "safe")
            for each in benchmark.of("verdict") for use in VERDICT_USES)),
        "causes": _table(("fault", "what is wrong", "likely cause"), (), (
            Row([str(each.get(name, "")) for name in ("name", "what", "likely_cause")])
            for each in benchmark.of("cause"))),
        "failures": _table(headings, (), (row for row in rows if row.is_bad)),
        "summary": ", ".join(f"{count:,} {result}" for result, count in results.items()),
        "all": _table(headings, (), rows)}


def _source_lines(benchmark: Benchmark) -> Table:
    return _table(("event", "share", "samples", "line", "function", "source"), ("share", "samples"),
                  (Row([profile.event, f"{line.samples / profile.samples:.2%}", f"{line.samples:,}",
                        line.place, line.function, line.text])
                   for profile in benchmark.profiles for line in profile.lines))


def _log(source: Source) -> dict[str, object]:
    benchmarks = source.benchmarks
    profiled = [each for each in benchmarks if each.profiles]
    return {
        "label": source.label,
        "failures": _table(("command", "failure"), (), (
            Row([each.label, each.failure], True) for each in benchmarks
            if each.has_failed and not each.of("verdict"))),
        "counts": list(_count_tables([each for each in benchmarks
                                      if each.kind in MEASURING and each.kind != "compare"])),
        "comparisons": _table(("event", "workload", "median", "ratio", "interval", "verdict"),
                              ("median", "ratio"),
                              map(_comparison_row, source.boot.records("comparison"))),
        "flame_graphs": [(each.label, ElementTree.tostring(
            flamegraph.draw(source.boot, each.profiles), "unicode"), _source_lines(each))
            for each in profiled[:MOST_FLAME_GRAPHS]],
        "flame_graphs_left_out": len(profiled[MOST_FLAME_GRAPHS:]),
        "checks": [_checks(each) for each in benchmarks if each.of("check")]}


def _changes(first: Source, second: Source) -> Iterator[tuple[float, Row]]:
    """Each with its size. Verdicts that changed are the greatest, and what is new the least."""
    for pair, rows in side_by_side.Comparison(first.boot, second.boot, None).tables:
        if not pair.first.results or not pair.second.results:
            is_new = not pair.first.results
            yield 0 if is_new else math.inf, Row(
                [pair.title, "only in B" if is_new else "only in A", "", "", "", ""], not is_new)
            continue
        for row in (each for each in rows if each.has_changed):
            a, b, change, remark = row.cells
            if row.percent is not None and row.finding != side_by_side.Finding.DESCRIBES:
                change = judgement.percent_text(row.percent)
                yield abs(row.percent), Row([pair.title, row.name, change, a, b, remark],
                                            row.percent > 0)
            else:
                differs = row.finding in side_by_side.FAILING
                yield math.inf if differs else 0, Row([pair.title, row.name, change, a, b, remark],
                                                      differs)


def _differences(first: Source, second: Source) -> dict[str, object]:
    changes = sorted(_changes(first, second), key=lambda change: -change[0])
    return {"first": first.label, "second": second.label,
            "warnings": judgement.machine_warnings(first.boot, second.boot),
            "table": _table(("benchmark", "result", "change", "A", "B", "remark"),
                            ("A", "B", "change"), (row for _, row in changes))}


def _side_by_side(sources: Sequence[Source]) -> Table:
    labels = [each.label for each in sources]
    rows = machines.rows([judgement.Side(each.label, each.boot) for each in sources])
    return Table(["", "", *labels], labels, list(map(Row, rows)))


def _sweeps(sources: Sequence[Source]) -> Iterator[dict[str, object]]:
    room = MOST_CHARTS
    for sweep in series.sweeps(sources):
        charts = sweep.charts[:room]
        room -= len(charts)
        yield {"title": sweep.title, "left_out": len(sweep.charts) - len(charts),
               "charts": [(f"{chart.event} by {chart.parameter}",
                           base64.b64encode(plot.as_svg(chart)).decode()) for chart in charts]}


def write(file: IO[bytes], sources: Sequence[Source], damages: Sequence[tuple[str, str]]) -> None:
    """DAMAGES are the labels of the logs that cannot be trusted, and why."""
    jinja = packages.module("jinja2", "pictures")
    environment = jinja.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True,
                                    undefined=jinja.StrictUndefined)
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        title=", ".join([each.label for each in sources] + [label for label, _ in damages]),
        damages=damages,
        is_emulated=any(each.boot.machine.get("origin") == "emulator" for each in sources),
        machines=_table(("log", "origin", "processor", "CPUs", "counters", "bareperf", "status"),
                        ("CPUs", "status"), map(_machine_row, sources)),
        differences=[_differences(sources[0], each) for each in sources[1:]],
        side_by_side=_side_by_side(sources) if len(sources) > 1 else None, legend=machines.LEGEND,
        sweeps=list(_sweeps(sources)), logs=list(map(_log, sources)))
    file.write(markup.allowed(page).encode())
