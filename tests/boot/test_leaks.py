"""What ring-0 code changes in the CPU is gone before the next run."""

import pytest

from support import bareperf
from support.cable import waiting_machine
from support.workloads import assembly, stats


def register(name, bit):
    return f"mov rax, {name}", f"mov {name}, rax", bit


def msr(number, bit):
    return f"mov ecx, {number:#x}\n rdmsr", "wrmsr", bit


def apic(offset, bit):
    return msr(0x800 + offset // 16, bit)


# How to read it into RAX, how to write it, and a bit that the image has clear.
CHANGES = {
    "cr0-ts": register("cr0", 3), "cr0-em": register("cr0", 2), "cr0-cd": register("cr0", 30),
    "cr4-tsd": register("cr4", 2), "cr8": register("cr8", 1),
    "dr0": register("dr0", 12), "dr7": register("dr7", 0),
    "pat": msr(0x277, 0), "tsc-aux": msr(0xc0000103, 20), "kernel-gs": msr(0xc0000102, 30),
    "error-entry": apic(0x370, 7), "timer-divide": apic(0x3e0, 3),
    "timer-mode": apic(0x320, 17),
}


def sets_once(read, write, bit):
    """Faults if an earlier run's bit is still set, or if the bit cannot be set."""
    return (f"{read}\n bts eax, {bit}\n jc .bad\n {write}\n {read}\n bt eax, {bit}\n jc .done\n"
            ".bad: ud2\n.done:")


@pytest.mark.parametrize("model", ["skylake", "zen4"])
def test_each_run_finds_the_register_as_it_was(model, tmp_path):
    files = [assembly(tmp_path, f"{name}.asm", sets_once(*change))
             for name, change in CHANGES.items()]
    run = bareperf(f"apic=x2apic {stats(*files, options='-r 2 -e instructions')}", model=model,
                   status=None)
    assert dict(zip(CHANGES, run.statuses())) == dict.fromkeys(CHANGES, 0)


WRECKERS = {
    "priority": "mov eax, 15\n mov cr8, rax",
    "no-fpu": "mov rax, cr0\n or al, 0xc\n mov cr0, rax",
    "no-sse": "mov rax, cr4\n btr eax, 9\n mov cr4, rax",
    "no-avx": "xor ecx, ecx\n mov eax, 3\n xor edx, edx\n xsetbv",
    "no-apic": "mov ecx, 0x1b\n rdmsr\n btr eax, 11\n wrmsr",
    "x2apic": "mov ecx, 0x1b\n rdmsr\n bts eax, 10\n wrmsr",
    "no-idt": "push 0\n push 0\n lidt [rsp]\n add rsp, 16",
    "no-gdt": "push 0\n push 0\n lgdt [rsp]\n add rsp, 16",
    "guarded-debug-registers": "mov eax, 0x2400\n mov dr7, rax",
}


@pytest.mark.parametrize("name", WRECKERS)
def test_the_next_command_has_vectors_interrupts_faults_and_a_limit(name, tmp_path):
    wrecker = assembly(tmp_path, "wrecker.asm", WRECKERS[name])
    after_a_fault = assembly(tmp_path, "faults.asm", WRECKERS["priority"] + "\n ud2")
    vectors = assembly(tmp_path, "vectors.asm", "addps xmm0, xmm1\n vaddps ymm0, ymm1, ymm2\n fld1")
    run = bareperf(f"{stats(wrecker, after_a_fault, vectors)} ; "
                   "record --pmi vector -e instructions -c 10007 loop 500000 ; "
                   "stat --limit 0.05 loop 1000G", status=3)
    assert run.statuses() == [0, 3, 0, 0, 124]
    assert run.counts(2) == {"instructions": 3} and run.one("profile")["samples"] == 99


def test_a_workload_with_its_own_gdt_can_fault_and_time_out(tmp_path):
    own_gdt = ("sub rsp, 128\n sgdt [rsp]\n mov rsi, [rsp + 2]\n lea rdi, [rsp + 16]\n"
               "mov [rsp + 2], rdi\n mov ecx, 7\n rep movsq\n lgdt [rsp]\n")
    run = bareperf(stats(assembly(tmp_path, "faults.asm", own_gdt + "ud2"),
                         assembly(tmp_path, "spins.asm", own_gdt + "jmp $"), "loop 5",
                         options="--limit 1 -e instructions"), status=3, timeout=30)
    assert run.statuses() == [3, 124, 0]


def test_a_snippet_leaks_nothing_but_its_one_time_init_lasts_for_its_command():
    def once(bit):
        return f"mov rax, dr0; bts eax, {bit}; jnc 1f; ud2; 1: mov dr0, rax"

    finds_bit = "mov rax, dr0; bt eax, 5; jc 1f; ud2; 1:"
    run = bareperf(f"bench -asm_init '{once(4)}' -asm nop ; "
                   f"bench -asm_one_time_init '{once(5)}' -asm_init '{finds_bit}' -asm nop ; "
                   f"bench -asm_init '{once(5)}' -asm nop")
    assert run.statuses() == [0, 0, 0]


def test_the_shell_answers_after_a_workload_blocked_its_interrupts(tmp_path):
    blocker = assembly(tmp_path, "blocker.asm", WRECKERS["priority"])
    with waiting_machine() as cable:
        cable.run(stats(blocker), timeout=60)
        assert cable.run(stats("loop 7"), timeout=60).counts() == {"instructions": 14}


@pytest.mark.slow
def test_the_alarm_of_a_long_limit_stays_out_of_a_long_run(tmp_path):
    """A 32-bit comparator would ring after 2^31 of the HPET's 10 ns ticks, about 21 seconds."""
    await_25_changes_of_the_rtcs_seconds = (
        "mov cl, 25\n.poll: xor eax, eax\n out 0x70, al\n in al, 0x71\n cmp al, dl\n mov dl, al\n"
        "setne al\n sub cl, al\n jnz .poll")
    workload = assembly(tmp_path, "long.asm", await_25_changes_of_the_rtcs_seconds)
    counts = bareperf(f"stat --warmup 0 --limit 600 -e instructions,branches {workload}").counts()
    assert counts["instructions"] == 1 + 8 * counts["branches"]
