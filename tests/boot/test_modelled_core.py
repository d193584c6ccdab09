"""The emulator's timing and its account of issue slots, as a user meets them."""

import subprocess
from pathlib import Path

import pytest

from support import bareperf
from support.workloads import build, output, write

UNMODELLED = "the emulator does not model it"

# Intel's optimisation manual: latencies of 1, 3 and 5; one multiplier, two load ports, four slots.
# A store's data is back after a load's latency.
SKYLAKE_CYCLES = {
    "add rax, rbx; add rbx, rax": 2,
    "add rax, rbx; add rcx, rbx; add rdx, rbx; add r8, rbx": 1,
    "imul rax, rax; xor eax, eax": 1,
    "imul rax, rbx, 3; imul rcx, rbx, 3": 2,
    "imul rax, rax; cmp rax, 1; setc bl; movzx eax, bl": 6,
    "adcx rax, rbx; setc cl; movzx ebx, cl": 3,
    "mov r14, [r14]": 5,
    "mov rax, [r14]; mov rbx, [r14]": 1,
    "add qword ptr [rdi], 1": 6,
}


def bench(events, snippets, *options, model="skylake"):
    words = [word for snippet in snippets for word in (
        ";", "bench", "-e", events, "-asm_init", "mov [r14], r14", "-asm", snippet, *options)]
    return [float(each["value"]) for each in bareperf(*words[1:], model=model).of("bench")]


def test_chains_take_their_latency_and_the_rest_their_ports():
    assert bench("cycles", SKYLAKE_CYCLES) == pytest.approx([*SKYLAKE_CYCLES.values()], abs=0.05)


def test_independent_misses_overlap_and_dependent_ones_do_not():
    """Memory is 200 cycles away, and ten lines can be on their way."""
    flush = ("-asm_late_init", "wbinvd", "-unroll_count", "100")
    load = "mov rax, [rsi]; add rsi, 1088"
    apart, chained = bench("cycles", [load, f"{load}; add rsi, rax"], *flush)
    assert 20 <= apart < 30 and 200 < chained < 220


def test_code_beyond_the_instruction_cache_misses_once_a_line():
    line = ["8*|nop dword ptr [rax + rax + 0x1000]|"]
    assert bench("L1-icache-load-misses", line, "-unroll_count", "100") == [0]
    assert bench("L1-icache-load-misses", line, "-unroll_count", "2000") == [1]


READ_IN_ORDER = """
static char data[32 << 20];
void workload_run(void)
{
    for (unsigned long i = 0; i < sizeof(data); i += 64)
        (void)*(volatile char *)&data[i];
}
"""


def test_memory_read_in_order_takes_few_cycles_a_line(tmp_path):
    source = write(tmp_path, "read.c", READ_IN_ORDER)
    stat = "stat -e cycles,mem_load_retired.l3_miss"
    run = bareperf(f"{stat} {source} ; {stat} --prefetchers off {source}")
    (cycles, misses), (_, misses_without) = (run.counts(each).values() for each in (0, 1))
    lines = (32 << 20) // 64
    assert cycles < 30 * lines and misses < 10 and lines <= misses_without < lines + 10


def skylake_slots(cycles, retired, undelivered, issued, recovering):
    bad = issued - retired + 4 * recovering
    return 4 * cycles, [retired, bad, undelivered, 4 * cycles - retired - bad - undelivered]


def icelake_slots(slots, *kinds):
    return slots, kinds


def zen4_slots(cycles, retired, dispatched, front_end, back_end):
    return 6 * cycles, [retired, dispatched - retired, front_end, back_end]


# The vendors' events for level 1, and their formulas: all slots, and those of each kind.
TOP_DOWN = {"skylake": ("cycles,r02c2,r019c,r010e,r010d", skylake_slots),
            "icelake": ("r01a4,r02c2,r04a4,r019c,r02a4", icelake_slots),
            "zen4": ("cycles,rc1,r07aa,r1000001a0,r100001ea0", zen4_slots)}
RETIRING, BAD_SPECULATION, FRONT_END, BACK_END = range(4)
LOOP = "global workload_run\nworkload_run:\nmov ecx, {}\n.again:\n{}\ndec ecx\njnz .again\nret\n"
BOUND_BY = {
    RETIRING: LOOP.format(1000, "%rep 20\nadd eax, 1\nmov edx, [rsp]\nxor esi, esi\n%endrep"),
    BAD_SPECULATION: LOOP.format(9000, "imul eax, 1664525\nadd eax, 1013904223\njs .on\nnop\n.on:"),
    FRONT_END: LOOP.format(10, "times 20000 mov rax, 1 << 40"),
    BACK_END: LOOP.format(1000, "times 20 imul eax, eax"),
}


@pytest.mark.parametrize("model", TOP_DOWN)
def test_every_slot_is_of_one_kind_and_the_bottleneck_has_most(tmp_path, model):
    events, formula = TOP_DOWN[model]
    sources = [write(tmp_path, f"{kind}.asm", text) for kind, text in BOUND_BY.items()]
    run = bareperf(" ; ".join(f"stat -e {events} {source}" for source in sources), model=model)
    for kind in BOUND_BY:
        slots, kinds = formula(*run.counts(kind).values())
        assert sum(kinds) == pytest.approx(slots, abs=100) and min(kinds) > -100
        assert kinds[kind] > slots / 2, (kind, kinds)


def test_code_that_misses_costs_the_front_end_nothing_behind_a_chain(tmp_path):
    source = write(tmp_path, "chain.asm", LOOP.format(3, "times 200000 imul eax, eax"))
    run = bareperf(f"stat -e r01a4,r019c {source}", model="icelake")
    slots, undelivered = run.counts().values()
    assert undelivered < slots / 10


def test_each_string_instruction_finds_its_lines_anew():
    string = "clflush [r14]; mov rdi, r14; mov ecx, 4; rep stosq"
    assert bench("cache-misses", [string], "-unroll_count", "100") == [1]


def test_an_event_that_the_model_lacks_has_no_count_anywhere():
    lacking = "idq.dsb_uops"
    run = bareperf(f"stat -e instructions,{lacking} --expect '{lacking} == 0' loop 10 ; "
                   f"bench -e r0879 -asm nop ; record -e {lacking} loop 10 ; list {lacking}",
                   status=None)
    assert run.statuses() == [1, 77, 77, 0] and run.counts(0) == {"instructions": 20}
    assert run.one("count", event=lacking)["reason"] == run.one("bench")["reason"] == UNMODELLED
    assert UNMODELLED in run.one("error", command=2)["message"]
    assert run.one("event", event=lacking)["status"] == "not-supported"


def test_each_kind_of_core_has_its_own_modelled_events():
    run = bareperf("stat -a -e r0074 loop 1000", model="alderlake", smp=2, status=None)
    assert [(each["cpu"], each["event"]) for each in run.of("count") if "value" in each] == [
        (1, "r0074")]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_a_time_is_worked_out_if_it_is_asked_for_and_else_called_rough(model):
    """A step of the chase waits for memory, 200 cycles away at 3 GHz."""
    events = ("cycles", "instructions," * 6 + "duration_time", "cycles:u")
    run = bareperf(" ; ".join(f"stat -e {event} chase 64M" for event in events), model=model)
    counted, asked, rough = run.of("time")
    assert asked["tsc"] == pytest.approx(counted["tsc"], rel=0.001) and "rough" not in asked
    assert rough["rough"] and rough["tsc"] < counted["tsc"] / 10
    assert run.stdout.count("rough without cycles") == 1


@pytest.mark.parametrize("name", ["rounding", "strings"])
def test_the_quick_paths_compute_what_the_hosts_cpu_does(tmp_path, name):
    program = build(tmp_path, name, "gcc -O1", Path(__file__).with_name("workloads") / f"{name}.c")
    run = bareperf(f"stat -e instructions --warmup 0 {program}")
    assert output(run) == subprocess.check_output([program])
