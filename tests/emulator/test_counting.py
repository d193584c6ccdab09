# SPDX-License-Identifier: GPL-2.0-or-later
"""What the model counts. Expected values are worked out from the guest's instructions."""

import pytest

from emulator.guest import (AMD_EXTENDED0, EDGE, ENABLE, FIXED_CTR0, FIXED_CTRL, GLOBAL_CTRL, GP,
                            INSTRUCTIONS, INTEL_BRANCHES, INTEL_BRANCH_MISSES, INTEL_CYCLES, INVERT,
                            NO_PREFETCH, ON, OS, UD, USR, WINDOW, amd_lone, intel_lone,
                            intel_window, lone_window, run)

EXACT = [ON | INSTRUCTIONS, ON | INTEL_BRANCHES]
LLC = [ON | 0x4F2E, ON | 0x412E]
LOADS_BEYOND_L2 = [ON | 0x10D1, ON | 0x20D1]  # All, and those that miss the last level too.
LOAD = "mov eax, [esi]"
MIB = 1 << 20
TIMED_SPIN = "rdtsc\nmov ebx, eax\nspin 100000\nrdtsc\nsub eax, ebx\nshow eax\n"

# A branch that is taken every other time.
PATTERN = "mov ebx, 200\n..@turn: test bl, 1\njz $ + 3\nnop\ndec ebx\njnz ..@turn"

# A branch on the top bit of a linear congruential generator, 10,000 times.
RANDOM_BRANCHES = """
    mov ebx, 1
    mov ebp, 10000
..@again{0}:
    imul ebx, 1664525
    add ebx, 1013904223
    js $ + 3
    nop
    dec ebp
    jnz ..@again{0}
"""


@pytest.mark.parametrize("model", ["yonah", "core2", "skylake", "lunarlake", "kvm-intel"])
def test_intel_counts_a_loop_exactly(model):
    body = intel_lone(EXACT[0], "spin 5000") + intel_lone(EXACT[1], "spin 5000", index=1)
    assert run(body, model) == [WINDOW + 10001, 5000]


@pytest.mark.parametrize("model", ["k7", "k8", "bulldozer", "zen2", "zen4"])
def test_amd_counts_a_loop_exactly(model):
    body = amd_lone(ON | INSTRUCTIONS, "spin 5000") + amd_lone(ON | 0xC2, "spin 5000", index=3)
    assert run(body, model) == [WINDOW + 10001, 5000]


@pytest.mark.parametrize("length", [0, 1, 200000])
def test_a_rep_string_counts_once(length):
    work = f"mov ecx, {length}\nmov edi, BUFFER\nrep stosb"
    assert run(intel_window(EXACT, work)) == [WINDOW + 3, 0]


def test_a_faulting_instruction_does_not_count():
    ud2_handler, gp_handler = 3, 4
    work = "nop\nud2\nmov ecx, 0xc9\nrdmsr\nmov byte [fault], NO_FAULT"
    assert run(intel_window(EXACT, work)) == [WINDOW + 3 + ud2_handler + gp_handler, 2]


def test_an_instruction_that_qemu_restarts_counts_once():
    """It does so for a device's register, and for a store into the code that is running."""
    work = "mov eax, [LVT_PMI]\nnop\nmov byte [$ + 8], 0x90\nnop\nnop"
    assert run(intel_window(EXACT, work)) == [WINDOW + 5, 0]


def test_rings_are_counted_apart():
    selectors = [ENABLE | ring | event for event in (INSTRUCTIONS, INTEL_BRANCHES)
                 for ring in (USR, OS)]
    counts = run(intel_window(selectors, "enter_user\nspin 100\nleave_user"))
    assert counts == [201 + 1, WINDOW + 6 + 1, 100 + 1, 2]


def test_rdpmc_in_ring_3_needs_cr4_pce():
    attempt = "enter_user\nread_pmc 0\nleave_user\n"
    assert run(f"write 0xc1, 7\n{attempt}mov eax, 0x100\nmov cr4, eax\n{attempt}") == [GP, 7]


def test_sixteen_cpus_start():
    assert run("run_other_cpu 1\n.wait: pause\ncmp dword [other_done], 15\njb .wait\n"
               "show [other_done]", cpus=16) == [15]


def test_guest_only_counts_nothing_in_the_host():
    guest_only, host_only = 1 << 40, 1 << 41
    body = "".join(amd_lone(ON | INSTRUCTIONS | bits, "nop")
                   for bits in (guest_only, host_only, guest_only | host_only))
    assert run(body, "zen2") == [0, WINDOW + 1, WINDOW + 1]


def test_family_15h_counts_cycles_on_its_first_three_counters_only():
    body = "".join(lone_window(AMD_EXTENDED0 + 2 * n, AMD_EXTENDED0 + 2 * n + 1, ON | 0x76, "nop")
                   for n in range(6))
    assert [count > 0 for count in run(body, "bulldozer")] == [True] * 3 + [False] * 3


def test_misses_follow_the_working_set():
    """The second sweep of each size finds it in L2, in the LLC, and nowhere."""
    sizes = (MIB // 4, 2 * MIB, 16 * MIB)
    counts = run(NO_PREFETCH + "".join(intel_window(LOADS_BEYOND_L2, f"sweep {size}, {LOAD}") * 2
                                       for size in sizes))
    lines = [size // 64 for size in sizes]
    assert [counts[2:4], counts[6:8], counts[10:12]] == [[0, 0], [lines[1], 0], [lines[2]] * 2]


@pytest.mark.parametrize("flush", ["sweep 4096, clflush [esi]\n", "wbinvd\n"])
def test_a_flush_forces_misses(flush):
    window = intel_window(LOADS_BEYOND_L2, f"sweep 4096, {LOAD}")
    assert run(NO_PREFETCH + window * 2 + flush + window) == [64, 64, 0, 0, 64, 64]


def test_a_stream_is_prefetched_from_its_third_line_and_still_comes_from_memory():
    loads_from_memory, misses = run(
        intel_window([LOADS_BEYOND_L2[1], LLC[1]], f"sweep {MIB}, {LOAD}"))
    assert loads_from_memory == 2
    assert 0 < misses - MIB // 64 < 4, "the window's own code misses too"


def test_random_branches_miss_half_the_time_and_loops_do_not():
    selectors = [ON | INTEL_BRANCH_MISSES]
    random, loop = run(intel_window(selectors, RANDOM_BRANCHES.format(0))
                       + intel_window(selectors, "spin 10000"))
    assert 4500 < random < 5500
    assert loop < 20


def test_the_prediction_barrier_makes_a_learnt_branch_miss_again():
    learn = "mov ebp, 3\n..@learn:\n" + intel_window([ON | INTEL_BRANCH_MISSES], PATTERN)
    barrier_before_last = "cmp ebp, 2\njne ..@on\nwrite 0x49, 1\n..@on:\ndec ebp\njnz ..@learn\n"
    cold, warm, cold_again, unreadable = run(learn + barrier_before_last + "read 0x49")
    assert cold == pytest.approx(cold_again, abs=2) and warm < cold - 2 and unreadable == GP


def test_modelled_events_repeat_after_one_warm_up_whatever_runs_between():
    selectors = [ON | INTEL_CYCLES, ON | INTEL_BRANCH_MISSES, *LLC]
    work = f"sweep {3 * MIB}, {LOAD}\nsweep 4096, clflush [esi]\n{RANDOM_BRANCHES.format(0)}"
    between = "".join(f"call measure\nspin {n}\nsweep {n * MIB}, inc dword [esi]\n"
                      for n in range(1, 7))
    counts = run(f"jmp main\nmeasure:\n{intel_window(selectors, work)}ret\nmain:\n{between}")
    assert all(counts[4:8])
    assert counts[4:] == counts[4:8] * 5


def test_threshold_invert_and_edge():
    def at_least(count):
        return ON | INSTRUCTIONS | count << 24

    selectors = [ON | INTEL_CYCLES, ON | INSTRUCTIONS, at_least(1) | INVERT,
                 *map(at_least, (1, 2, 3, 4, 5))]
    work = "spin 1000\nsweep 65536, mfence"
    cycles, instructions, idle, *busy, edges = run(
        intel_window(selectors, work) + intel_window([at_least(1) | EDGE], work), "icelake")
    assert busy[0] + idle == cycles
    assert sum(busy) == instructions
    assert busy == sorted(busy, reverse=True)
    assert 1024 <= edges < busy[0]  # Each of the 1,024 fences ends a run of busy cycles.


def test_the_clocks_keep_step():
    mperf, aperf, tsc = 0xE7, 0xE8, 0x10
    clocks = [FIXED_CTR0 + 1, aperf, FIXED_CTR0 + 2, mperf, tsc]
    snapshot = "".join(f"read {clock}\n" for clock in clocks)
    values = run(f"write {FIXED_CTRL}, 0x330\nwrite {GLOBAL_CTRL}, 6 << 32\n"
                 f"{snapshot * 2}spin 600000\n{snapshot}")
    cycles, actual, *references = (after - before for before, after in zip(values[5:], values[10:]))
    assert cycles == actual > 600000
    assert references == [pytest.approx(cycles / 1.2, abs=10)] * 3


def test_the_tsc_advances_alike_in_every_boot_while_nothing_counts():
    body = f"write {GLOBAL_CTRL}, 0\n{TIMED_SPIN}"
    first, second = run(body), run(body)
    assert first == second
    assert first[0] > 50000


def test_the_tsc_is_real_time_until_the_pmu_is_touched():
    """The emulator needs far longer for an iteration than the one cycle that the model gives it."""
    real, modelled = run(f"{TIMED_SPIN}write {GLOBAL_CTRL}, 0\n{TIMED_SPIN}")
    assert real > 2 * modelled


def test_counts_are_exact_under_icount():
    body = "read 0x1b\n" + intel_lone(ON | INSTRUCTIONS, "spin 5000")
    assert run(body, options=["-icount", "shift=0"])[1] == WINDOW + 10001


def test_a_halt_advances_the_tsc_but_not_mperf():
    fifth_of_a_second = 24_000_000 // 5  # The timer runs from leaf 0x15's crystal.
    timer = ("mov eax, 0x15\ncpuid\nmov dword [APIC_SVR], 0x1ff\nmov dword [APIC + 0x3e0], 0xb\n"
             "mov dword [APIC + 0x320], PMI_VECTOR\n"
             f"mov dword [APIC + 0x380], {fifth_of_a_second}\n")
    snapshot = "read 0x10\nread 0xe7\n"
    tsc, mperf, later_tsc, later_mperf = run(
        f"write {GLOBAL_CTRL}, 0\n{snapshot}{timer}sti\nhlt\ncli\n{snapshot}")
    assert later_mperf - mperf < 100_000
    assert later_tsc - tsc > 3_000_000_000 // 20


@pytest.mark.parametrize("model, outcome", [("k8", UD), ("core2", UD), ("skylake", 3)])
def test_a_model_has_only_its_own_instructions(model, outcome):
    assert run("mov ebx, 7\nmov dword [idt + 6 * 8], KERNEL_CODE << 16 | (.skip - $$)\n"
               "popcnt eax, ebx\njmp .done\n.skip: mov byte [fault], 6\n.done: show eax",
               model) == [outcome]
