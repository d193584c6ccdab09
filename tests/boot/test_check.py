"""`check`: healthy PMUs pass, each planted defect is named, and the output is TAP."""

import functools
import subprocess

import pytest
from support import bareperf

MODELS_64 = ["skylake", "zen4", *(pytest.param(name, marks=pytest.mark.slow) for name in (
    "core2", "icelake", "alderlake", "lunarlake", "kvm-intel", "k8", "bulldozer", "zen2"))]
USES = ("counting", "sampling", "replay")

# The emulator's defect: the exit status, the one cause or finding, and the checks that show it.
DEFECTS = {
    "writes-ignored": (77, "writes-ignored", "survey"),
    "msr-gp": (77, "msrs-fault", "survey"),
    "counts-zero": (77, "not-counting", "survey"),
    "dead-counter": (1, "dead-counter", "survey"),
    "firmware-owned": (0, "firmware-counters", "survey"),
    "no-pmi": (1, "no-pmi", "pmi"),
    "late-pmi": (0, "late-pmi", "measure.skid"),
    "no-automask": (1, "no-auto-mask", "mask"),
    "ignore-rings": (1, "rings-ignored", "ring."),
    "no-sign-extend": (1, "no-sign-extension", "write."),
    "no-reserved-gp": (1, "reserved-bits-accepted", "reserved"),
    "narrow": (1, "wrong-width", "counter. write."),
    "overcount": (1, "inexact-counts", "exact"),
    "shared-cpus": (1, "shared-between-cpus", "smp"),
    "smi": (0, "smi", "measure.smis"),
}
INTEL_ONLY = ("no-automask", "no-sign-extend", "no-reserved-gp")

# What each kind of core cannot be asked, by what its manual says that it lacks.
SKIPPED_EVERYWHERE = "life.reset life.restore life.migration"
ON_METAL = "together.host-counter absent.fast-rdpmc"
NO_TSX = "tsx.fields tsx.outside tsx.checkpointed"
NO_METRICS = "topdown.adds-up topdown.clears topdown.rdpmc topdown.back-end topdown.speculation"
NO_SLOTS = f"event.slots {NO_METRICS}"
NOT_RR = "replay.ticks replay.interrupted"
NO_PEBS_FIELDS = "pebs.fixed pebs.instruction pebs.counter pebs.data-address"
NO_PEBS = (f"{NO_PEBS_FIELDS} pebs.record pebs.reloads pebs.needs-enable pebs.full pebs.registers "
           "pebs.interrupt pebs.not-early pebs.status")
NO_IBS = ("ibs.sample ibs.not-early ibs.instruction ibs.data-address ibs.branch ibs.interrupt "
          "ibs.masked")
NO_LBR_FILTERS = "lbr.kinds lbr.rings lbr.call-stack"
NO_LBR = f"{NO_LBR_FILTERS} lbr.branches lbr.depth lbr.needs-enable lbr.freezes"
INTEL = ("select.high-event select.guest-only overflow.read-only pmi.stays-unmasked "
         f"replay.spec-lock-map {NO_IBS}")
BEFORE_V6 = f"{INTEL} cpuid.extended-leaf alias.counter alias.select event.top-down"
BEFORE_V4 = f"{BEFORE_V6} global.in-use overflow.status-set"
ALDERLAKE = f"{BEFORE_V6} {ON_METAL} {NO_TSX} smp.same-shape"
LUNARLAKE = f"{INTEL} {ON_METAL} {NO_TSX} smp.same-shape absent.select"
ZEN4 = (f"{ON_METAL} {NO_TSX} cpuid.extended-leaf survey.microcode fixed.fields write.sign-extends "
        "write.drops-upper-half alias.full-width reserved.select reserved.fixed-control "
        "reserved.global-control reserved.status-clear reserved.status reserved.above-width "
        f"global.in-use {NO_SLOTS} event.top-down exact.string exact.window pmi.auto-mask "
        f"pmi.stays-masked {NO_PEBS} lbr.call-stack")
ZEN2 = (f"{ZEN4} global.fields enable.global enable.selects event.ref-cycles event.ref-rate "
        "overflow.status overflow.not-early overflow.not-late overflow.sticky overflow.clears "
        f"overflow.not-by-writing overflow.status-set overflow.read-only pmi.status-first {NO_LBR}")
BULLDOZER = f"{ZEN2} {NOT_RR} replay.spec-lock-map measure.smis"
SKIPS = {
    "skylake": [f"{BEFORE_V6} {ON_METAL} {NO_TSX} {NO_SLOTS} pebs.fixed"],
    "core2": [f"{BEFORE_V4} {ON_METAL} {NO_TSX} {NOT_RR} {NO_SLOTS} alias.full-width "
              f"reserved.above-width measure.smis {NO_PEBS_FIELDS} {NO_LBR_FILTERS}"],
    "icelake": [f"{BEFORE_V6} {ON_METAL} {NO_TSX} absent.select"],
    "alderlake": [f"{ALDERLAKE} absent.select", f"{ALDERLAKE} {NO_SLOTS}"],
    "lunarlake": [f"{LUNARLAKE} {NOT_RR}", f"{LUNARLAKE} {NO_SLOTS}"],
    "kvm-intel": [f"{BEFORE_V4} {NO_METRICS} absent.select {NO_PEBS} {NO_LBR}"],
    "k8": [f"{BULLDOZER} select.high-event select.guest-only alias.counter alias.select "
           f"absent.select {NO_IBS}"],
    "bulldozer": [BULLDOZER], "zen2": [ZEN2], "zen4": [ZEN4],
}

shares_a_boot = pytest.mark.xdist_group("check")


@functools.cache
def healthy(model):
    return bareperf("check", model=model, smp=2, timeout=300)


def prove(folder, tap):
    (folder / "check.tap").write_text(tap)
    return subprocess.run(["prove", "--exec", "cat", "check.tap"], cwd=folder, text=True,
                          capture_output=True, check=False)


def assert_named(run, defect):
    status, name, _ = DEFECTS[defect]
    verdict = run.one("verdict")
    assert run.status == status
    assert verdict["causes"] == ([name] if status else [])
    assert status or name in verdict["findings"]
    assert verdict["errors"] == 0
    assert f"[{name}]" in run.stdout


@shares_a_boot
@pytest.mark.parametrize("model", MODELS_64)
def test_a_healthy_model_passes_on_every_cpu(model):
    run = healthy(model)
    verdict = run.one("verdict")
    assert [verdict[use] for use in USES] == ["safe"] * 3
    assert verdict["causes"] == verdict["known"] == []
    assert verdict["findings"] == (["accesses-trap"] if model == "kvm-intel" else [])
    for cpu, skips in enumerate((SKIPS[model] * 2)[:2]):
        assert {check["name"] for check in run.of("check", cpu=cpu, result="skip")} == set(
            f"{skips} {SKIPPED_EVERYWHERE}".split())
    assert all(check["expected"] and check["observed"] for check in run.of("check"))
    assert all(check["modelled"] for check in run.of("check", name="measure.skid"))


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_defect_is_named_by_its_own_checks(defect):
    assert_named(bareperf(f"check -C 0 {DEFECTS[defect][2]}", model="skylake", smp=2,
                          fault=[defect], status=None), defect)


@pytest.mark.slow
@pytest.mark.parametrize("model, defect", [
    *(("skylake", defect) for defect in DEFECTS),
    *(("zen4", defect) for defect in DEFECTS if defect not in INTEL_ONLY)])
def test_the_whole_suite_names_the_root_cause_and_no_other(model, defect):
    assert_named(bareperf("check", model=model, smp=2, fault=[defect], status=None, timeout=300),
                 defect)


def test_a_counter_that_the_host_holds_is_a_caution_with_its_remedy():
    run = bareperf("check", model="kvm-intel", fault="few-counters=10")
    assert run.one("verdict")["counting"] == "caution"
    assert "nmi_watchdog=0" in run.one("finding", name="host-holds-counter")["likely_cause"]


@pytest.mark.slow
@pytest.mark.parametrize("code, event", [(0xC0, "instructions"), (0x412E, "cache-misses")])
def test_an_event_that_the_host_filters_is_named_and_costs_only_its_own_checks(code, event):
    run = bareperf("check", fault=f"scale={code}:0", status=1)
    assert [(each["name"], each["observed"]) for each in run.of("check", result="fail")] == [
        ("survey.events", event)]
    assert run.one("check", name="event.branches")["result"] == "pass"
    assert (run.one("verdict")["replay"] == "broken") == (event == "instructions")
    alone = bareperf(f"check event.{event}", fault=f"scale={code}:0", status=1)
    assert alone.one("check")["cause"] == "event-hidden"


@pytest.mark.slow
def test_a_long_skid_is_not_taken_for_a_stale_period():
    assert bareperf("check shorter", fault="pmi-delay=300000").one("check")["result"] == "skip"


def test_a_fault_that_would_plant_nothing_is_refused():
    assert "give --smp" in bareperf("check", fault="overcount@1", status=2).stderr
    assert "this model lacks" in bareperf("check", fault="drop=0xc0010200:1", status=77).stderr


@pytest.mark.parametrize("model, access", [("skylake", None), ("kvm-intel", "trapped")])
def test_info_and_check_say_whether_accesses_trap(model, access):
    run = bareperf("info ; check survey", model=model)
    assert [each.get("access") for each in run.of("pmu")] == [access] * 2
    assert run.stdout.count("trapped: ") == (2 if access else 0)


@shares_a_boot
def test_prove_accepts_a_whole_run_and_refuses_a_cut_one(tmp_path):
    tap = healthy("skylake").stdout
    assert tap.startswith("TAP version 13\n1..")
    assert prove(tmp_path, tap).returncode == 0
    cut = prove(tmp_path, tap[:tap.index("\nok 60 ") + 1])
    assert cut.returncode != 0 and "Bad plan" in cut.stdout


def test_a_failure_reaches_prove_and_junit(tmp_path):
    run = bareperf("check --junit check.xml counter.width", model="skylake", fault=["narrow"],
                   status=1, cwd=tmp_path)
    check = run.one("check")
    assert check["expected"] == hex(2**48 - 1) and check["observed"].startswith(hex(2**40 - 1))
    judged = prove(tmp_path, run.stdout)
    assert "Failed test:  1" in judged.stdout and "Parse errors" not in judged.stdout
    assert 'failures="1"' in (tmp_path / "check.xml").read_text()


def test_a_later_stat_is_unchanged_and_firmware_keeps_its_counters():
    stat = "stat -e instructions,branches loop 1000"
    run = bareperf(f"{stat} ; check pmi.nmi fields rdpmc ; {stat} ; info", model="skylake",
                   fault=["firmware-owned"])
    assert run.counts(command=0) == run.counts(command=2)
    assert run.of("pmu", command=3)[0]["firmware"] == run.of("pmu", command=0)[0]["firmware"] != []
    assert [run.one("verdict")[use] for use in USES] == ["unknown"] * 3


def test_a_mistyped_pattern_gets_a_suggestion():
    assert "did you mean 'overflow'?" in bareperf("check overflwo", status=2).stderr


def test_every_check_has_a_contract_of_its_own():
    listed = [record["contract"] for record in bareperf("check --list").of("contract")]
    assert len(set(listed)) == len(listed) >= 50
