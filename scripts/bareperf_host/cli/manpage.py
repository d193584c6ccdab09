"""Prints bareperf(1), made from the tables that `--help` shows."""

import re
import textwrap
from collections.abc import Iterator

from .. import build
from ..options import usage
from ..options.machine import OVERVIEW
from ..options.table import Usage
from .help import emulator_lists, option_list

ENVIRONMENT = {
    "BAREPERF_CACHE": "Where the emulator and the ELF files of profiles are kept. The default is "
                      "$XDG_CACHE_HOME/bareperf, or ~/.cache/bareperf.",
    "BAREPERF_KERNEL": "An image, as an ELF file, to boot in place of bareperf's own.",
    "CC, CFLAGS": "The compiler and its flags for a workload that is a source file.",
}


def _roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("`", r"\(ga")
    return "\n".join(r"\&" + line for line in escaped.replace("'", r"\(aq").splitlines())


def _items(items: dict[str, str]) -> Iterator[str]:
    for term, meaning in items.items():
        yield f".TP\n.B\n{_roff(term)}\n" + "\n.br\n".join(map(_roff, meaning.splitlines()))


def _body(described: Usage) -> Iterator[str]:
    for paragraph in [described.summary, *described.details.split("\n\n")]:
        # A paragraph with indented lines is a table or an example, whose layout matters.
        if re.search("^ ", paragraph, re.MULTILINE):
            yield f".PP\n.nf\n{_roff(textwrap.dedent(paragraph))}\n.fi"
        else:
            yield f".PP\n{_roff(paragraph)}"
    yield from _items(option_list(described))


def _page() -> Iterator[str]:
    yield f'.TH BAREPERF 1 "" "bareperf {build.version()}" "User Commands"\n.nh\n.ad l'
    yield f".SH NAME\nbareperf \\- {OVERVIEW.summary[0].lower()}{OVERVIEW.summary[1:-1]}"
    yield f".SH SYNOPSIS\n{_roff(OVERVIEW.line)}\n.SH DESCRIPTION"
    yield from _body(OVERVIEW)
    yield ".SH COMMANDS"
    for described in map(usage.find, usage.commands()):
        yield f".SS {described.name}\n.B\n{_roff(described.line)}"
        yield from _body(described)
    for heading, items in {**emulator_lists(), "Environment": ENVIRONMENT}.items():
        yield f".SH {heading.upper()}"
        yield from _items(items)
    yield ".SH SEE ALSO\n.BR perf (1),\nand the manual in share/doc/bareperf."


if __name__ == "__main__":
    print("\n".join(_page()))
