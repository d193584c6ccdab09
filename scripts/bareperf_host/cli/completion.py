"""Prints the completion script for bash: completion.bash, after the tables that it looks in."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from ..emulator import qemu
from ..options import machine, usage
from ..options.command import BUILT_IN_WORKLOADS

GENERIC_EVENTS = ("instructions", "cycles", "ref-cycles", "cache-references", "cache-misses",
                  "branches", "branch-misses")
FILES = "@files"


def _choices() -> dict[str, Iterable[str]]:
    """By the name that a help text gives to an option's value."""
    return {
        "MACHINE": [name.removesuffix("DEVICE") for name in machine.MACHINES],
        "MODEL": [*qemu.describe_models(), FILES],
        "FAULT": qemu.describe_faults(),
        "BOOT": machine.BOOT_PATHS,
        "EVENT": GENERIC_EVENTS,
        "EVENTS": GENERIC_EVENTS,
        "FILE": [FILES],
        "PATH": [FILES],
    }


def _operands(described: usage.Usage) -> Iterable[str]:
    if described.takes_workload:
        return [*BUILT_IN_WORKLOADS, FILES]
    return [FILES] if described.on_host else []


def _table(name: str, rows: dict[str, Iterable[str]]) -> str:
    entries = "".join(f"    [{shlex.quote(key)}]={shlex.quote(' '.join(words))}\n"
                      for key, words in rows.items())
    return f"declare -gA _bareperf_{name}=(\n{entries})\n"


def _script() -> str:
    """Before the command, the tables are looked up under `bareperf`."""
    every = {usage.OVERVIEW: usage.overview(), **usage.commands()}
    operands = {name: _operands(described) for name, described in usage.commands().items()}
    operands |= {usage.OVERVIEW: usage.commands(), "help": usage.commands()}
    choices = _choices()
    values = {f"{name} {spelling}": choices.get(option.value, [])
              for name, described in every.items()
              for spelling, option in described.options.items() if option.value}
    return "\n".join([_table("options", {name: each.options for name, each in every.items()}),
                      _table("operands", operands), _table("values", values),
                      Path(__file__).with_suffix(".bash").read_text()])


if __name__ == "__main__":
    print(_script(), end="")
