"""Boots the image on the CPUID of real machines."""

import csv

import pytest
from support import bareperf, data_path

pytestmark = pytest.mark.slow

with data_path("cpuid", "expected.tsv").open() as table:
    ROWS = [row for row in csv.DictReader(table, delimiter="\t") if row["note"] != "no long mode"]


@pytest.mark.parametrize("row", ROWS, ids=[row["name"] for row in ROWS])
def test_a_loop_is_counted_exactly_or_the_reason_is_given(row):
    run = bareperf("stat loop 1000000 ; stat loop 2000000", status=None,
                   model=data_path("cpuid", row["name"] + ".txt"))
    pmu = run.of("pmu")[0]
    if not pmu["usable"]:
        assert row["gp_counters"] == "0"
        assert (run.status, run.of("count")) == (77, [])
        assert pmu["reason"] in run.stdout + run.stderr
        return
    assert run.status == 0
    short, long = run.counts(0), run.counts(1)
    assert long["instructions"] - short["instructions"] == 2_000_000
    if row["gp_counters"] != "0":
        assert pmu["general"] == int(row["gp_counters"])
        assert long["branches"] - short["branches"] == 1_000_000
        assert len(long) == 7


@pytest.mark.parametrize("name, facilities", [
    ("intel-nehalem-bloomfield", "pebs lbr"), ("intel-haswell", "pebs lbr"),
    ("intel-silvermont", "pebs lbr"), ("intel-sapphire-rapids", "pebs lbr"),
    ("amd-10h-thuban", "ibs"), ("amd-zen4-raphael", "ibs lbr"), ("vm-hyperv-rocket-lake", "")])
def test_the_record_formats_that_no_named_model_has_pass_their_checks(name, facilities):
    run = bareperf("check pebs ibs lbr", model=data_path("cpuid", name + ".txt"))
    assert {each["name"].partition(".")[0] for each in run.of("check", result="pass")} == set(
        facilities.split())
