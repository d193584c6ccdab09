"""`bench`. Expected values are the instructions and branches that one copy plainly has."""

import re

import pytest

from support import MODELS, ROOT, bareperf

ADDS = "-asm 'ADD RAX, RBX; ADD RBX, RAX'"
LINE = re.compile(r".+: -?\d+\.\d\d")
QUICK = "-unroll_count 10 -n_measurements 1 -warm_up_count 0"
REGISTERS = ("rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp",
             *(f"r{number}" for number in range(8, 16)))


def bench(*commands, **keywords):
    return bareperf(" ; ".join(f"bench {command}" for command in commands), **keywords)


def values(run, command=0):
    return {record["event"]: record.get("value") for record in run.of("bench", command=command)}


def instructions(run):
    return [record["value"] for record in run.of("bench", event="instructions")]


def unless(condition):
    """Code that faults unless the flags meet CONDITION."""
    return f"j{condition} 1f; ud2; 1:"


def set_all(registers):
    return "".join(f"mov {name}, {0x1000 + REGISTERS.index(name)};" for name in registers)


def check_all(registers):
    return "".join(f"cmp {name}, {0x1000 + REGISTERS.index(name)}; {unless('e')}"
                   for name in registers)


@pytest.mark.parametrize("model", [*MODELS, "alderlake", "lunarlake"])
def test_two_additions_and_the_registers_on_every_model(model):
    free = [name for name in REGISTERS if name not in ("r8", "r9", "r10", "r11")]
    run = bench(ADDS,
                f"{QUICK} -asm_init '{set_all(REGISTERS)}' -asm '{check_all(REGISTERS)}'",
                f"{QUICK} -asm_late_init '{set_all(REGISTERS)}' -asm '{check_all(REGISTERS)}'",
                f"{QUICK} -no_mem -asm_init '{set_all(free)}' -asm '{check_all(free)}'",
                f"{QUICK} -asm_init stc -asm '{unless('c')}'", model=model)
    assert run.stdout.splitlines()[0] == "instructions: 2.00"
    assert all(LINE.fullmatch(line) for line in run.stdout.splitlines())
    assert list(values(run)) == ["instructions", "cycles"] and values(run)["cycles"] > 0
    assert instructions(run) == [2, 32, 32, 24, 1]
    assert [record.get("modelled") for record in run.of("bench", command=0)] == [None, True]
    assert "modelled by the emulator" in run.stderr
    assert run.one("noise", command=0)["runs"] == 20 and "bareperf: noise: " in run.stderr


def test_how_copies_are_counted():
    cases = {
        "-unroll_count 1": 2,
        "-unroll 7 -loop 13": 2,
        "-basic_mode": 2,
        "-basic_mode -unroll 10 -loop 5": 2 + (1 + 2 * 5) / 50,  # MOV, and DEC and JNZ each round
        "-no_normalization -unroll 7 -loop 13": 2 * 7 * 13,
        "-asm_init '9*|nop|' -asm_late_init '5*|nop|' -df -usr 1 -os 0": 2,
        "-median -n_measurements 4": 2,
    }
    assert instructions(bench(*(f"{ADDS} {case}" for case in cases))) == list(cases.values())


def test_the_memory_areas_alignment_and_the_order_of_the_parts():
    pointers = ("r14", "rdi", "rsi", "rsp", "rbp")
    edges = [f"qword ptr [{name} {offset}]" for name in pointers
             for offset in ("- 0x80000", "+ 0x7fff8")]
    write = "".join(f"mov {edge}, {index};" for index, edge in enumerate(edges))
    read = "".join(f"cmp {edge}, {index}; {unless('e')}" for index, edge in enumerate(edges))
    aligned = f"0: lea rax, [rip + 0b]; and eax, 63; cmp eax, 37; {unless('e')} .balign 64"
    run = bench(f"{QUICK} -asm_one_time_init '{write}' -asm '{read}'",
                f"{QUICK} -loop 2 -asm_init '|5' -asm_late_init '|3' -alignment_offset 37 "
                f"-asm '{aligned}'",
                "-asm_one_time_init 'inc qword ptr [r14]' -asm_init 'inc qword ptr [r14 + 8]' "
                "-asm_late_init 'mov rax, [r14]; mov rbx, [r14 + 8]; cmp rbx, 3 + 2 * (4 + 5)' "
                f"-asm '{unless('ne')}' -initial_warm_up_count 3 -warm_up 4 -n_meas 5", status=3)
    assert run.statuses() == [0, 0, 3]
    assert (run.one("fault")["rax"], run.one("fault")["rbx"]) == ("0x1", hex(21))


def test_aggregates_of_runs_that_differ():
    """Run n of the ten executes 2 * n * n more instructions, in the window that comes second."""
    squares = ("-asm '' -unroll 1 -warm_up 0 -e instructions -asm_init 'inc qword ptr [r14]; "
               "mov rcx, [r14]; xor eax, eax; sub rcx, 10; cmovl rcx, rax; imul rcx, rcx; inc rcx' "
               "-asm_late_init '1: dec rcx; jnz 1b'")
    falling = ("-asm '' -unroll 8 -n_meas 1 -warm_up 0 -e instructions -asm_init 'mov ecx, 2; "
               "sub rcx, [r14]; inc qword ptr [r14]' -asm_late_init '1: dec rcx; jnz 1b'")
    run = bench(squares, f"{squares} -median", f"{squares} -min", f"{squares} -max -range -verbose",
                falling)
    assert run.stdout.splitlines() == [
        f"instructions: {2 * (9 + 16 + 25 + 36 + 49 + 64) / 6:.2f}", "instructions: 72.00",
        "instructions: 2.00", "instructions: 200.00 [2.00;200.00]", "instructions: -0.25"]
    assert values(run, 4) == {"instructions": -0.25}
    shorter, longer = ([int(word) for word in line.split(":")[-1].split()]
                       for line in run.stderr.splitlines() if " window:" in line)
    assert [b - a for a, b in zip(shorter, longer)] == [2 * n * n for n in range(1, 11)]


def test_a_config_file_reads_the_same_however_it_was_saved(tmp_path):
    text = (ROOT / "docs/examples/counters.cfg").read_text()
    windows = text.replace("\n", "\r\n")
    saved = [text.encode(), windows.encode("utf-8-sig"), windows.encode("utf-16"),
             windows.rstrip().encode("utf-16-be"), (windows + "# \xb5ops\r\n").encode("cp1252"),
             text.replace("\n", " \r").replace(" ", "\t").encode()]
    for index, content in enumerate(saved):
        (tmp_path / f"{index}.txt").write_bytes(content)
    run = bench(*(f"-asm 'nop; jmp 1f; 1:' -unroll 50 -config {index}.txt"
                  for index in range(len(saved))), cwd=tmp_path)
    for index in range(len(saved)):
        assert list(values(run, index)) == re.findall(r"^\w\w\.\S+ (\w+)", text, re.MULTILINE)
        assert (values(run, index)["INST_RETIRED"], values(run, index)["BRANCHES"]) == (2, 1)


def test_events_beyond_the_counters_take_more_passes(tmp_path):
    (tmp_path / "amd.cfg").write_text("".join(f"0C0.00.CTR=1 I{n}\n0C2.00.CTR=2 \"B\",{n}\n"
                                              for n in range(5)) + "0C0.00.CTR=9 NOWHERE\n")
    run = bench("-asm '|4; jmp 1f; 1:' -config amd.cfg -e branches,cache-misses -f -remove_empty "
                "-unroll 20", model="zen2", cwd=tmp_path)
    assert [line for line in run.stdout.splitlines() if line[0] in 'I"b'] == [
        "Instructions retired: 2.00", "branches: 1.00",
        *(line for n in range(5) for line in (f"I{n}: 2.00", f'"B",{n}: 1.00'))]
    assert {record["pass"] for record in run.of("bench") if "pass" in record} == set(range(5))
    assert values(run)["instructions"] == 2 and values(run)["cache-misses"] == 0
    assert "cache-misses" not in run.stdout and "NOWHERE" not in run.stdout
    assert run.one("bench", event="NOWHERE")["status"] == "not-supported"
    assert run.one("bench", event="ref-cycles")["status"] == "substitute"
    assert "NOWHERE is not supported" in run.stderr
    assert "Reference cycles is a substitute" in run.stderr


def test_msr_counters_are_set_up_read_and_put_back(tmp_path):
    """The K8's fourth counter, programmed by hand, stands in for an uncore one."""
    (tmp_path / "msr.cfg").write_text("msr_C0010003=0x4300C0 msr_C0010007 RETIRED\n"
                                      "msr_0xC0010003=0x4300C2 msr_0xC0010007 TAKEN\n"
                                      "msr_186=0x4300C0 msr_C0010007 REFUSED\n"
                                      "msr_C0000102=5 msr_C0000102 STILL\n")
    read_back = f"mov ecx, 0xC0000102; rdmsr; test eax, eax; {unless('z')}"
    run = bench("-asm 'nop; nop; jmp 1f; 1:' -unroll 20 -msr_config msr.cfg -e instructions",
                f"{QUICK} -asm '{read_back}'", model="k8", cwd=tmp_path)
    assert values(run) == {"instructions": 3, "RETIRED": 3, "TAKEN": 1, "REFUSED": None, "STILL": 0}


def test_a_snippet_may_wreck_anything_and_the_next_command_runs():
    wreck = "".join(f"or {name}, -1;" for name in REGISTERS) + "std; sti"
    run = bench(f"-asm '{wreck}'", "-asm 'nop; ud2'", "-asm 'mov rax, [rax]'",
                "-asm 'push rax' -loop 100", "-asm nop -asm_one_time_init 'div rax'",
                "-asm 'cli; jmp .' --limit 0.5", "-asm 'mov ebx, 7; int3'", ADDS, status=3)
    assert run.statuses() == [0, 3, 3, 3, 3, 124, 3, 0]
    assert instructions(run) == [18, 2]
    for error, expected in zip(run.of("error"), (
            "(ud2) in snippet+0x1", "(null pointer) in snippet+0x0",
            f"(stack overflow) in copy {0x80000 // 8 % 1000 + 1} of the snippet",
            "in one_time_init+0x0", "stopped in snippet+0x1", "breakpoint in snippet"),
            strict=True):
        assert expected in error["message"]


def test_cpu_chooses_the_core():
    apic_id = "-asm_init 'mov eax, 1; cpuid; shr ebx, 24; cmp ebx, 1'"
    run = bench(f"-cpu 1 {apic_id} -asm '{unless('e')}'", f"-cpu 2 {ADDS}", model="alderlake",
                smp=2, status=2)
    assert run.one("bench", event="instructions", cpu=1)["value"] == 1
    assert run.statuses() == [0, 2]


def test_from_a_stick_and_past_the_limits(tmp_path):
    files = {"add.bin": b"\x48\x01\xd8" * 20, "a.o": b"\x7fELF", "bad.cfg": b"C0.00 A\n\nC0 B\n",
             "many.cfg": b"C0.00 A\n" * 4097, "large.cfg": b"#" * (2 ** 20 + 1),
             "binary.cfg": b"\0\0\0\1"}
    refused = {
        "-asm nop": "the image has none",
        "-code ad.bin": "did you mean 'add.bin'?",
        "-code a.o": "objcopy",
        "-code add.bin -unroll 10000000": "1,200,000,000 bytes",
        "-code add.bin -unroll 2000000": "not enough memory",
        "-code add.bin -config bad.cfg": "bad.cfg line 3",
        "-code add.bin -config many.cfg": "more than 4,096 events",
        "-code add.bin -config large.cfg": "may have 1,048,576",
        "-code add.bin -config binary.cfg": "not a text file",
        "-code add.bin -e cycels": "did you mean 'cycles'?",
    }
    files["bareperf.conf"] = "".join(f"bench {options}\n"
                                     for options in [*refused, "-code ADD.BIN"]).encode()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    run = bareperf(file=[tmp_path / name for name in files], on="emulator", memory="128M",
                   timeout=180, log=tmp_path / "log", status=2)
    assert run.statuses() == [2] * len(refused) + [0]
    for error, expected in zip(run.of("error"), refused.values(), strict=True):
        assert expected in error["message"]
    assert instructions(run) == [20]


def test_without_a_pmu_there_are_no_figures():
    run = bench(ADDS, on="qemu", status=77)
    assert not run.of("bench") and not run.stdout


def test_a_config_line_that_cannot_be_counted_costs_only_itself(tmp_path):
    (tmp_path / "a.cfg").write_text("00.06.CTR=37 FIXED\nC0.00.CTR=0,1,2 LIST\nC0.00.CMASK=1 TYPO\n"
                                    "D0.05.MSR_3F6H=4 LATENCY\nC0.00 RETIRED\n")
    (tmp_path / "b.cfg").write_text("no event here\nC0.00 RETIRED\n")
    run = bench("-cpu 1 -asm nop -config a.cfg", "-asm nop -config b.cfg", model="lunarlake",
                smp=2, cwd=tmp_path, status=2)
    found = values(run)
    assert found["FIXED"] is not None and found["LIST"] == found["RETIRED"] == 1
    assert found["TYPO"] is found["LATENCY"] is None and "a.cfg line 3" in run.stderr
    assert run.statuses() == [0, 2] and values(run, 1)["RETIRED"] == 1
