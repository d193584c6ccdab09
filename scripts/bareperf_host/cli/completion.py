"""Prints the completion script for bash: completion.bash, after the tables that it looks in."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from ..emulator import faults
from ..options import usage
from ..options.command import BUILT_IN_WORKLOADS
from ..options.machine import OVERVIEW
from ..options.table import CHOICE, INPUT_FILE, INPUT_FILES, Row, Usage
from .help import emulator_lists

GENERIC_EVENTS = ("instructions", "cycles", "ref-cycles", "cache-references", "cache-misses",
                  "branches", "branch-misses")
FILES = "@files"


def _values(row: Row) -> Iterable[str]:
    if row.type == CHOICE:
        return [word.removesuffix("DEVICE") for word in row.words]
    if row.type in (INPUT_FILE, INPUT_FILES) or row.value_name == "FILE":
        return [FILES]
    lists = emulator_lists()
    return {"MODEL": [*lists["Models"], FILES], "FAULT": [*lists["Faults"], *faults.mutations()],
            "EVENTS": GENERIC_EVENTS}.get(row.value_name, [])


def _operands(described: Usage) -> Iterable[str]:
    if described.name in (OVERVIEW.name, "help"):
        return usage.commands()
    if described.takes_workload or described.takes_workloads:
        return [*BUILT_IN_WORKLOADS, FILES]
    return [FILES] if described.on_host else []


def _table(name: str, rows: dict[str, Iterable[str]]) -> str:
    entries = "".join(f"    [{shlex.quote(key)}]={shlex.quote(' '.join(words))}\n"
                      for key, words in rows.items())
    return f"declare -gA _bareperf_{name}=(\n{entries})\n"


def _script() -> str:
    """Before the command, the tables are looked up under `bareperf`."""
    every = {"bareperf": OVERVIEW, **{name: usage.find(name) for name in usage.commands()}}
    operands = {name: _operands(described) for name, described in every.items()}
    values = {f"{name} {spelling}": _values(row) for name, described in every.items()
              for spelling, row in described.options.items() if row.value_name}
    return "\n".join([_table("options", {name: each.options for name, each in every.items()}),
                      _table("operands", operands), _table("values", values),
                      Path(__file__).with_suffix(".bash").read_text()])


if __name__ == "__main__":
    print(_script(), end="")
