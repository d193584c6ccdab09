"""A reading that the workload, the firmware or the image itself has disturbed is never a result."""

import pytest

from support import bareperf
from support.workloads import assembly, error, stats, write, wrmsr

TURNS = "mov ecx, 1000\n dec ecx\n jnz $ - 2"
REREAD_AND_REWRITE = "mov ecx, {0:#x}\n rdmsr\n mov r8, rax\n mov r9, rdx\n {1}\n {2}\n" \
    "mov rax, r8\n mov rdx, r9\n mov ecx, {0:#x}\n wrmsr"


def for_a_while(msr, value):
    """It puts the old value back, and so leaves no trace."""
    return REREAD_AND_REWRITE.format(msr, wrmsr(msr, value), TURNS)


# The code, the events that it spoils, and the cause. `branches` is on general counter 0.
INTEL = [(wrmsr(0x186, 0x4300c0), ["branches"], "select was rewritten"),
         (for_a_while(0x186, 0), ["branches"], "select was rewritten"),
         (wrmsr(0xc1, 0), ["branches"], "overwritten"),
         (wrmsr(0x309, 0), ["instructions"], "overwritten"),
         (wrmsr(0x38d, 0), ["instructions"], "control was rewritten"),
         (wrmsr(0x38f, 0), ["branches", "instructions"], "stopped"),
         (for_a_while(0x38f, 1), ["instructions"], "stopped")]
AMD = [(wrmsr(0xc0010000, 0x4300c0), ["branches"], "select was rewritten"),
       (for_a_while(0xc0010001, 0), ["instructions"], "select was rewritten"),
       (wrmsr(0xc0010005, 0), ["instructions"], "overwritten")]
ZEN4 = [*AMD, (wrmsr(0xc0010201, 0), ["branches"], "overwritten"),
        (wrmsr(0xc0000301, 0), ["branches", "instructions"], "stopped")]


@pytest.mark.parametrize("model, cases", [("skylake", INTEL), ("k8", AMD), ("zen4", ZEN4)])
def test_a_write_to_the_pmu_costs_the_events_that_it_spoils(model, cases, tmp_path):
    files = [assembly(tmp_path, f"{index}.asm", f"{TURNS}\n {code}\n {TURNS}")
             for index, (code, _, _) in enumerate(cases)]
    run = bareperf(stats(*files, "loop 1000", options="-e branches,instructions"), model=model,
                   status=1)
    for command, (_, disturbed, cause) in enumerate(cases):
        refused = run.of("count", command=command, status="not-counted")
        assert [count["event"] for count in refused] == disturbed
        assert all(cause in count["reason"] and "value" not in count for count in refused)
        assert cause in error(run, command)
    assert run.statuses() == [1] * len(cases) + [0]
    assert run.counts(len(cases)) == {"branches": 1000, "instructions": 2000}


def test_a_write_that_changes_no_counter_in_use_is_measured(tmp_path):
    harmless = assembly(tmp_path, "harmless.asm", f"{wrmsr(0x189, 0x4300c0)}\n {TURNS}")
    lookalike = assembly(tmp_path, "lookalike.asm", "mov ecx, 0x38f\n mov eax, 0x300f")
    run = bareperf(stats(harmless, lookalike))
    assert [(count["value"], count["exact"]) for count in run.of("count")] == [
        (4 + 1 + 2000, True), (2, True)]


def test_bytes_that_only_look_like_a_hindrance_hinder_nothing(tmp_path):
    lookalike = assembly(tmp_path, "lookalike.asm", f"mov esi, 0x230f\n {for_a_while(0x38f, 0)}")
    assert "stopped" in error(bareperf(stats(lookalike), status=1))


@pytest.mark.parametrize("hindrance", [
    "xor eax, eax\n mov dr7, rax", "push 0\n push 0\n lidt [rsp]\n add rsp, 16",
    "xor r8d, r8d\n mov dr7, r8", "push 0\n push 0\n mov r8, rsp\n lidt [r8]\n add rsp, 16",
    f"{wrmsr(0xc0000103, 0)}\n times 64 wrmsr",
    f"mov ebx, 100000\n.more: {wrmsr(0xc0000103, 0)}\n dec ebx\n jnz .more"])
def test_writes_that_cannot_be_watched_leave_a_doubt_and_a_stop_is_still_seen(hindrance, tmp_path):
    harmless = assembly(tmp_path, "harmless.asm", f"{hindrance}\n {wrmsr(0xc0000103, 0)}")
    stopper = assembly(tmp_path, "stopper.asm", f"{hindrance}\n {wrmsr(0x38f, 0)}")
    run = bareperf(stats(harmless, stopper), status=1)
    assert run.statuses() == [0, 1] and "stopped" in error(run, 1)
    assert "watched" in run.one("count", command=0, exact=False)["doubt"]


def test_the_breakpoints_time_is_not_held_against_the_limit(tmp_path):
    writes = assembly(tmp_path, "writes.asm",
                      f"mov ebx, 90000\n.more: {wrmsr(0xc0000103, 0)}\n dec ebx\n jnz .more")
    assert bareperf(stats(writes, options="--limit 0.3 -e instructions")).one("count")["exact"]


def test_a_clock_that_was_set_gives_no_elapsed_time(tmp_path):
    run = bareperf(stats(assembly(tmp_path, "clock.asm", wrmsr(0x10, 0))))
    assert run.counts() == {"instructions": 4} and not run.of("time")
    assert "elapsed time is refused" in run.stderr


def test_a_snippets_init_may_hinder_the_watch_and_its_later_copies_are_watched():
    own_idt = "push 0; push 0; lidt [rsp]"
    run = bareperf(f"bench -asm_init '{own_idt}' -asm 'mov ecx, 0xc0000103; wrmsr' ; "
                   "bench -asm_init 'mov ebx, 0xc0000103' "
                   "-asm 'mov ecx, ebx; xor eax, eax; xor edx, edx; wrmsr; mov ebx, 0x309'",
                   status=1)
    assert run.statuses() == [0, 1] and "overwritten" in error(run, 1)
    assert run.one("bench", command=0, event="instructions", exact=False)["value"] == 2


def test_record_and_bench_refuse_it_too(tmp_path):
    stopper = assembly(tmp_path, "stopper.asm", f"{wrmsr(0x38f, 0)}\n {TURNS}")
    run = bareperf(f"record -e instructions {stopper} ; record -e instructions -c 1009 {stopper} ; "
                   "bench -unroll_count 5 -asm 'mov ecx, 0x38f; xor eax, eax; xor edx, edx; wrmsr'",
                   status=1)
    assert run.statuses() == [1, 1, 1] and not run.of("profile")
    assert all("stopped" in error(run, command) for command in range(3))
    assert [record["status"] for record in run.of("unsampled")] == ["not-counted"] * 2
    assert not any("value" in record for record in run.of("bench"))


def test_no_event_counted_is_no_success():
    run = bareperf("stat -e page-faults,uncore_cbox/event=0x0/ loop 5 ; bench -e cs -asm nop ; "
                   "stat -e instructions,uncore_cbox/event=0x0/,cycles:pp,sched:sched_switch,"
                   "cpu/event=0xcd,umask=1,ldlat=30/ loop 5", status=77)
    assert run.statuses() == [77, 77, 0] and "no event was counted" in error(run)
    assert run.counts(2) == {"instructions": 10} and len(run.of("count", command=2)) == 5


@pytest.mark.parametrize("warm_ups, misses", [(0, (1 << 20) // 64), (1, 0)])
def test_every_pass_starts_from_the_same_state(warm_ups, misses):
    """Four general counters: the fifth event has a pass of its own."""
    others = "r01c4,r02c4,r04c4,r08c4"
    run = bareperf(f"stat --warmup {warm_ups} -e cache-misses,{others} stream 1M ; "
                   f"stat --warmup {warm_ups} -e {others},cache-misses stream 1M")
    first, last = run.of("count", event="cache-misses")
    assert (first["pass"], last["pass"]) == (0, 1)
    assert first["value"] == last["value"] == pytest.approx(misses, abs=8)


def test_a_run_with_an_smi_is_made_again():
    run = bareperf("stat -r 20 -e instructions loop 100000", fault="smi")
    count, noise = run.one("count"), run.one("noise")
    assert (count["min"], count["max"], count["exact"]) == (200_000, 200_000, True)
    assert noise["runs"] == 20 and noise["repeated_runs"] == noise["disturbed_runs"] > 0


def test_an_smi_on_one_cpu_of_a_team_is_reported_for_that_cpu():
    run = bareperf("stat -a --together -r 20 -e instructions loop 10000", smp=2, fault="smi@1")
    calm, disturbed = run.of("noise")
    assert calm["smis"] == 0 < disturbed["smis"]
    assert calm["disturbed_runs"] == disturbed["disturbed_runs"] >= calm["repeated_runs"] > 0
    assert "CPU 1: runs that were disturbed by an SMI" in run.stderr and "CPU 0:" not in run.stderr


def test_one_run_is_not_exact_where_smis_come_and_cannot_be_seen():
    run = bareperf(stats("loop 1000", options="--warmup 0 -e instructions"), model="zen2",
                   fault="smi")
    assert "only one run" in run.one("count", exact=False)["doubt"]


def test_a_workload_that_always_brings_an_interrupt_is_refused(tmp_path):
    nmi_to_itself = wrmsr(0x830, 0x400)
    workload = assembly(tmp_path, "nmi.asm", f"{nmi_to_itself}\n {TURNS}")
    run = bareperf(f"apic=x2apic {stats(workload)}", status=1)
    assert "interrupt" in run.one("count", status="not-counted")["reason"]


@pytest.mark.parametrize("model, fault, event, doubt", [
    ("skylake", "overcount", "instructions", "miscounts"),
    ("zen2", "overcount", "instructions", "miscounts"),
    ("skylake", "ignore-rings", "instructions:k", "rings")])
def test_exact_must_be_earned_on_the_machine_at_hand(model, fault, event, doubt):
    request = f"stat -e {event} loop 10000 ; bench -e {event} -asm nop"
    healthy = bareperf(request, model=model)
    assert healthy.one("count")["exact"] and healthy.one("bench")["exact"]
    run = bareperf(request, model=model, fault=fault)
    for record in (run.one("count"), run.one("bench")):
        assert not record["exact"] and doubt in record["doubt"]
    assert "is not exact" in run.stderr


def test_a_count_that_varies_is_not_exact_and_equals_no_number(tmp_path):
    """CR2 outlives a run, so the runs take 5 and 105 instructions in turn."""
    workload = assembly(tmp_path, "varies.asm", "mov rax, cr2\n xor eax, 1\n mov cr2, rax\n"
                        "test al, 1\n jz .done\n times 100 nop\n.done:")
    run = bareperf(f"stat -r 2 -e instructions --expect instructions==55 {workload} ; "
                   + stats(workload), status=1)
    repeated, single = run.of("count")
    assert (repeated["value"], sorted(repeated["readings"])) == (55, [5, 105])
    assert not repeated["exact"] and not single["exact"] and "varied" in single["doubt"]
    assert run.one("expect")["result"] == "fail" and "from 5 to 105" in run.stdout


SORTS = """
#include <stdlib.h>
#include <string.h>
static int numbers[100];
static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
void *volatile block;
int workload_setup(int argc, char **argv) { block = malloc(9); return 0; }
void workload_run(void) { qsort(numbers, 100, sizeof(int), order); if (!block) abort(); }
"""


def test_a_note_names_the_stand_ins_that_ran_inside_the_window(tmp_path):
    notes = bareperf(stats(write(tmp_path, "sorts.c", SORTS))).stderr
    assert "own plain qsort," in notes and "malloc" not in notes and "abort" not in notes
    assert "own plain" not in bareperf(stats(assembly(tmp_path, "nop.asm", "nop"))).stderr
