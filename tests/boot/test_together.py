"""`--together`: several CPUs at once."""

import itertools
import os
import re

import pytest

from support import KERNEL, bareperf
from support.programs import natively
from support.workloads import EXAMPLES, SOURCES, build, error, output, write

TOGETHER = "stat -a --together -e instructions"

# None gets past the loop unless all run at once.
MEETING = """#include <bareperf.h>
#include <stdio.h>
#include <stdlib.h>
static _Atomic unsigned arrived;
static char way;
void workload_setup(int argc, char **argv) { way = argv[1][0]; }
void workload_run(void)
{
    unsigned index = bareperf_cpu_index();

    for (arrived++; arrived < bareperf_cpu_count();)
        continue;
    BAREPERF_BEGIN("own");
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"((unsigned){1000 * (index + 1)}));
    BAREPERF_END("own");
    if (way == 'f' && index == 1)
        *(volatile int *)0 = 1;
    while (way == 'f' || (way == 'l' && index == 2))
        __asm__("cli");
    for (int i = 0; i < 1000; i++) {
        volatile unsigned *mine = malloc(64);

        *mine = index;
        for (int look = 0; look < 20; look++)
            if (*mine != index)
                abort();
        free((void *)mine);
    }
    printf("%u of %u\\n", index, bareperf_cpu_count());
}
"""


@pytest.fixture
def meeting(tmp_path):
    return write(tmp_path, "meeting.c", MEETING)


def total(run, command, event):
    return run.one("total", command=command, event=event)["value"]


def test_a_function_runs_on_every_cpu_at_once_and_knows_which(meeting):
    run = bareperf(f"{TOGETHER} {meeting} ok ; stat -C 1,2 --together {meeting} ok ; "
                   f"stat {meeting} ok", smp=3)
    assert [sorted(output(run, at).decode().splitlines()) for at in range(3)] == [
        ["0 of 3", "1 of 3", "2 of 3"], ["0 of 2", "1 of 2"], ["0 of 1"]]
    counts = run.of("count", command=0)
    assert total(run, 0, "instructions") == sum(count["value"] for count in counts)
    assert not any(count["exact"] for count in counts) and "timing" in counts[0]["doubt"]
    first, second, third = (each["value"] for each in run.of("region", command=0))
    assert second - first == third - second == 2000
    assert run.one("region_total", command=0)["calls"] == 3


@pytest.mark.parametrize("model", ["skylake", "k8", "alderlake"])
def test_work_that_shares_nothing_stays_exact(model):
    run = bareperf(f"{TOGETHER},branches -r 3 loop 5000", smp=2, model=model)
    assert [(count["value"], count["exact"]) for count in run.of("count")] == [
        (10_000, True), (5000, True)] * 2


@pytest.mark.parametrize("command", [TOGETHER, "record -a --together -e instructions -c 5003"])
def test_a_fault_or_the_limit_on_one_cpu_stops_them_all(command, meeting):
    run = bareperf(f"{command} --warmup 0 {meeting} fault ; {command} --warmup 0 --limit 0.5 "
                   f"{meeting} loop ; {TOGETHER} loop 1000", smp=3, status=3)
    assert run.statuses() == [3, 124, 0]
    assert "null pointer" in error(run, 0) and "stopped in workload_run" in error(run, 1)
    assert total(run, 2, "instructions") == 6000


def test_false_sharing_has_many_times_the_misses_of_its_padded_twin():
    line = f"{TOGETHER},L1-dcache-load-misses {EXAMPLES / 'counters.c'}"
    run = bareperf(f"{line} shared ; {line} padded", smp=2)
    assert total(run, 0, "L1-dcache-load-misses") > 1000 * total(run, 1, "L1-dcache-load-misses")
    assert all(count["value"] > 3_000_000 for count in run.of("count", event="instructions"))


@pytest.mark.slow
def test_a_sibling_that_takes_part_is_not_called_parked():
    run = bareperf("emulate -- -nic none -serial stdio -device isa-debug-exit,iobase=0xf4 "
                   "-smp 2,threads=2 -kernel", KERNEL, "-append",
                   f"{TOGETHER} loop 10 ; stat -e instructions loop 10", status=None)
    assert re.findall(r"SMT sibling (\w+)", run.stdout) == ["running", "running", "parked"]


def test_pingpong_moves_a_line_for_each_hit_and_needs_a_pair():
    run = bareperf("stat -a --together -e L1-dcache-load-misses pingpong 1000 ; stat pingpong",
                   smp=2, status=2)
    assert [count["value"] >= 999 for count in run.of("count")] == [True, True]
    assert "ns a round trip (modelled)" in run.stdout and "needs CPUs in pairs" in error(run, 1)


def test_record_gives_each_cpu_its_own_samples():
    run = bareperf("record -a --together -e instructions -c 10007", EXAMPLES / "counters.c",
                   "padded", smp=2)
    assert [run.of("function", cpu=cpu)[0]["name"] for cpu in (0, 1)] == ["count", "count"]
    assert all(each["samples"] > 300 for each in run.of("profile"))


def test_tasks_on_several_cpus_behave_as_under_linux(tmp_path):
    build(tmp_path, "tasks", "gcc -O1", SOURCES / "tasks.c")
    run = bareperf(f"{TOGETHER} -r 3 ./tasks ; {TOGETHER} nproc", cwd=tmp_path, smp=3)
    assert output(run) == natively("./tasks", tmp_path).stdout and output(run, 1) == b"3\n"


def test_they_do_so_too_on_cpus_that_truly_run_at_once(tmp_path):
    """The emulator's CPUs take turns unless they are pinned, which would hide most races."""
    build(tmp_path, "tasks", "gcc -O1", SOURCES / "tasks.c")
    hosts = itertools.islice(itertools.cycle(os.sched_getaffinity(0)), 3)
    run = bareperf(f"{TOGETHER} -r 3 ./tasks", cwd=tmp_path, smp=3, pin=",".join(map(str, hosts)))
    assert output(run) == natively("./tasks", tmp_path).stdout


@pytest.mark.parametrize("way, status, words", [
    ("unmaps", 0, ""), ("pins", 0, ""), ("sleeps", 0, ""), ("faults", 3, "in fault+"),
    ("spins", 124, "timed out")])
def test_what_one_thread_does_reaches_the_others(way, status, words, tmp_path):
    program = build(tmp_path, "rivals", "gcc -O1", SOURCES / "rivals.c")
    run = bareperf(f"{TOGETHER} --limit {1 if status == 124 else 100} {program} {way} ; "
                   f"{TOGETHER} loop 1000", smp=2, status=status)
    assert run.statuses() == [status, 0] and words in run.stderr


@pytest.mark.slow
def test_a_limit_names_the_thread_in_system_calls_and_not_the_one_that_waits(tmp_path):
    program = build(tmp_path, "rivals", "gcc -O1 -static", SOURCES / "rivals.c")
    run = bareperf(" ; ".join([f"{TOGETHER} --limit 1 {program} calls"] * 3), smp=2, status=124)
    for command in range(3):
        assert "getppid+" in error(run, command) or "call_for_ever+" in error(run, command)


def test_the_kernels_own_addition_is_atomic_and_a_sleeper_wakes_by_anothers_work(tmp_path):
    program = build(tmp_path, "rivals", "gcc -O1", SOURCES / "rivals.c")
    bareperf(f"{TOGETHER}:uk {program} adds ; {TOGETHER} --clock work --limit 60 {program} sleeps",
             smp=2)


@pytest.mark.parametrize("code", ['"mov %0, %%cr8" : : "r"(15L)', '"lidt %0" : : "m"(nothing)'])
def test_the_first_cpu_is_put_right_before_it_waits_for_the_others(code, tmp_path):
    source = write(tmp_path, "wrecks.c", f"""#include <bareperf.h>
        char nothing[10];
        void workload_run(void) {{
            if (bareperf_cpu_index()) for (volatile int i = 0; i < 1000000; i++) continue;
            else __asm__ volatile({code});
        }}""")
    assert total(bareperf(TOGETHER, source, smp=2), 0, "instructions") > 1_000_000


def test_a_static_variable_is_constructed_once(tmp_path):
    bareperf(TOGETHER, write(tmp_path, "once.cpp", """static int made;
        struct Slow { Slow() { made++; for (volatile int i = 0; i < 10000;) i = i + 1; } };
        extern "C" void workload_run() { static Slow slow; }
        extern "C" int workload_check() { return made != 1; }"""), smp=2)


def test_cpus_in_turn_start_equally_cold(tmp_path):
    source = write(tmp_path, "lines.c", """volatile char bytes[256 * 64];
        void workload_run(void) { for (int i = 0; i < 256; i++) bytes[64 * i]++; }""")
    run = bareperf("stat -a --warmup 0 -e L1-dcache-load-misses", source, smp=2)
    assert [count["value"] for count in run.of("count")] == [256, 256]


@pytest.mark.slow
def test_the_limit_may_stop_a_cpu_in_the_middle_of_an_interrupt(tmp_path):
    source = write(tmp_path, "storm.c", """#include <pthread.h>
        #include <sys/mman.h>
        static void *spin(void *unused) { for (;;) continue; }
        int main(void) {
            char *page = mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            pthread_t thread;
            for (int i = *page = 0; i < 7; i++) pthread_create(&thread, 0, spin, 0);
            for (;;) mprotect(page, 1, PROT_WRITE);
        }""")
    run = bareperf(f"{TOGETHER} --sweep ms=100..199 --limit 0.{{ms}} {source}", smp=8, status=124)
    assert [each["status"] for each in run.of("outcome")] == [124] * 100


def test_a_function_is_counted_whole_while_threads_move_between_cpus(tmp_path):
    program = build(tmp_path, "leaving", "g++ -O2", SOURCES / "leaving.cpp")
    line = f"-e instructions --function ways::yields {program} yields 100000 1000"
    run = bareperf(f"stat {line} ; stat -a --together {line}", smp=2)
    alone = run.one("region", command=0, name="ways::yields")
    shared = run.one("region_total", command=1, name="ways::yields")
    assert shared["calls"] == alone["calls"] == 9
    assert shared["value"] == pytest.approx(alone["value"], rel=0.001)


def test_together_needs_its_cpus():
    assert "add -a or -C" in error(bareperf("stat --together loop 1", status=2))
