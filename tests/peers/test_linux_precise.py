"""Linux's drivers for PEBS, IBS and branch records judge the emulated ones.

The right answers come from the source of programs/two_guilty_lines.c, by way of objdump.
"""

import functools
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from peers import linux

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).with_name("programs") / "two_guilty_lines.c"
LOAD_LINE, BRANCH_LINE = 8, 10
ITERATIONS, ARRAY_BYTES, LLC_BYTES = 500_000, 32 << 20, 8 << 20
KERNEL_START = 1 << 63
PERIOD = 1009

# From this size on Linux uses huge pages, which spares the program 8,192 page faults.
MEMORY_MIB = 1024

# The options of `perf record`, and the fields of `perf script`.
RECORDINGS = {
    "load": (f"-e r20d1:pp -c {PERIOD}", "ip"),
    "branch": (f"-e branch-misses:pp -c {PERIOD}", "ip"),
    "memory": (f"-e cpu/mem-loads,ldlat=100/upp -d -W -c {PERIOD}", "ip,addr,data_src,weight"),
    "ibs": ("-e ibs_op// -d -W -c 10000", "ip,addr,data_src,weight"),
    "records": ("-e branches:u -b -c 10007", "brstack"),
    "records-in-pebs": ("-e branches:upp -b -c 10007", "brstack"),
    "calls": ("-e branches:u --call-graph lbr -c 100003", "ip,sym"),
}
# By the model and the CPU that runs the program: words of Linux's banner, and what is recorded.
MACHINES = {
    ("core2", 0): ("PEBS fmt0+, Core2 events, 4-deep LBR", "branch"),
    ("skylake", 0): ("PEBS fmt3+, Skylake events, 32-deep LBR", "load branch memory records calls"),
    ("icelake", 0): ("PEBS fmt4+-baseline", "load branch memory records-in-pebs"),
    ("alderlake", 1): ("Architectural LBR, PEBS fmt4+-baseline", "branch records calls"),
    ("zen4", 0): ("AMD IBS detected", "ibs records"),
}


def machines(*recordings):
    """Cases that share a boot stay with one worker."""
    return [pytest.param(machine, name, id=f"{machine[0]}-{name}",
                         marks=pytest.mark.xdist_group(f"precise-{machine[0]}"))
            for machine, (_, names) in MACHINES.items() for name in names.split()
            if name in recordings]


class Instruction(NamedTuple):
    address: int
    line: int
    text: str


def instructions_of_work(program):
    listing = subprocess.run(["objdump", "-l", "--disassemble=work", "--no-show-raw-insn", program],
                             capture_output=True, text=True, check=True).stdout
    line = 0
    for row in listing.splitlines():
        if place := re.search(r"\.c:(\d+)", row):
            line = int(place[1])
        elif code := re.match(r" +(\w+):\t(.*)", row):
            yield Instruction(int(code[1], 16), line, code[2])


class Boot(NamedTuple):
    work: list[Instruction]
    samples: dict[str, str]
    messages: str

    def only(self, line, pattern):
        found, = (each for each in self.work if each.line == line and re.search(pattern, each.text))
        return found

    @property
    def load(self):
        return self.only(LOAD_LINE, r",4\)")

    @property
    def branch(self):
        return self.only(BRANCH_LINE, r"^j")


@functools.cache
def boot(machine):
    model, cpu = machine
    record = linux.RECORD.replace(" -q", "")
    script = f"taskset -p {1 << cpu} $$ >/dev/null\n" + "".join(
        f"{record} -o perf.data {RECORDINGS[name][0]} /guilty >/dev/null\necho @{name}\n"
        f"perf script --kallsyms /dev/null -F {RECORDINGS[name][1]}\n"
        for name in MACHINES[machine][1].split())
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "guilty")
        subprocess.run(["gcc", "-O1", "-g", "-static", "-o", program, SOURCE], check=True)
        output = linux.run(linux.command(Path(folder), f"{script}echo @messages\ndmesg", model,
                                         [program], MEMORY_MIB, cpus=cpu + 1))
        parts = dict(re.findall(r"^@(\S+)\n(.*?)(?=^@|\Z)", output, re.M | re.S))
        return Boot(list(instructions_of_work(program)), parts, parts.pop("messages"))


def generated():
    """The program's x in each iteration."""
    x = 1
    for _ in range(ITERATIONS):
        x = (x * 1664525 + 1013904223) % 2**32
        yield x


@pytest.mark.parametrize("machine, _", machines("branch", "ibs"))
def test_linux_finds_the_facilities_and_nothing_warns(machine, _):
    messages = boot(machine).messages
    assert MACHINES[machine][0] in messages
    assert not linux.COMPLAINT.findall(messages)
    from_perf = [line for line in messages.splitlines() if not re.match(r"\[ *\d+\.\d+\]", line)]
    assert from_perf and all(line.startswith("[ perf record: ") for line in from_perf)


@pytest.mark.parametrize("machine, name", machines("load", "branch"))
def test_pebs_names_the_guilty_instruction(machine, name):
    """Linux's own share is left out: its timer runs on real time, so that follows the host's load.
    """
    run = boot(machine)
    addresses = Counter(int(word, 16) for word in run.samples[name].split())
    guilty = addresses[getattr(run, name).address]
    in_program = sum(count for address, count in addresses.items() if address < KERNEL_START)
    print(f"{guilty} of {in_program} samples in ring 3, and of {addresses.total()} in all")
    assert guilty >= 0.95 * in_program
    # The branch is random, and the last level holds at most a quarter of the array.
    share = 1 / 2 if name == "branch" else 1 - LLC_BYTES / ARRAY_BYTES
    assert guilty == pytest.approx(ITERATIONS * share / PERIOD, rel=0.1)


@pytest.mark.parametrize("machine, name", machines("memory", "ibs"))
def test_loads_from_memory_have_their_instruction_address_and_latency(machine, name):
    run = boot(machine)
    pattern = r"^ *(\w+) +\w+ \|OP LOAD\|LVL Local RAM.* (\d+) +(\w+)$"
    misses = [(int(address, 16), int(latency), int(ip, 16))
              for address, latency, ip in re.findall(pattern, run.samples[name], re.M)
              if int(ip, 16) < KERNEL_START]
    guilty = [miss for miss in misses if miss[2] == run.load.address]
    print(f"{len(guilty)} of {len(misses)} loads from memory in ring 3")
    assert len(guilty) >= max(0.95 * len(misses), 300)
    assert all(200 <= latency < 250 for _, latency, _ in guilty)

    # The array is somewhere, and the program reads only one element in 17.
    read = {4 * (x >> 9) for x in generated()}
    addresses = [address for address, _, _ in guilty]
    assert any(all(address - (addresses[0] - first) in read for address in addresses)
               for first in read)


@pytest.mark.parametrize("machine, name", machines("records", "records-in-pebs"))
def test_branch_records_spell_out_the_programs_random_bits(machine, name):
    run = boot(machine)
    jump = next(each for each in run.work
                if each.address > run.branch.address and each.text.startswith("jmp"))
    letters = {(each.address, int(each.text.split()[1], 16)): letter
               for each, letter in ((run.branch, "0"), (jump, "1"))}
    bits = "".join(str(x >> 28 & 1) for x in generated())
    stacks = [[(int(source, 16), int(target, 16), flag)
               for source, target, flag in re.findall(r"(0x\w+)/(0x\w+)/(.)", line)]
              for line in run.samples[name].splitlines()]
    in_loop = [stack for stack in stacks if stack and all(each[:2] in letters for each in stack)]
    assert len(in_loop) >= 0.95 * len(stacks) > 100

    # A task switch empties the records. The newest comes first.
    depth = 16 if machine[0] == "zen4" else 32
    assert Counter(map(len, in_loop)).most_common(1)[0][0] == depth
    assert all("".join(letters[each[:2]] for each in reversed(stack)) in bits for stack in in_loop)

    flags = Counter((source, flag) for stack in in_loop for source, _, flag in stack)
    assert flags[jump.address, "M"] == 0
    assert flags[run.branch.address, "M"] == pytest.approx(flags[run.branch.address, "P"], rel=0.3)


@pytest.mark.parametrize("machine, name", machines("calls"))
def test_the_call_stack_mode_gives_the_callers(machine, name):
    chains = [re.findall(r"^\s+\w+ (\S+)$", sample, re.M)
              for sample in boot(machine).samples[name].strip("\n").split("\n\n")]
    in_work = [chain for chain in chains if chain[0] == "work"]
    assert len(in_work) >= 10
    assert all(chain[:3] == ["work", "mid", "main"] and "_start" in chain for chain in in_work)
