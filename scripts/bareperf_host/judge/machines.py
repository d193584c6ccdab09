"""Several logs in one table, with a column for each. Nothing is judged."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..log import benchmarks
from ..log.benchmarks import Benchmark, Figure
from ..log.records import Boot
from .comparable import VERDICT_USES
from .judgement import ABSENT, Side, number_text, one_line

MODELLED = "~"
LEGEND = f"{MODELLED} marks what the emulator has modelled, and no machine has measured."


def counters_text(boot: Boot) -> str:
    pmu = next(boot.records("pmu"), None)
    if not pmu:
        return ""
    return (f"{pmu.get('general')} general, {pmu.get('fixed')} fixed" if pmu.get("usable")
            else f"none: {pmu.get('reason')}")


def figure_text(figure: Figure) -> str:
    if figure.value is None:
        return figure.status.replace("-", " ")
    is_rounded = figure.is_metric and (figure.unit == "%" or abs(figure.value) >= 1)
    words = [number_text(round(figure.value, 3) if is_rounded else figure.value),
             figure.unit if figure.is_metric or figure.unit == "uJ" else "",
             "(substitute)" * (figure.status == "substitute"),
             "(bottleneck)" * figure.is_bottleneck]
    return " ".join(filter(None, words))


def _of_machine(boot: Boot) -> Iterator[tuple[str, str]]:
    pmu = next(boot.records("pmu"), None)
    yield "origin", boot.origin
    yield "processor", str(boot.machine.get("brand", ABSENT))
    if pmu:
        yield "counters", counters_text(boot) if pmu.get("usable") else "none"
    yield "status", str(boot.verify())


def _of_benchmark(benchmark: Benchmark) -> Iterator[tuple[str, str]]:
    for figure in benchmark.counts() + benchmark.profile_totals():
        is_marked = figure.is_modelled and figure.value is not None
        yield figure.name, (MODELLED if is_marked else "") + figure_text(figure)
    for verdict in benchmark.of("verdict"):
        yield from ((use, str(verdict.get(use))) for use in VERDICT_USES)
    if benchmark.has_failed:
        yield "status", str(benchmark.status)


def rows(sides: Sequence[Side]) -> list[list[str]]:
    """Each has what it is of, its own name, and a cell for each of the SIDES."""
    groups: dict[tuple[str, str, int], dict[str, list[str]]] = defaultdict(dict)
    for column, (_, boot) in enumerate(sides):
        parts = [("", "machine", _of_machine(boot))] + [
            (each.kind, f"record {each.label}" if each.kind == "record" else each.label,
             _of_benchmark(each)) for each in benchmarks.read(boot)]
        seen: Counter[tuple[str, str]] = Counter()
        for kind, label, cells in parts:
            seen[kind, label] += 1
            for name, text in cells:
                row = groups[kind, label, seen[kind, label]].setdefault(name, [ABSENT] * len(sides))
                row[column] = text
    return [["" if index else label, name, *cells] for (_, label, _), group in groups.items()
            for index, (name, cells) in enumerate(group.items())]


def as_text(sides: Sequence[Side]) -> Iterator[str]:
    """Nothing for fewer than two."""
    if len(sides) < 2:
        return
    table = [list(map(one_line, row))
             for row in (["", "", *(side.log for side in sides)], *rows(sides))]
    widths = [max(map(len, column)) for column in zip(*table)]
    yield ""
    for row in table:
        yield "  ".join(cell.ljust(width) if index < 2 else cell.rjust(width)
                        for index, (cell, width) in enumerate(zip(row, widths))).rstrip()
    if any(cell.startswith(MODELLED) for row in table[1:] for cell in row[2:]):
        yield from ("", LEGEND)
