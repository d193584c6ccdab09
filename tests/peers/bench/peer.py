"""bareperf beside Linux perf, on the same emulated Skylake."""

import bisect
import re
import subprocess
from pathlib import Path

from bareperf_host.emulator import qemu as emulator
from bareperf_host.machines import qemu_machine
from bareperf_host.options.machine import MIB, MIN_MEMORY
from peers import linux
from peers.bench import measure
from support import KERNEL, bareperf, read_log

MODEL = "skylake"
ITERATIONS = 50_000_000
LOOP_INSTRUCTIONS = 2 * ITERATIONS
REPEATS = 5
MEMORY_SIZES_MIB = range(MIN_MEMORY // MIB, 257, 16)
STARVED_SECONDS = 120

# Linux's clock then ticks once in 4 million instructions, however slow the emulator is.
ONE_INSTRUCTION_A_NANOSECOND = ["-icount", "shift=0,sleep=off"]
FIRST_COUNT = "perf stat -x, -e instructions /bin/busybox true 2>&1"


def _least_memory(works):
    index = bisect.bisect_left(MEMORY_SIZES_MIB, True, key=works)
    assert index < len(MEMORY_SIZES_MIB), "no size of memory gave a result"
    return MEMORY_SIZES_MIB[index]


def _power_on_seconds(folder):
    """QEMU alone, as for Linux. The image powers off when it has printed its result."""
    log = folder / "power-on.log"
    argv = [*emulator.command(MODEL, []), *qemu_machine.BARE_BOARD, "-machine", "sata=off",
            "-m", "512M", "-serial", f"file:{log}", "-kernel", KERNEL,
            "-append", "stat -e instructions empty"]
    seconds = measure.least_cost(argv, folder).seconds
    assert read_log(log).counts() == {"instructions": 0}
    return seconds


def _bareperf(folder):
    run = bareperf("stat -e instructions empty ; "
                   f"stat -e instructions -r {REPEATS} loop {ITERATIONS}", model=MODEL)
    loop = run.one("count", command=1)
    return [run.one("count", command=0)["raw"], *measure.boundary_costs(MODEL),
            loop["min"] - LOOP_INSTRUCTIONS, loop["max"] - loop["min"],
            *measure.bareperf_sample_cost(MODEL, folder),
            _power_on_seconds(folder),
            measure.bareperf_cost(f"--on emulator --model {MODEL} stat -e instructions empty",
                                  folder).seconds,
            _least_memory(lambda size: bareperf("stat -e instructions empty", model=MODEL,
                                                memory=size, status=None).status == 0)]


def _linux_counts(folder):
    """Those of the empty region, and those of the loop."""
    program = folder / "perf_events"
    subprocess.run(["gcc", "-O2", "-static", "-o", program,
                    Path(__file__).with_name("perf_events.c")], check=True)
    script = f"/perf_events 0 {REPEATS}\n/perf_events {ITERATIONS} {REPEATS}"
    output = linux.run(linux.command(folder, script, MODEL, [program])
                       + ONE_INSTRUCTION_A_NANOSECOND)
    return ([int(count) for count in re.findall(rf"^{iterations} (\d+)$", output, re.MULTILINE)]
            for iterations in (0, ITERATIONS))


def _linux_sample_cost(folder):
    argv = linux.command(folder, f"{linux.RECORD} -e instructions:u -c {measure.PERIOD} /known",
                         MODEL, [linux.build_known(folder)])
    return measure.sample_cost(
        lambda log: linux.run([*argv, "-global", f"bareperf-x86_64-cpu.nmi-log={log}"]), folder)


def _linux_works_in(size, folder):
    try:
        output = linux.run(linux.command(folder, FIRST_COUNT, MODEL, memory_mib=size),
                           STARVED_SECONDS)
    except subprocess.SubprocessError:
        return False
    return bool(re.search(r"^\d+,,instructions", output, re.MULTILINE))


def _linux(folder):
    empty, loop = _linux_counts(folder)
    seconds = measure.least_cost(linux.command(folder, FIRST_COUNT, MODEL), folder).seconds
    return [min(empty), min(empty), min(empty),
            min(loop) - min(empty) - LOOP_INSTRUCTIONS, max(loop) - min(loop),
            *_linux_sample_cost(folder), seconds, seconds,
            _least_memory(lambda size: _linux_works_in(size, folder))]


def _figure(value):
    return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"


def table(folder):
    names = ["Instructions counted for an empty region",
             "Instructions a pair of markers", "Instructions a call under `--function`",
             "Excess on a loop of 100 million instructions", f"Spread of {REPEATS} such runs",
             "Instructions a sample", "MSR, counter and APIC accesses a sample",
             "Seconds from power-on to a result", "The same, with bareperf's host command",
             "Memory needed, MiB"]
    return [("", "bareperf", "Linux perf", "Ratio"),
            *((name, _figure(ours), _figure(theirs), f"{theirs / ours:.1f}" if ours else "-")
              for name, ours, theirs in zip(names, _bareperf(folder), _linux(folder), strict=True))]
