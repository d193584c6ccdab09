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
    assert verdict["causes"] == verdict["findings"] == verdict["known"] == []
    for cpu in (0, 1):
        assert len({check["name"] for check in run.of("check", cpu=cpu, result="pass")}) >= 50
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


@pytest.mark.slow
def test_kvm_passes():
    verdict = bareperf("check", on="nested-kvm", timeout=900).one("verdict")
    assert verdict["causes"] == [] and verdict["passed"] >= 50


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
