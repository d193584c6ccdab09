"""A long program's rehearsal as its measurement: see kernel/measure/rehearsal.h."""

import pytest

from support import bareperf
from support.workloads import build, output, write

# It faults in two pages a turn, with vectors that straddle lines, which a later run does not.
PROGRAM = """
#include <stdio.h>
#include <x86intrin.h>
_Alignas(64) char from[4 << 20], to[4 << 20];
int main(int argc, char **argv)
{
    long turns = 30000000 + (argc > 1 ? __rdtsc() % 1000003 : 0);

    for (unsigned i = 0; i < sizeof(to); i += 4096)
        _mm_storeu_si128((void *)&to[i + 56], _mm_loadu_si128((void *)&from[i + 56]));
    asm volatile("1: dec %0; jnz 1b" : "+r"(turns));
    return puts("done") < 0;
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rehearsal")
    return build(folder, "long", "gcc -O1 -static", write(folder, "long.c", PROGRAM))


def test_it_counts_what_a_later_run_does_and_its_output_comes_once(program):
    misses = "-e L1-dcache-loads,L1-dcache-load-misses,cache-misses,branch-misses --warmup 0"
    run = bareperf(" ; ".join(f"stat {options} {program}" for options in (
        "-e instructions", "-e instructions --warmup 1", misses, f"{misses} -r 2")))
    assert run.counts(0) == run.counts(1) and run.one("count", command=0)["exact"]
    assert list(run.counts(2).values()) == pytest.approx(
        [each["readings"][0] for each in run.of("count", command=3)], abs=2)
    assert [output(run, command) for command in range(4)] == [b"done\n"] * 4

    # Only a counted rehearsal has no time of its own, and takes two instructions for a tick.
    instructions = run.counts(0)["instructions"]
    rehearsed, run_again = (run.one("time", command=each)["tsc"] for each in (0, 1))
    assert instructions // 2 - 1000 < rehearsed < instructions // 2 < run_again


def test_a_program_that_reads_the_real_tsc_keeps_its_warm_up(program):
    count = bareperf(f"stat -e instructions {program} tsc").one("count")
    assert count["doubt"] == "it varied from run to run"
