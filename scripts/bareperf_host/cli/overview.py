"""`bareperf help`, put together from the help texts and the emulator's tables."""

import textwrap

from ..emulator import qemu
from ..options import usage

WIDTH = 80
NAME_COLUMNS = 20


def emulator_lists() -> dict[str, dict[str, str]]:
    return {"Models": qemu.describe_models(), "Faults": qemu.describe_faults()}


def _table(heading: str, rows: dict[str, str]) -> str:
    lines = [textwrap.fill(text, WIDTH, initial_indent=f"  {name:{NAME_COLUMNS - 1}} ",
                           subsequent_indent=" " * (NAME_COLUMNS + 2))
             for name, text in rows.items()]
    return "\n".join([f"{heading}:", *lines])


def text() -> str:
    synopsis, summary, *rest = usage.overview().text.rstrip().split("\n\n")
    commands = _table("Commands", {name: each.summary for name, each in usage.commands().items()})
    others = [_table(heading, rows) for heading, rows in emulator_lists().items()]
    return "\n\n".join([synopsis, summary, commands, *rest[:-1], *others, rest[-1],
                        "`bareperf help COMMAND` shows a command's options.\n"])
