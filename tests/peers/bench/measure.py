"""What a run costs the host, and what a sample or a region costs the guest."""

import os
import shlex
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from support import BAREPERF, bareperf
from support.running import environment

RUNS = 3
PERIOD = 10007


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float  # The peak of the largest process.


def cost_of(argv, folder):
    started = time.monotonic()
    with subprocess.Popen(argv, cwd=folder, env=environment(), stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        complaints = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, complaints.decode(errors="replace")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def least_cost(argv, folder):
    return Cost(*map(min, zip(*(cost_of(argv, folder) for _ in range(RUNS)))))


def bareperf_cost(line, folder):
    return least_cost([BAREPERF, *shlex.split(line)], folder)


def _interrupts(run, folder):
    """What RUN returns, and the instructions and accesses of each NMI in it."""
    log = folder / "nmi.log"
    log.write_text("")
    return run(log), [tuple(map(int, line.split())) for line in log.read_text().splitlines()]


def sample_cost(run, folder):
    """The median instructions and accesses of the NMI handler in RUN, which takes a log's path."""
    return tuple(map(statistics.median_low, zip(*_interrupts(run, folder)[1])))


def pebs_sample_cost(model, folder):
    """All the instructions of all interrupts, for each sample."""
    run, interrupts = _interrupts(
        lambda log: bareperf("record -e instructions:pp -c 101 hotspots", model=model,
                             env={"BAREPERF_NMI_LOG": str(log)}), folder)
    return round(sum(each[0] for each in interrupts) / run.one("profile")["samples"], 1)


def bareperf_sample_cost(model, folder):
    return sample_cost(lambda log: bareperf(f"record -e instructions -c {PERIOD} hotspots",
                                            model=model, env={"BAREPERF_NMI_LOG": str(log)}),
                       folder)


def boundary_costs(model):
    """The instructions that a pair of markers takes with two events, and a call's breakpoints."""
    run = bareperf("stat -e instructions,branches --function function",
                   Path(__file__).with_name("boundaries.asm"), model=model)
    cost = {each["name"]: round(each["overhead"] / each["calls"])
            for each in run.of("region", event="instructions")}
    return cost["around markers"] - cost["inner"], cost["around a call"] - cost["inner"]
