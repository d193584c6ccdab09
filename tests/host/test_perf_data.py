"""perf.data as its readers see it: order, times, header, and perf's subcommands."""

import itertools
import json
import re
import subprocess

import pytest

from support import bareperf, read_log
from support.perf import perf
from support.workloads import write

PHASES = """
global workload_run, first, second
%macro phase 1
%1: dec ecx
    jnz %1
    ret
%endmacro
    phase first
    phase second
workload_run:
    mov ecx, 1000000
    call first
    mov ecx, 2000000
    call second
    mov ecx, 1000000
    jmp first
"""

# What FlameGraph's collapser, speedscope and the Firefox Profiler each need of a sample's heading.
HEADING = re.compile(r"(\S+) +(\d+) +\[(\d+)\] +(\d+\.\d+): +(\d+) +(\S+): *")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("perf-data")
    phases = write(folder, "phases.asm", PHASES)
    bareperf(f"stat -e cycles {phases} ; record -g -e instructions,branches -c 2003 {phases}",
             cwd=folder, log="serial.log")
    return folder


pytestmark = pytest.mark.xdist_group("perf-data")


def samples(folder, event):
    """The time, period and function of each, as `perf script` prints them by default."""
    blocks = [block.split("\n") for block in perf("script --ns", folder).strip().split("\n\n")]
    found = [(HEADING.fullmatch(block[0]), block[1].split()[1]) for block in blocks]
    return [(float(heading[4]), int(heading[5]), place.split("+")[0]) for heading, place in found
            if heading[6] == event]


@pytest.mark.parametrize("event, total", [("instructions", 8e6), ("branches", 4e6)])
def test_samples_come_in_order_with_their_times_and_weights(folder, event, total):
    times, periods, functions = zip(*samples(folder, event))
    streaks = [(name, len(list(group))) for name, group in itertools.groupby(functions)]
    assert [name for name, _ in streaks] == ["first", "second", "first"]
    assert [length / len(times) for _, length in streaks] == pytest.approx([.25, .5, .25], abs=.01)
    assert sum(periods) == pytest.approx(total, rel=0.002)
    assert all(earlier < later for earlier, later in itertools.pairwise(times))
    seconds = read_log(folder / "serial.log").one("time")["nanoseconds"] / 1e9
    assert seconds < times[-1] - times[0] < 3 * seconds, "the handler's time is in it"


def test_the_header_describes_the_run(folder):
    header = perf("report --header-only -I", folder)
    for line in ("hostname : bareperf", "arch : x86_64", "nrcpus online : 1", "GenuineIntel,6,",
                 "cmdline : bareperf record phases.asm", "name = branches", "CPU 0: Core ID 0",
                 "time of first sample : 1.0"):
        assert line in header


@pytest.mark.parametrize("arguments, expected", [
    ("report --stdio --sort socket,cpu,dso", "phases"), ("report --stdio --time 0%-20%", "first"),
    ("report --stats", "SAMPLE events"), ("report -D", "PERF_RECORD_SAMPLE"),
    ("report --tasks", "phases.asm"), ("evlist -v", "branches: type: 4"),
    ("buildid-list", "bareperf"), ("annotate --stdio -s second", "jne"),
    ("script --show-mmap-events --show-task-events", "PERF_RECORD_EXIT"),
    ("c2c report --stdio", "Total records")])
def test_perfs_subcommands_take_it(folder, arguments, expected):
    assert expected in perf(arguments, folder)


def test_perf_rewrites_and_converts_every_sample(folder):
    total = sum(profile["samples"] for profile in read_log(folder / "serial.log").of("profile"))
    perf("data convert --force --to-json out.json", folder)
    assert len(json.loads((folder / "out.json").read_text())["samples"]) == total
    (folder / "injected").mkdir()
    perf("inject -b -o injected/perf.data", folder)
    assert len(perf("script -G -F ip", folder / "injected").splitlines()) == total


def test_perf_diff_takes_it(folder):
    shown = subprocess.run(["perf", "diff", "perf.data", "perf.data"], cwd=folder, text=True,
                           capture_output=True, check=True).stdout
    assert re.search(r"(49|50)\.\d\d% +\+0\.00% .* second", shown)


def test_the_log_stays_small_however_many_samples_there_are(tmp_path):
    """At 115,200 baud, 30 kB take under three seconds."""
    run = bareperf("record -e instructions -c 199 hotspots 40M", cwd=tmp_path)
    assert run.one("profile")["samples"] > 200_000 and len(run.raw_log) < 30_000
