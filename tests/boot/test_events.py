"""Event names and syntax through the image. `loop N` has 2N instructions and N branches."""

import pytest

from support import bareperf


def encodings(run, command=0):
    return {row["event"]: int(row["encoding"], 16) for row in run.of("event", command=command)}


def test_every_spelling_of_an_event_counts_the_same():
    spellings = ["branch-instructions", "BRANCHES:k", "branch-loads", "r00c4", "r5300c4",
                 "cpu/event=0xc4,umask=0/", "cpu/config=0xc4/k", "br_inst_retired.all_branches",
                 "BR_INST_RETIRED:COND", "cpu/br_inst_retired.cond/", "skl::BR_INST_RETIRED"]
    assert bareperf("stat -e", ",".join(spellings), "loop", 1000).counts() == dict.fromkeys(
        spellings, 1000)


def test_groups_names_and_rings():
    run = bareperf("stat -e r1,r2,r3 -e {cpu/event=0xc4,umask=0x20,name=taken/,r1c4}:k "
                   "-e instructions:u,r5100c0,inst_retired.any,task-clock loop 1000")
    counts, rows = run.counts(), {row["event"]: row for row in run.of("count")}
    assert (counts["taken"], counts["r1c4:k"]) == (999, 1000)
    assert rows["taken"]["pass"] == rows["r1c4:k"]["pass"]
    assert (counts["instructions:u"], counts["r5100c0"], counts["inst_retired.any"]) == (0, 0, 2000)
    assert rows["task-clock"]["status"] == "not-supported" and rows["task-clock"]["reason"]


@pytest.mark.parametrize("model, name, pattern, code", [
    ("core2", "inst_retired.any_p", "l2_ld.i_state", 0x7129),
    ("icelake", "inst_retired.any", "br_inst_retired.cond", 0x11C4),
    ("k8", "k8-fr-retired-x86-instructions", "k8-dc-refill-from-l2", 0x1F42),
    ("bulldozer", "RETIRED_INSTRUCTIONS", "retired_taken_branch_instructions", 0xC4),
    ("zen4", "ex_ret_instr", "L1-icache-load-misses", 0x10000188E),
])
def test_each_model_has_its_own_names(model, name, pattern, code):
    run = bareperf(f"list {pattern} ; stat -e {name} loop 1000", model=model)
    assert encodings(run)[pattern] == code
    assert run.counts(command=1) == {name: 2000}


@pytest.mark.slow
@pytest.mark.parametrize("model, status", [("skylake", "counted"), ("kvm-intel", "substitute"),
                                           ("zen4", "substitute")])
def test_llc_misses_tell_a_large_working_set_from_a_small_one(model, status):
    stat = "stat -e LLC-load-misses chase"
    small, large = bareperf(f"{stat} 16K ; {stat} 64M", model=model).of("count")
    assert large["value"] > 100 * (small["value"] + 1)
    assert large["status"] == status


def test_a_hybrid_counts_each_event_on_its_own_core_type():
    run = bareperf("stat -a -e cpu_core/instructions/,cpu_atom/instructions/ loop 1000",
                   model="alderlake", smp=2)
    assert [(row["cpu"], row["status"], row.get("value")) for row in run.of("count")] == [
        (0, "counted", 2000), (0, "not-supported", None),
        (1, "not-supported", None), (1, "counted", 2000)]


@pytest.mark.parametrize("event, machine, message", [
    ("cycels", {"on": "qemu"}, "unknown event 'cycels': did you mean 'cycles'?"),
    ("uops_isued.any", {}, "did you mean 'uops_issued.any'?"),
    ("k8-dc-refill-from-l2/umask=0x21/", {"model": "k8"},
     "'k8-dc-refill-from-l2' does not allow the unit-mask bits 0x20"),
])
def test_a_bad_event_is_a_bad_request(event, machine, message):
    run = bareperf("stat -e", event, status=2, **machine)
    assert message in run.stderr and not run.of("count")


def test_with_no_pmu_a_vendor_name_is_not_the_problem():
    assert "no usable PMU" in bareperf("stat -e uops_issued.any", on="qemu", status=77).stderr


@pytest.mark.slow
def test_the_model_does_not_take_a_part_of_an_event_for_the_whole():
    run = bareperf("stat -e br_inst_retired.cond_taken_fwd loop 1000", model="lunarlake", status=77)
    assert run.one("count")["status"] == "not-supported"


@pytest.mark.slow
@pytest.mark.parametrize("model, kind", [("icelake", "any"), ("lunarlake", "snoop_hit_with_fwd")])
def test_off_core_events_tell_a_miss_in_the_l3_from_a_hit(model, kind):
    hit, miss = f"ocr.demand_data_rd.l3_hit.{kind}", "ocr.demand_data_rd.l3_miss"
    counts = bareperf(f"stat -e {hit},{miss} chase 64M", model=model).counts()
    assert counts[miss] > 10 * (counts[hit] + 1)
