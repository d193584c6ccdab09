"""Machines whose PMU is missing, broken, shared with firmware or disturbed."""

import pytest

from support import bareperf


@pytest.mark.parametrize("machine, cause", [
    ({"on": "qemu"}, "no PMU"),
    *(({"model": model, "fault": fault}, cause) for model in ("skylake", "zen2")
      for fault, cause in [("writes-ignored", "ignored"), ("msr-gp", "#GP"),
                           ("counts-zero", "count")]),
], ids=str)
def test_an_unusable_pmu_is_named_and_gives_no_count(machine, cause):
    run = bareperf("info ; stat ; record ; list", status=77, **machine)
    assert run.statuses() == [77, 77, 77, 0]
    pmu = run.one("pmu")
    assert not pmu["usable"] and cause in pmu["reason"] and pmu["reason"] in run.stderr
    assert not run.of("count") and not run.of("profile")


@pytest.mark.parametrize("model, fault, field, counters", [
    ("skylake", "dead-counter", "dead", ["general 1"]),
    ("k8", "dead-counter", "dead", ["general 1"]),
    ("skylake", "firmware-owned", "firmware", ["fixed 1", "fixed 2"]),
    ("zen2", "firmware-owned", "firmware", ["general 0"]),
    ("zen4", "firmware-owned", "firmware", ["general 0"]),
])
def test_counters_that_cannot_be_used_are_planned_around(model, fault, field, counters):
    run = bareperf("stat loop 1000 ; stat --take-counters loop 1000 ; "
                   "record -e instructions -c 10007 hotspots ; info", model=model, fault=fault)
    for command in (0, 1):
        counts = run.counts(command)
        assert (len(counts), counts["instructions"], counts["branches"]) == (7, 2000, 1000)
    assert [pmu[field] for pmu in run.of("pmu")] == [counters, counters]
    assert run.of("pmu")[0]["findings"][0] in run.stderr


def test_the_noise_statement_counts_smis():
    quiet = bareperf("stat -r 20 loop 1000000").one("noise")
    assert (quiet["smis"], quiet["disturbed_runs"], quiet["runs"]) == (0, 0, 20)
    run = bareperf("stat -r 20 loop 1000000", fault="smi")
    noise = run.one("noise")
    assert 0 < noise["disturbed_runs"] <= min(noise["smis"], 20)
    assert "disturbed by an SMI" in run.stderr and f"{noise['smis']} SMI" in run.stdout


def test_a_32_bit_cpu_is_named_and_does_not_hang():
    assert "no 64-bit mode" in bareperf("stat", model="k7", status=77).stderr
