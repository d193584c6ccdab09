"""The main promises on this machine's own counters, through KVM, with room for silicon's errors.

Without a usable PMU the `kvm` cases are skipped. The `nested-kvm` ones keep the tests themselves
proven. Each log stays in build/, for a user to send in.
"""

import functools
import shutil

import pytest

from bareperf_host.machines import kvm
from support import BUILD, SEVEN_EVENTS, bareperf
from support.perf import shares

OBSTACLES = [finding.cause for finding in kvm.diagnose() if finding.rules_out_kvm(True)]
ON_SILICON = pytest.mark.skipif(bool(OBSTACLES), reason=" and ".join(OBSTACLES))

# Each of the host's interrupts can add an instruction and a branch to a guest's counts.
COUNT_TOLERANCE = 0.001
EMPTY_TOLERANCE = 50
SHARE_TOLERANCE_POINTS = 3
PERIOD = 10007
HOTSPOTS_INSTRUCTIONS = 10_000_000

EXACT = "stat -e instructions,branches"
COMMANDS = {
    "info": "info",
    "default": "stat",
    "empty": f"{EXACT} empty",
    "short": f"{EXACT} loop 1000000",
    "long": f"{EXACT} loop 2000000",
    "near": "stat -e cycles,instructions chase 16K",
    "far": "stat -e cycles,instructions chase 64M",
    "predictable": "stat -e branches,branch-misses loop 100000",
    "random": "stat -e branches,branch-misses branchy 100000",
    "record": f"record -e instructions -c {PERIOD} hotspots",
}

pytestmark = pytest.mark.parametrize("on", [
    pytest.param("kvm", marks=[ON_SILICON, pytest.mark.xdist_group("kvm")]),
    pytest.param("nested-kvm", marks=[pytest.mark.slow, pytest.mark.xdist_group("nested-kvm")])])


@functools.cache
def boot(on):
    """One boot serves every test."""
    folder = BUILD / f"on-{on}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return bareperf(" ; ".join(COMMANDS.values()), on=on, cwd=folder, log="serial.log", timeout=900)


def counts(on, name):
    return boot(on).counts(list(COMMANDS).index(name))


def test_the_log_names_kvm(on):
    assert boot(on).machine["hypervisor"].startswith("KVMKVMKVM")


def test_the_default_events_are_counted_or_explained(on):
    rows = boot(on).of("count", command=list(COMMANDS).index("default"))
    assert [row["event"] for row in rows] == list(SEVEN_EVENTS)
    assert all("value" in row or row["reason"] for row in rows)
    assert all(counts(on, "default")[event] > 0 for event in ("instructions", "cycles", "branches"))


def test_known_loops_count_right(on):
    short, long = counts(on, "short"), counts(on, "long")
    assert {event: long[event] - short[event] for event in long} == pytest.approx(
        {"instructions": 2_000_000, "branches": 1_000_000}, rel=COUNT_TOLERANCE)
    assert max(counts(on, "empty").values()) <= EMPTY_TOLERANCE


def test_misses_show(on):
    def rate(name, event, per):
        return counts(on, name)[event] / counts(on, name)[per]
    assert rate("far", "cycles", "instructions") > 2 * rate("near", "cycles", "instructions")
    assert rate("random", "branch-misses", "branches") > 0.05
    assert rate("predictable", "branch-misses", "branches") < 0.01


def test_samples_fall_where_the_instructions_are(on):
    assert boot(on).one("profile")["samples"] == pytest.approx(HOTSPOTS_INSTRUCTIONS / PERIOD, 0.1)
    found = shares(BUILD / f"on-{on}")
    for share in (70, 20, 10):
        assert found[f"hot_{share}"] == pytest.approx(share, abs=SHARE_TOLERANCE_POINTS)
