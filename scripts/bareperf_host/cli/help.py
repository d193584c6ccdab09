"""`bareperf help`. A command's help is laid out as the image does it, in kernel/request/usage.c."""

import textwrap

from ..options import usage
from ..options.machine import OVERVIEW
from ..options.table import Usage

WIDTH = 80
GAP = 3


def option_list(described: Usage) -> dict[str, str]:
    return {row.form: row.help for row in described.options.values()}


def emulator_lists() -> dict[str, dict[str, str]]:
    from ..emulator import faults, models
    return {"Models": {name: model.summary for name, model in models.MODELS.items()},
            "Faults": {name: fault.summary for name, fault in faults.broad().items()}}


def _filled(text: str, start: str = "") -> str:
    """TEXT after START. Further lines are indented as far."""
    lines = [line for part in text.splitlines() for line in textwrap.wrap(
        part, WIDTH - len(start), break_long_words=False, break_on_hyphens=False)]
    return start + ("\n" + " " * len(start)).join(lines) + "\n"


def _list(heading: str, items: dict[str, str]) -> str:
    width = max(map(len, items)) + GAP
    return f"{heading}:\n" + "".join(_filled(items[name], f"  {name:{width}}") for name in items)


def of_command(described: Usage) -> str:
    options = [_list("Options", option_list(described))] if described.options else []
    return "\n".join([f"usage: {described.line}\n", _filled(described.summary), described.details,
                      *options])


def of_faults() -> str:
    from ..emulator import faults
    return "\n".join([
        *(_list(heading, {each.form: each.summary for each in table.values()}) for heading, table
          in (("Faults", faults.broad()), ("Faults of one bit or behaviour", faults.mutations()))),
        _filled("A number is decimal, or hexadecimal after 0x. An EVENT is an event select with "
                "only its code and unit mask. With @CPU after it, a fault is on that CPU alone.")])


def overview() -> str:
    lists = {"Commands": {name: usage.find(name).summary for name in usage.commands()},
             "Machine options": option_list(OVERVIEW), **emulator_lists()}
    return "\n".join([f"usage: {OVERVIEW.line}\n", _filled(OVERVIEW.summary),
                      *(_list(*each) for each in lists.items()), OVERVIEW.details,
                      "`bareperf help COMMAND` shows a command's options, and `help faults` many "
                      "more\nfaults.\n"])
