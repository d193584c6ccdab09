"""What two counters add to a task switch: the library beside Linux, on the same emulated CPUs."""

import re
import subprocess
from pathlib import Path

from peers import linux
from peers.bench.peer import ONE_INSTRUCTION_A_NANOSECOND
from support.library import boot

MODELS = ("skylake", "zen4")

# Tracing would add instructions, so it has runs of its own.
SCRIPT = """/linux_switch 0
/linux_switch 2
for counters in 0 2; do
    perf stat -x, -a -e msr:read_msr,msr:write_msr,msr:rdpmc /linux_switch $counters 2>&1
done"""
MOUNT_TRACEFS = "/bin/busybox mount -t tracefs tracefs /sys/kernel/tracing"


def _library(model):
    return [int(line.split()[0]) for line in boot("tests/task_switch.elf", model).splitlines()]


def _linux(model, program, folder):
    output = linux.run(linux.command(folder, f"{MOUNT_TRACEFS}\n{SCRIPT}", model, [program])
                       + ONE_INSTRUCTION_A_NANOSECOND)
    runs = [tuple(map(int, run)) for run in re.findall(r"(\d+) switches (\d+) ns", output)]
    accesses = [int(count) for count in re.findall(r"^(\d+),,msr:", output, re.MULTILINE)]
    assert (len(runs), len(accesses)) == (4, 6), output
    without, counted = (nanoseconds / switches for switches, nanoseconds in runs[:2])
    return [round(counted - without), round((sum(accesses[3:]) - sum(accesses[:3])) / runs[3][0])]


def table(folder):
    program = folder / "linux_switch"
    subprocess.run(["gcc", "-O2", "-static", "-o", program,
                    Path(__file__).with_name("linux_switch.c")], check=True)
    return [("", "libpmu", "Linux", "Ratio"),
            *((f"{name} a switch, {model}", f"{ours:,}", f"{theirs:,}", f"{theirs / ours:.1f}")
              for model in MODELS
              for name, ours, theirs in zip(("Instructions", "MSR and counter accesses"),
                                            _library(model), _linux(model, program, folder),
                                            strict=True))]
