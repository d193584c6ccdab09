"""For each option of the image's commands, a way to see that it acts."""

import re
from collections.abc import Callable
from dataclasses import dataclass

# The cases run on a `skylake` with two CPUs, whose firmware holds the fixed counters for cycles.
MACHINE = {"smp": 2, "fault": "firmware-owned", "memory": "64M"}

COUNT_DOWN = "again: dec rcx\n jnz again"
SOURCES = {
    "spin.o": "jmp $",
    # Nothing restores CR2 between runs, so it can count them.
    "fault-in-run-50.o": """mov rax, cr2\n inc eax\n mov cr2, rax\n cmp eax, 50\n jb done
                            xor eax, eax\n mov cr2, rax\n ud2\n done: ret""",
    "work-if-interruptible.o": f"""pushf\n pop rax\n bt eax, 9\n jnc done\n mov ecx, 50000
                                   {COUNT_DOWN}\n done: ret""",
    "nop.bin": "nop",
    "spin.bin": "jmp $",
    "rbx-3.bin": "mov ebx, 3",
    "rbx-7.bin": "mov ebx, 7",
    "r9-7.bin": "mov r9d, 7",
    "add-7.bin": "add qword [r14], 7",
    "fault-in-run-50.bin": "inc qword [r14]\n cmp qword [r14], 50\n jb done\n ud2\n done:",
    # Each of these takes one branch more than the number in its name.
    "loop-rbx.bin": f"lea rcx, [rbx + 1]\n {COUNT_DOWN}",
    "loop-r9.bin": f"lea rcx, [r9 + 1]\n {COUNT_DOWN}",
    "loop-memory.bin": f"mov rcx, [r14]\n inc rcx\n {COUNT_DOWN}",
    "loop-offset.bin": f"lea rcx, [rel $]\n and ecx, 63\n inc ecx\n {COUNT_DOWN}",
    # Its runs take 1, 8, 27, 64 and 125 branches.
    "cubes.bin": f"""inc qword [r14]\n mov rcx, [r14]\n imul rcx, [r14]\n imul rcx, [r14]
                     {COUNT_DOWN}""",
}
CONFIGS = {"core.cfg": "C4.00 MY_BRANCHES\n", "msr.cfg": "msr_10 MY_CLOCK\n"}


@dataclass(frozen=True)
class Case:
    """With the option in the place of {} in COMMAND, OBSERVE gives EXPECTED. Without, it does not.

    OBSERVE takes that command's part of the log.
    """

    option: str
    value: str | None
    command: str
    observe: Callable
    expected: object
    has_effect: bool = True

    @property
    def topic(self):
        return self.command.split()[0]


def field(kind, name):
    return lambda part: [record.get(name) for record in part.records if record["type"] == kind]


def status(part):
    return part.records[-1]["status"]


def prints(pattern):
    return lambda part: bool(re.search(pattern, part.text, re.MULTILINE))


def all_between(kind, name, least, most):
    return lambda part: {least <= each <= most for each in field(kind, name)(part)} == {True}


def shared_by_stat_and_record(command, kind):
    loop = f"{command} {{}} loop 10"
    return [
        Case("--event", "branches", loop, field(kind, "event"), ["instructions", "branches"]),
        Case("--cpu", "1", loop, field(kind, "cpu"), [1]),
        Case("--all-cpus", None, loop, field(kind, "cpu"), [0, 1]),
        Case("--warmup", "50", f"{command} {{}} fault-in-run-50.o", status, 3),
        Case("--limit", "0.02", f"{command} {{}} spin.o", status, 124),
        Case("--take-counters", None, f"{command} -e r0300 {{}} loop 10", field(kind, "status"),
             ["counted", "counted"]),
    ]


STAT = "stat -e branches {} loop 10"
RECORD = "record -e instructions -c 10007 {} loop 10"
BENCH = "bench -e instructions -code nop.bin {}"
ONE_COPY = "bench -e branches -unroll_count 1 -basic_mode {} -code "
CUBES = "bench -e branches -unroll_count 1 -basic_mode -warm_up_count 0 -n_measurements 5 " \
        "-code cubes.bin "
FIGURE = field("bench", "value")

CASES = [
    *shared_by_stat_and_record("stat -e instructions", "count"),
    Case("--repeat", "3", STAT, field("count", "runs"), [3]),
    Case("--field-separator", "@", STAT, prints("^10@@branches@"), True),
    Case("--json", None, STAT, prints(r'^{"counter-value" *: *"10\.0+",.*"branches"'), True),
    Case("--expect", "branches==11", STAT, field("expect", "result"), ["fail"]),

    *shared_by_stat_and_record("record -c 10007 -e instructions", "profile"),
    Case("--count", "12345", "record {} loop 10", field("profile", "period"), [12345]),
    # The emulated core's base clock is 3 GHz.
    Case("--freq", "100000", "record {} loop 100000",
         all_between("profile", "period", 29_000, 31_000), True),
    Case("--chains", None, RECORD, field("profile", "chains"), [True]),
    Case("--call-graph", "fp", RECORD, field("profile", "chains"), [True]),
    Case("--pmi", "vector", "record -e instructions -c 10007 {} work-if-interruptible.o",
         field("profile", "samples"), [10]),
    Case("--buffer", "4K", "record -e instructions -c 1009 {} loop 200000",
         all_between("profile", "lost", 100, 400), True),

    Case("--cpu", "1", "check {} cpuid.advertised", field("check", "cpu"), [1]),
    Case("--list", None, "check {} pmi.nmi", field("contract", "name"), ["pmi.nmi"]),
    # A CPU that the machine lacks; the saved `info` log has the events of a hybrid's other core.
    Case("--cpu", "2", "list {} branch-misses", status, 2),
    Case("--cpu", "1", "list {} branch-misses", status, 0, has_effect=False),

    Case("-code", "nop.bin", "bench -e instructions {}", FIGURE, [1]),
    Case("-code_init", "rbx-7.bin", ONE_COPY + "loop-rbx.bin", FIGURE, [8]),
    Case("-code_late_init", "rbx-7.bin", ONE_COPY + "loop-rbx.bin -code_init rbx-3.bin", FIGURE,
         [8]),
    Case("-code_one_time_init", "add-7.bin", ONE_COPY + "loop-memory.bin", FIGURE, [8]),
    Case("-config", "core.cfg", BENCH, field("bench", "event"), ["instructions", "MY_BRANCHES"]),
    Case("-msr_config", "msr.cfg", BENCH, field("bench", "event"), ["instructions", "MY_CLOCK"]),
    Case("--event", "branches", BENCH, field("bench", "event"), ["instructions", "branches"]),
    Case("-fixed_counters", None, "bench -code nop.bin {}", field("bench", "event"),
         ["tsc", "instructions", "cycles", "ref-cycles"]),
    Case("-unroll_count", "7", BENCH + " -no_normalization", FIGURE, [7]),
    Case("-loop_count", "7", BENCH + " -no_normalization", FIGURE, [7 * 1000]),
    Case("-n_measurements", "3", BENCH, field("noise", "runs"), [2 * 3]),
    Case("-warm_up_count", "20", BENCH + " -code_init fault-in-run-50.bin", status, 3),
    Case("-initial_warm_up_count", "30", BENCH + " -code_init fault-in-run-50.bin", status, 3),
    Case("-alignment_offset", "5", ONE_COPY + "loop-offset.bin", FIGURE, [6]),
    Case("-avg", None, CUBES + "-max {}", FIGURE, [(8 + 27 + 64) / 3]),
    Case("-median", None, CUBES + "{}", FIGURE, [27]),
    Case("-min", None, CUBES + "{}", FIGURE, [1]),
    Case("-max", None, CUBES + "{}", FIGURE, [125]),
    Case("-range", None, CUBES + "{}", prints(r"^branches: 33\.00 \[1\.00;125\.00\]"), True),
    # The loop's branch is in the figure only if the shorter window has no loop.
    Case("-basic_mode", None, "bench -e branches -code nop.bin -unroll_count 1 -loop_count 9 {}",
         FIGURE, [1]),
    Case("-no_mem", None, ONE_COPY + "loop-r9.bin -code_init r9-7.bin", FIGURE, [1]),
    # 2,000 copies, 128 NOPs, and under 20 instructions of window.
    Case("-df", None, BENCH + " -verbose", prints(r"longer window: 21[234]\d "), True),
    Case("-no_normalization", None, BENCH, FIGURE, [1000]),
    Case("-remove_empty_events", None, BENCH + " -e branches", prints("^branches: 0.00"), False),
    Case("-cpu", "1", BENCH, field("bench", "cpu"), [1]),
    Case("-verbose", None, CUBES + "{}", prints("longer window: 1 8 27 64 125"), True),
    Case("-usr", "0", BENCH, FIGURE, [1], has_effect=False),
    Case("-os", "0", BENCH, FIGURE, [1], has_effect=False),
    Case("--limit", "0.02", "bench -code spin.bin {}", status, 124),
    Case("--take-counters", None, "bench -e r0300 -code nop.bin {}", field("bench", "status"),
         ["counted"]),
]

# The image has no assembler, so these need the host command.
ASSEMBLER_CASES = [
    Case("-asm", "nop; 2*|nop|", "bench -e instructions {}", FIGURE, [3]),
    Case("-asm_init", "mov ebx, 7", ONE_COPY + "loop-rbx.bin", FIGURE, [8]),
    Case("-asm_late_init", "mov ebx, 7", ONE_COPY + "loop-rbx.bin -code_init rbx-3.bin", FIGURE,
         [8]),
    Case("-asm_one_time_init", "add qword ptr [r14], 7", ONE_COPY + "loop-memory.bin", FIGURE, [8]),
]

# The host command writes these files. In a bareperf.conf the option gives a note.
EXPORT_CASES = [
    *(Case(option, "file", "record -e instructions -c 10007 {} loop 50000",
           prints("^bareperf: .*report"), True)
      for option in ("--output", "--folded", "--flamegraph")),
    Case("--junit", "file", "check {} cpuid.advertised", prints("^bareperf: .*report"), True),
]

# Letters that share a word, and the end of the options.
BUNDLES = {
    "stat -ajr3 -e branches loop 10": (field("count", "runs"), [3, 3]),
    "stat -ae branches loop 10": (field("count", "value"), [10, 10]),
    "stat -e branches -- loop 10": (field("count", "value"), [10]),
    "record -gac10007 loop 10": (field("profile", "period"), [10007, 10007]),
    "record -gc 10007 loop 10": (field("profile", "chains"), [True]),
    "check -lC1 pmi.nmi": (field("contract", "name"), ["pmi.nmi"]),
    "bench -e=branches -code nop.bin": (field("bench", "event"), ["branches"]),
    "STAT -e BRANCHES LOOP 10": (field("count", "value"), [10]),
    "Record --pmi NMI --call-graph FP -m 4k -c 10007 loop 10": (field("profile", "chains"), [True]),
}
