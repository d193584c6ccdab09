"""What a comparison of two logs found, and the forms in which that is printed."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ..log.records import Boot

ABSENT = "-"

# An underscore within a word means nothing to Markdown.
MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|~#$!]|(?<![^\W_])_|_(?![^\W_])")
MARKDOWN_REPLACED = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord("@"): "@<!---->"}


class Side(NamedTuple):
    log: str
    boot: Boot


class Line(NamedTuple):
    """A row: CELLS for people, and FIELDS for programs. It has a FAILURE if it fails."""

    cells: dict[str, str]
    fields: dict[str, object]
    title: str
    failure: str = ""
    is_skipped: bool = False


@dataclass
class Judgement:
    """Of the HEADINGS, those with NUMBERS are aligned on the right."""

    passed: bool
    sentences: list[str]
    headings: Sequence[str]
    numbers: Sequence[str]
    lines: list[Line]

    @property
    def used_headings(self) -> list[str]:
        return [heading for heading in self.headings
                if any(line.cells.get(heading) for line in self.lines)]


def plain_number(value: Fraction) -> float:
    return int(value) if value.denominator == 1 else float(value)


def number_text(value: Fraction | None, sign: str = "") -> str:
    return ABSENT if value is None else f"{plain_number(value):{sign},}"


def percent_text(percent: float) -> str:
    """With as many decimals as a small change needs to show."""
    decimals = next((count for count in range(2, 10) if abs(percent) >= 10 ** -count / 2), 9)
    return f"{percent:+,.{decimals}f}%" if percent else "0%"


def one_line(text: str) -> str:
    """Without what would move a terminal's cursor, or cannot be encoded."""
    return "".join(" " if each in "\t\r\n" else
                   "?" if unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") else each
                   for each in text) if not text.isprintable() else text


def machine_of(boot: Boot) -> str:
    pmu = next(boot.records("pmu"), None)
    brand = str(boot.machine.get("brand") or (pmu and pmu.get("core")) or "an unknown CPU")
    return f"{brand.strip()} (origin: {boot.origin})"


def _clock_warnings(first: Boot, second: Boot) -> list[str]:
    """Release 0.1.0 left the clock untouched."""
    a, b = (" and ".join(sorted({str(noise.get("clock_asked", "untouched"))
                                 for noise in boot.records("noise")})) for boot in (first, second))
    if not a or not b or a == b:
        return []
    return [one_line(f"the logs asked for different clocks, so times and reference cycles may "
                     f"differ for that alone: {a} in A, and {b} in B")]


def machine_warnings(first: Boot, second: Boot) -> list[str]:
    """Release 0.1.0 too has the family and the model, but only where a command used the PMU."""
    names = [machine_of(first), machine_of(second)]
    pmus = [next(boot.records("pmu"), None) for boot in (first, second)]
    models = [f"family {pmu.get('family')}, model {pmu.get('model')}, {pmu.get('general')} counters"
              for pmu in pmus if pmu]
    if names[0] == names[1] and len(set(models)) == 2:
        names = [f"{name} with {model}" for name, model in zip(names, models)]
    if names[0] == names[1]:
        return _clock_warnings(first, second)
    return [one_line(f"the logs are from different machines, so counts may differ for that alone: "
                     f"A ran on {names[0]}, and B on {names[1]}")]


def side_lines(sides: Sequence[Side]) -> list[str]:
    return [one_line(f"{letter}: {log} (origin: {boot.origin})")
            for letter, (log, boot) in zip("AB", sides)]


def as_text(judgement: Judgement, sides: Sequence[Side], warnings: Sequence[str]) -> Iterator[str]:
    headings = judgement.used_headings
    rows = [headings, *([one_line(line.cells.get(heading, "")) for heading in headings]
                        for line in judgement.lines)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    yield from side_lines(sides)
    yield from (f"Warning: {warning}." for warning in warnings)
    yield ""
    for row in rows if judgement.lines else ():
        yield "  ".join(cell.rjust(width) if heading in judgement.numbers else cell.ljust(width)
                        for cell, width, heading in zip(row, widths, headings)).rstrip()
    if judgement.lines:
        yield ""
    yield from map(one_line, judgement.sentences)


def _markdown(text: str) -> str:
    """The comment after an @ keeps a name from calling someone."""
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(text)).translate(MARKDOWN_REPLACED)


def as_markdown(judgement: Judgement, sides: Sequence[Side],
                warnings: Sequence[str]) -> Iterator[str]:
    """The table comes last, so that a comment which must be short can lose its end."""
    headings = judgement.used_headings
    yield f"**{_markdown(' '.join(judgement.sentences))}**\n"
    yield from (f"- {_markdown(line)}" for line in side_lines(sides))
    yield from (f"- **Warning:** {_markdown(warning)}." for warning in warnings)
    if judgement.lines:
        yield f"\n| {' | '.join(headings)} |"
        yield "|" + "".join("--:|" if each in judgement.numbers else "---|" for each in headings)
    for line in judgement.lines:
        yield f"| {' | '.join(_markdown(line.cells.get(each, '')) for each in headings)} |"


def as_json(judgement: Judgement, sides: Sequence[Side], warnings: Sequence[str]) -> Iterator[str]:
    yield json.dumps({
        "passed": judgement.passed, "summary": " ".join(judgement.sentences),
        "warnings": warnings,
        **{letter: {"log": log, "origin": boot.origin, "machine": machine_of(boot)}
           for letter, (log, boot) in zip("ab", sides)},
        "rows": [line.fields for line in judgement.lines]}, indent=1)


FORMATS = {"text": as_text, "markdown": as_markdown, "json": as_json}
