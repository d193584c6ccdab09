"""`stat -r` keeps its readings, and a run's state is its own."""

import statistics

import pytest

from support import bareperf
from support.workloads import output, write

# A run cannot keep a variable, so this one counts its turns in an MSR that the image leaves alone.
# It loops 1,000 times in the first, and 100 less in each later one, after 6 instructions.
SHRINKING = """
global workload_run
workload_run:
    mov ecx, 0x175 ; IA32_SYSENTER_ESP
    rdmsr
    lea esi, [rax - 1000]
    add eax, 100
    wrmsr
    neg esi
.again:
    dec esi
    jnz .again
    ret
"""


@pytest.mark.parametrize("runs", [1, 3, 4])
def test_the_readings_come_in_order_with_their_median(runs, tmp_path):
    source = write(tmp_path, "shrinking.asm", SHRINKING)
    row = bareperf(f"stat --warmup 0 -r {runs} -e instructions", source).one("count")
    expected = [6 + 2 * (1000 - 100 * turn) for turn in range(runs)]
    assert row["readings"] == expected and row["median"] == statistics.median(expected)
    assert (row["min"], row["max"]) == (expected[-1], expected[0])


def test_a_record_lists_a_hundred_readings_and_only_under_r():
    run = bareperf("stat -r 101 -e branches loop 5 ; stat -e branches loop 5 ; "
                   "stat -r 2 -e stalled-cycles-backend empty", status=77)
    many, single, missing = run.of("count")
    assert (many["runs"], many["readings"], many["median"]) == (101, [5] * 100, 5)
    assert not {"readings", "median"} & (set(single) | set(missing))


def test_the_most_repeats_fit_the_least_memory():
    row = bareperf("stat -r 100000 empty", memory="16M").one("count", event="instructions")
    assert (row["runs"], row["max"]) == (100_000, 0)


def test_events_that_are_not_supported_take_no_room():
    events = ",".join(["branches", *["stalled-cycles-backend"] * 40])
    run = bareperf(f"stat -r 100000 -e {events} empty", memory="16M")
    assert run.one("count", event="branches")["runs"] == 100_000


@pytest.mark.parametrize("options", ["-a", "-e " + ",".join(["branches"] * 40)], ids=len)
def test_readings_that_do_not_fit_are_refused_before_the_workload_runs(options):
    run = bareperf(f"stat -r 100000 {options} loop {2**60}", memory="16M", smp=3, status=2,
                   timeout=60)
    assert "not enough memory for the readings" in run.stderr


WRECKS_GS = """
global workload_run
workload_run:
    pop rbx
    mov eax, 0xbad000
    xor edx, edx
    mov ecx, 0xc0000101 ; IA32_GS_BASE
    wrmsr
    inc ecx             ; IA32_KERNEL_GS_BASE
    wrmsr
    swapgs
    xor esp, esp
    jmp rbx
"""

USES_GS = r"""
#include <asm/prctl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void)
{
    static long word = 42;
    long before = -1, after, seen;
    syscall(SYS_arch_prctl, ARCH_GET_GS, &before);
    syscall(SYS_arch_prctl, ARCH_SET_GS, &word);
    syscall(SYS_arch_prctl, ARCH_GET_GS, &after);
    __asm__ volatile("mov %%gs:0, %0" : "=r"(seen));
    printf("%ld %d %ld\n", before, after == (long)&word, seen);
    return before != 0;
}
"""


def test_no_workload_can_hide_its_context_from_the_image(tmp_path):
    wrecker = write(tmp_path, "wrecks.asm", WRECKS_GS)
    program = write(tmp_path, "uses.c", USES_GS)
    run = bareperf(f"stat -a -e instructions {wrecker} ; record -a -c 1009 {wrecker} ; "
                   f"stat -a -r 2 -e instructions {program}", smp=3)
    assert [row["value"] for row in run.of("count", command=0)] == [10 - 1] * 3  # less a RET
    assert output(run, 2) == b"0 1 42\n"
