# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs a few lines of assembly on the emulator, inside guest.asm, whose macros they use."""

import struct
import subprocess
import tempfile
import time
from pathlib import Path

from bareperf_host.emulator import qemu as emulator
from bareperf_host.machines import qemu_machine

GP, UD = "#GP", "#UD"
FAULTS = {6: UD, 13: GP}
FINISHED = 0x10 << 1 | 1
TIME_LIMIT_SECONDS = 120

USR, OS, EDGE, INT, ENABLE, INVERT = (1 << bit for bit in (16, 17, 18, 20, 22, 23))
ON = ENABLE | OS | USR
INSTRUCTIONS = 0xC0
INTEL_CYCLES, INTEL_BRANCHES, INTEL_BRANCH_MISSES = 0x3C, 0xC4, 0xC5

PMC0, PERFEVTSEL0, FIXED_CTR0, A_PMC0 = 0xC1, 0x186, 0x309, 0x4C1
FIXED_CTRL, GLOBAL_STATUS, GLOBAL_CTRL, STATUS_RESET = 0x38D, 0x38E, 0x38F, 0x390
AMD_SEL0, AMD_CTR0, AMD_EXTENDED0 = 0xC0010000, 0xC0010004, 0xC0010200

# The enabling WRMSR, and the three moves that prepare the disabling one.
WINDOW = 4

NO_PREFETCH = "write 0x1a4, 1\n"


def _build(folder, body, model, faults=(), cpus=1):
    """Returns QEMU's command line, for use in FOLDER."""
    Path(folder, "body.asm").write_text(body)
    subprocess.run(["nasm", "-o", "guest", Path(__file__).with_name("guest.asm")], cwd=folder,
                   check=True)
    return [*emulator.command(str(model), faults), *qemu_machine.BARE_BOARD, "-smp", str(cpus),
            "-m", "128M", "-no-reboot", "-kernel", "guest", "-debugcon", "file:results",
            "-device", "isa-debug-exit,iobase=0xf4"]


def _results(folder, command):
    qemu = subprocess.run(command, cwd=folder, capture_output=True, text=True,
                          timeout=TIME_LIMIT_SECONDS)
    assert (qemu.returncode, qemu.stderr) == (FINISHED, "")
    results = Path(folder, "results").read_bytes()
    return [FAULTS.get(fault, value) for fault, value in struct.iter_unpack("<BQ", results)]


def run(body, model="skylake", faults=(), cpus=1, options=()):
    """What BODY reports, in order: a number, or GP or UD where it took that fault."""
    with tempfile.TemporaryDirectory() as folder:
        return _results(folder, [*_build(folder, body, model, faults, cpus), *options])


def run_with_migration(before, after, model, faults=()):
    """What AFTER reports on a second QEMU, to which the machine moves once BEFORE has run."""
    body = f"{before}\nshow 0\nstays:\nin al, RESULT_PORT\ncmp al, 1\njne stays\n{after}"
    with tempfile.TemporaryDirectory() as folder:
        command, results = _build(folder, body, model, faults), Path(folder, "results")
        with subprocess.Popen(["timeout", str(TIME_LIMIT_SECONDS), *command, "-monitor", "stdio"],
                              cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
            while first.poll() is None and not (results.exists() and results.stat().st_size == 9):
                time.sleep(0.01)
            first.communicate(b"migrate file:state\nquit\n")
        return _results(folder, [*command, "-incoming", "file:state",
                                 "-global", "isa-debugcon.readback=1"])


def intel_window(selectors, work):
    """Counts WORK on Intel's first general counters, and reports each."""
    counters = range(len(selectors))
    return "\n".join([
        f"write {GLOBAL_CTRL}, 0",
        *(f"write {PERFEVTSEL0 + n}, {selectors[n]}\nwrite {PMC0 + n}, 0" for n in counters),
        f"write {GLOBAL_CTRL}, {(1 << len(selectors)) - 1}", work, f"write {GLOBAL_CTRL}, 0",
        *(f"read {PMC0 + n}" for n in counters), ""])


def lone_window(selector_address, counter_address, selector, work, start=0):
    """Counts WORK on one counter through its own enable bit, and reports it."""
    return (f"write {counter_address}, {start}\nwrite {selector_address}, {selector}\n{work}\n"
            f"write {selector_address}, 0\nread {counter_address}\n")


def intel_lone(selector, work, start=0, index=0):
    return lone_window(PERFEVTSEL0 + index, PMC0 + index, selector, work, start)


def amd_lone(selector, work, start=0, index=0):
    return lone_window(AMD_SEL0 + index, AMD_CTR0 + index, selector, work, start)
