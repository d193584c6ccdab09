"""`record -b`, `-j` and `--call-graph lbr`. The right branches come from the program's labels."""

import pytest

from support import bareperf, samples
from support.workloads import error

slow = pytest.mark.slow

# One branch of each kind in every round, and a system call that must not show.
ROUND = """
 mov ebx, 2000
 mov r12, indirect
 mov r13, landing
top:
call_: call direct
after_call:
ind_call: call r12
after_ind_call:
ind_jmp: jmp r13
direct: ret
indirect: ret
landing: mov eax, 39
 syscall
 dec ebx
 cmp ebx, 0
cond: jnz top
"""
BRANCHES = {"call": ("call_", "direct"), "first_ret": ("direct", "after_call"),
            "ind_call": ("ind_call", "indirect"), "second_ret": ("indirect", "after_ind_call"),
            "ind_jmp": ("ind_jmp", "landing"), "cond": ("cond", "top")}
FILTERS = {"any": list(BRANCHES), "any_call,u": ["call", "ind_call"], "call": ["call"],
           "any_ret": ["first_ret", "second_ret"], "IND_JMP,cond": ["ind_jmp", "cond"]}


def assert_cycle(options, kinds, least, folder, **machine):
    """Each sample has at least LEAST branches, which go round those of KINDS in order."""
    at = samples.program_of(folder, "round", ROUND)
    cycle = [(at[source], at[target]) for source, target in map(BRANCHES.get, kinds)]
    bareperf(f"record -e instructions -c 1009 {options} ./round", cwd=folder, **machine)
    found = samples.branches(folder)
    assert len(found) == 2000 * 10 // 1009
    for branches in found:
        start = cycle.index(branches[0])
        assert len(branches) >= least
        assert branches == (cycle * 33)[start:start + len(branches)]


@pytest.mark.parametrize("model, least", [
    ("skylake", 26), *(pytest.param(*case, marks=slow) for case in [
        ("icelake", 26), ("alderlake", 26), ("lunarlake", 26), ("zen4", 12)])])
def test_branches_are_those_that_the_program_took(model, least, tmp_path):
    assert_cycle("-b", BRANCHES, least, tmp_path, model=model)


@slow
@pytest.mark.parametrize("model", ["skylake", "alderlake", "zen4"])
@pytest.mark.parametrize("words", list(FILTERS)[1:])
def test_a_filter_keeps_its_kinds(model, words, tmp_path):
    assert_cycle(f"-j {words}", FILTERS[words], 16, tmp_path, model=model)


@slow
def test_a_core_with_no_filter_is_filtered_by_the_code(tmp_path):
    at = samples.program_of(tmp_path, "round", ROUND.replace("syscall", "nop"))
    bareperf("record -e instructions -c 1009 -j any_ret ./round", model="core2", cwd=tmp_path)
    assert {source for each in samples.branches(tmp_path) for source, _ in each} == {
        at["direct"], at["indirect"]}


@slow
@pytest.mark.parametrize("model", ["skylake", "zen4"])
def test_the_interrupts_own_branches_do_not_show_in_ring_0(model, tmp_path):
    bareperf("record -e instructions:P -c 10007 -b hotspots", model=model, cwd=tmp_path)
    names = {name.partition("+")[0] for row in samples.rows("brstacksym", tmp_path)[1:]
             for entry in row for name in entry.split("/")[:2]}
    assert {"hot_70", "hot_10"} <= names <= {"hot_70", "hot_20", "hot_10", "hotspots"}


@slow
@pytest.mark.parametrize("model", ["skylake", "alderlake"])
def test_the_stack_of_calls_gives_callers_in_ring_0(model, tmp_path):
    run = bareperf("record -e instructions -c 10007 --call-graph lbr --folded out hotspots",
                   model=model, cwd=tmp_path)
    assert run.one("profile")["chains"]
    assert {chain[-3:] for chain in samples.folded(tmp_path / "out")} == {
        ("call_workload", "hotspots", f"hot_{share}") for share in (70, 20, 10)}


@pytest.mark.parametrize("model, options, complaint", [
    ("kvm-intel", "-b", "the hypervisor offers no branch records"),
    pytest.param("zen2", "-j cond", "no branch records", marks=slow),
    pytest.param("zen4", "--call-graph lbr", "cannot keep a stack of calls", marks=slow)])
def test_a_machine_without_them_says_so(model, options, complaint):
    assert complaint in error(bareperf(f"record {options} loop", model=model, status=77))
