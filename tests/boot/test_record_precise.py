"""`record` with PEBS and IBS. The right addresses come from the programs' own labels."""

import re
from collections import Counter

import pytest

from support import ROOT, bareperf, samples
from support.perf import perf
from support.workloads import build, error

slow = pytest.mark.slow

GUILTY = ROOT / "tests/peers/programs/two_guilty_lines.c"
ROUNDS, STRIDE = 100_000, 64

# A load of each line of an array in turn, a store, and one branch, among other instructions.
WALK = f"""
 mov ecx, {ROUNDS}
 mov rsi, array
again: nop
load: mov rax, [rsi]
 add rsi, {STRIDE}
store: mov [word_], ecx
 nop
 dec ecx
branch: jnz again
section .bss
global word_:data 64
word_: resq 8
array: resb {ROUNDS * STRIDE}
"""

# Each round makes a call and a return, and neither function has another branch but the loop's.
CALLS = """
 xor ebp, ebp
 call outer
 jmp done
global outer:function (outer.end - outer), inner:function (inner.end - inner)
outer: push rbp
 mov rbp, rsp
 mov ecx, 100000
.again: call inner
 dec ecx
 jnz .again
 pop rbp
 ret
.end:
inner: push rbp
 mov rbp, rsp
 pop rbp
 ret
.end:
global done:function
done:
"""


@pytest.fixture
def walk(tmp_path):
    return samples.program_of(tmp_path, "walk", WALK)


@slow
@pytest.mark.parametrize("model", ["skylake", "icelake", "zen4"])
def test_the_guilty_lines_get_the_blame_in_perf_in_the_text_and_on_the_page(model, tmp_path):
    build(tmp_path, "guilty", "gcc -O2 -g", GUILTY)
    for event, line in ("cache-misses:pp", 8), ("branch-misses:pp", 10):
        run = bareperf(f"record -e {event} ./guilty", model=model, cwd=tmp_path, log="log")
        for table in perf("report --stdio --sort srcline", tmp_path), run.stdout:
            share = re.search(rf"([\d.]+)% .*two_guilty_lines\.c:{line}\b", table)
            assert float(share[1]) >= 95
        assert f"// line {line}: ALL" in run.stdout
    assert bareperf("report log --html page", cwd=tmp_path).stdout == run.stdout
    assert "if(x&amp;0x10000000){" in (tmp_path / "page").read_text()


@pytest.mark.parametrize("model, options", [
    ("skylake", ""),
    *(pytest.param(*case, marks=slow) for case in [
        ("icelake", ""), ("alderlake", "-C 1"), ("lunarlake", ""), ("skylake", "-g"),
        ("icelake", "-b --pmi vector"), ("skylake", "--buffer 64K")])])
def test_pebs_takes_one_sample_a_period_and_each_at_the_branch(model, options, walk, tmp_path):
    run = bareperf(f"record -e branches:pp -c 101 {options} ./walk ; stat -e branches ./walk",
                   model=model, smp=2, cwd=tmp_path)
    assert samples.addresses(tmp_path) == [walk["branch"]] * (ROUNDS // 101)
    profile = run.one("profile")
    assert (profile["facility"], profile["precision"]) == ("pebs", 2)
    assert (profile["lost"], profile["stray"], profile["missed"]) == (0, 0, False)
    assert profile["events"] == run.one("count")["value"]


@slow
def test_pebs_needs_no_interrupt_until_its_buffer_is_full(walk, tmp_path):
    def interrupts(options):
        log = tmp_path / "interrupts"
        log.write_text("")
        run = bareperf(f"record -e branches:pp -c 11 {options} ./walk", cwd=tmp_path,
                       env={"BAREPERF_NMI_LOG": str(log)})
        profile = run.one("profile")
        assert profile["samples"] + profile["lost"] == profile["events"] // 11 >= ROUNDS // 11
        return len(log.read_text().splitlines()), profile["lost"]

    assert interrupts("") == (0, 0)
    taken, lost = interrupts("--buffer 64K")
    assert 0 < taken < ROUNDS // 11 // 100 and lost > 0


@slow
def test_core_2_names_the_instruction_after_and_refuses_to_do_better(walk, tmp_path):
    run = bareperf("record -e instructions:p -c 7000 ./walk ; record -e instructions:pp ./walk",
                   model="core2", cwd=tmp_path, status=77)
    assert run.one("profile")["precision"] == 1
    assert len(set(samples.addresses(tmp_path))) == 1  # the loop has seven instructions
    assert "use :p" in error(run, 1)


@pytest.mark.parametrize("model, setting", [
    ("zen4", ""), *(pytest.param(*case, marks=slow)
                    for case in [("zen2", "apic=x2apic"), ("bulldozer", "")])])
def test_ibs_keeps_the_ops_that_had_the_event(model, setting, walk, tmp_path):
    run = bareperf(f"{setting} record -e branches:pp -c 499 ./walk", model=model, cwd=tmp_path)
    assert set(samples.addresses(tmp_path)) == {walk["branch"]}
    assert run.one("profile")["facility"] == "ibs"
    assert run.one("profile")["events"] == pytest.approx(ROUNDS, rel=0.2)


@slow
@pytest.mark.parametrize("model", ["skylake", "icelake", "alderlake", "zen4"])
def test_data_samples_have_the_addresses_that_were_used(model, walk, tmp_path):
    def accesses(event):
        bareperf(f"record -d {event} -c 499 ./walk", model=model, cwd=tmp_path)
        return [(int(address, 16), int(ip, 16))
                for address, ip in samples.rows("ip,addr", tmp_path)]

    assert set(accesses("-e mem-stores:pp")) == {(walk["word_"], walk["store"])}
    assert "word_" in perf("mem report --stdio", tmp_path)

    loads = accesses("")
    assert len(loads) > 100 and {ip for _, ip in loads} == {walk["load"]}
    offsets = [address - walk["array"] for address, _ in loads]
    assert offsets == sorted(set(offsets)) and offsets[-1] < ROUNDS * STRIDE
    assert all(offset % STRIDE == 0 for offset in offsets)
    assert re.search(r" [1-9]\d* +(Local RAM|L[23])", perf("mem report --stdio", tmp_path))


@slow
def test_a_latency_threshold_keeps_only_slower_loads_and_gets_a_period(tmp_path):
    build(tmp_path, "guilty", "gcc -O2 -g", GUILTY)
    run = bareperf("record -d -e cpu/mem-loads,ldlat=100/ ./guilty", cwd=tmp_path)
    latencies = [int(weight) for weight, in samples.rows("weight", tmp_path)]
    assert 500 < len(latencies) <= 5000 and min(latencies) > 100
    assert run.one("profile")["events"] < 500_000 * 1.01


@slow
@pytest.mark.parametrize("model, call_graph", [
    ("skylake", "fp"), ("skylake", "lbr"), ("icelake", "dwarf"), ("zen4", "fp")])
def test_a_call_belongs_to_its_caller_and_a_return_to_its_callee(model, call_graph, tmp_path):
    samples.program_of(tmp_path, "calls", CALLS)
    bareperf(f"record -e branches:pp -c 499 --call-graph {call_graph} --folded out ./calls",
             model=model, cwd=tmp_path)
    weights = Counter()
    for chain, weight in samples.folded(tmp_path / "out").items():
        assert len(set(chain)) == len(chain)
        weights[chain[-1]] += weight
        assert call_graph == "dwarf" or chain[-2:] in (("_start", "outer"), ("outer", "inner"))
    assert weights["outer"] / weights["inner"] == pytest.approx(2, rel=0.3)


@slow
def test_records_that_wait_in_the_buffer_keep_their_own_program(tmp_path):
    """Both lie at the same address."""
    for name, rounds in ("first", 300_000), ("second", 100_000):
        samples.program_of(tmp_path, name, f"mov ecx, {rounds}\n{name}: dec ecx\n jnz {name}")
    run = bareperf("record -e branches:pp -c 1009 sh -c './first; ./second'", cwd=tmp_path)
    for name, rounds in ("first", 300_000), ("second", 100_000):
        assert abs(run.one("function", name=name, object=name)["samples"] - rounds / 1009) <= 1


@slow
@pytest.mark.parametrize("model", ["skylake", "zen4"])
def test_ring_0_a_function_and_a_team_are_sampled_precisely(model):
    sampled = "record -e instructions:pp -c 2003"
    run = bareperf(f"{sampled} hotspots ; {sampled} --function hot_20 hotspots ; "
                   f"{sampled} -a --together hotspots ; {sampled} -g hotspots", model=model, smp=2)
    for command, cpu in (0, 0), (2, 0), (2, 1), (3, 0):
        assert run.one("profile", command=command, cpu=cpu)["samples"] == pytest.approx(
            10_000_000 / 2003, rel=0.01)
        assert run.one("function", command=command, cpu=cpu,
                       name="hot_70")["percent"] == pytest.approx(70, abs=1)
    assert run.one("function", command=1)["name"] == "hot_20"


@slow
@pytest.mark.parametrize("model, period", [("skylake", 101), ("zen4", 499)])
def test_a_short_function_keeps_the_samples_of_its_last_instruction(model, period, tmp_path):
    at = samples.program_of(tmp_path, "calls", CALLS)
    bareperf(f"record -e instructions:pp -c {period} --function inner ./calls", model=model,
             cwd=tmp_path)
    found = Counter(address - at["inner"] for address in samples.addresses(tmp_path))
    assert sorted(found) == [1, 4, 5]  # all but the PUSH, which has the breakpoint
    assert list(found.values()) == pytest.approx([100_000 / period] * 3, rel=0.25)


@slow
def test_the_shortest_period_is_given_as_it_is(walk, tmp_path):
    profile = bareperf("record -e branches:pp -c 1 ./walk", cwd=tmp_path).one("profile")
    assert 0 <= profile["events"] - profile["samples"] * profile["period"] < profile["period"]
    assert profile["events"] == pytest.approx(ROUNDS, abs=2)


def test_only_the_most_precise_falls_back():
    run = bareperf("record -e cycles:pp loop ; record -d loop ; record -e cycles:P loop ; "
                   "stat -e cycles:p,cycles:P loop", model="kvm-intel", status=77)
    assert run.statuses() == [77, 77, 0, 0]
    assert all("the hypervisor offers no PEBS" in error(run, command) for command in (0, 1))
    profile = run.one("profile")
    assert "precision" not in profile and "no PEBS" in profile["note"]
    assert [each["status"] for each in run.of("count")] == ["not-supported", "counted"]


@slow
@pytest.mark.parametrize("model, fault, options, complaint", [
    ("skylake", "pebs-no-reload", "", "PEBS stopped after"),
    ("icelake", "pebs-no-pmi", "-g", "PEBS stopped after"),
    ("zen4", "ibs-no-interrupt", "", "no interrupt came")])
def test_a_broken_facility_gives_no_profile(model, fault, options, complaint):
    run = bareperf(f"record -e instructions:pp -c 10007 {options} hotspots", model=model,
                   fault=fault, status=77)
    assert complaint in error(run) and not run.of("profile")
