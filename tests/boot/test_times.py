"""`duration_time` and `tsc`, which need no PMU."""

import pytest

from support import bareperf
from support.workloads import EXAMPLES

WITHOUT_PMU = [{"on": "qemu"}, {"fault": "msr-gp"}, {"fault": "counts-zero", "model": "zen4"}]


def test_a_duration_is_the_tsc_in_nanoseconds():
    """The model's TSC runs at 3 GHz."""
    run = bareperf("stat -x, -r 2 -e duration_time,tsc,instructions loop 1000000 ; "
                   "bench -e DURATION_TIME,tsc -asm pause ; list duration_t")
    counts = run.counts()
    assert counts["duration_time"] == pytest.approx(counts["tsc"] / 3, abs=1)
    assert counts["tsc"] > 500_000 and f"{counts['duration_time']},ns,duration_time," in run.stdout
    assert [each.get("unit") for each in run.of("count")] == ["ns", None, None]
    nanoseconds, ticks = (float(each["value"]) for each in run.of("bench"))
    assert nanoseconds == pytest.approx(ticks / 3) and run.one("event")["event"] == "duration_time"


@pytest.mark.parametrize("machine", WITHOUT_PMU)
def test_times_are_taken_without_a_pmu(machine):
    run = bareperf("stat -e duration_time loop 5000000 ; stat -a --together -e tsc loop 1000 ; "
                   f"stat -e duration_time {EXAMPLES / 'marked.c'} ; "
                   "stat -e duration_time:u true ; bench -e tsc,duration_time -asm nop ; "
                   "compare -r 2 -e tsc 'loop 1' 'loop 2'",
                   smp=2, **machine)
    assert not run.of("pmu")[0]["usable"] and run.statuses() == [0] * 6
    assert run.counts(0)["duration_time"] > 1_000_000
    # Plain QEMU translates the probes again for each calibration, which hides a short region.
    assert run.one("region")["value"] > 0 or "on" in machine


@pytest.mark.parametrize("command", ["stat -e tsc,instructions", "stat -e ref-cycles",
                                     "bench -asm nop", "record -e tsc"])
def test_all_else_still_needs_one_and_is_told_of_times(command):
    assert "stat -e duration_time" in bareperf(command, fault="msr-gp", status=77).stderr
