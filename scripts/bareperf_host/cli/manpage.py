"""Prints bareperf(1), made from the texts that `--help` shows."""

import re
import textwrap
from collections.abc import Iterator

from .. import build
from ..options import usage
from .overview import emulator_lists

ENVIRONMENT = {
    "BAREPERF_CACHE": "Where the emulator and the ELF files of profiles are kept. The default is "
                      "$XDG_CACHE_HOME/bareperf, or ~/.cache/bareperf.",
    "BAREPERF_KERNEL": "An image, as an ELF file, to boot in place of bareperf's own.",
    "CC, CFLAGS": "The compiler and its flags for a workload that is a source file.",
}


def _roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("`", r"\(ga")
    return "\n".join(r"\&" + line for line in escaped.replace("'", r"\(aq").splitlines())


def _item(term: str, meaning: str) -> str:
    return f".TP\n.B\n{_roff(term)}\n{_roff(meaning)}"


def _unwrapped(meaning: str) -> str:
    """Lines of the form `choice: meaning` stay apart, and others are left for roff to fill."""
    lines = [line.strip() for line in meaning.splitlines()]
    return "".join(("\n.br\n" if index and re.match(r"\S+: ", line) else "\n" * bool(index))
                   + _roff(line) for index, line in enumerate(lines))


def _prose(text: str) -> Iterator[str]:
    """Text with indented lines is a table or an example, whose layout matters."""
    if re.search("^ ", text, re.MULTILINE):
        yield f".PP\n.nf\n{_roff(textwrap.dedent(text))}\n.fi"
    elif text:
        yield f".PP\n{_roff(text)}"


def _body(described: usage.Usage) -> Iterator[str]:
    for paragraph in described.text.rstrip().split("\n\n")[1:]:
        before, *parts = usage.OPTION_LINE.split(paragraph)
        yield from _prose(before.strip("\n"))
        for form, meaning, after in zip(parts[::3], parts[1::3], parts[2::3]):
            yield f".TP\n.B\n{_roff(form)}\n{_unwrapped(meaning)}"
            yield from _prose(after.strip("\n"))


def _page() -> Iterator[str]:
    overview = usage.overview()
    yield f'.TH BAREPERF 1 "" "bareperf {build.version()}" "User Commands"\n.nh\n.ad l'
    yield f".SH NAME\nbareperf \\- {overview.summary[0].lower()}{overview.summary[1:-1]}"
    yield f".SH SYNOPSIS\n{_roff(overview.synopsis)}\n.SH DESCRIPTION"
    yield from _body(overview)
    yield ".SH COMMANDS"
    for name, described in usage.commands().items():
        yield f".SS {name}\n.B\n{_roff(described.synopsis)}"
        yield from _body(described)
    for heading, rows in {**emulator_lists(), "Environment": ENVIRONMENT}.items():
        yield f".SH {heading.upper()}"
        yield from (_item(*row) for row in rows.items())
    yield ".SH SEE ALSO\n.BR perf (1),\nand the manual in share/doc/bareperf."


if __name__ == "__main__":
    print("\n".join(_page()))
