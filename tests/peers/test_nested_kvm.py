"""KVM's virtual PMU, which we did not write, judges the image. It runs in Linux on the emulator."""

import re
import shlex
import subprocess

import pytest

from bareperf_host.machines import debian_programs, nested, qemu_machine
from bareperf_host.machines.launch import Launch
from bareperf_host.options.machine import MachineOptions
from peers.linux import TIME_LIMIT_SECONDS
from support import ROOT, SEVEN_EVENTS, Log, bareperf
from support.perf import shares
from support.workloads import EXAMPLES

EXACT = "stat -e instructions,branches"
QEMU_DEFAULT_MEMORY = 128 << 20


def on_kvm(commands, **options):
    return bareperf(commands, on="nested-kvm", timeout=TIME_LIMIT_SECONDS, **options)


@pytest.mark.slow
def test_counts_and_samples_are_right_through_grub_and_kvm(tmp_path):
    run = on_kvm(f"{EXACT} loop 1000000 ; {EXACT} loop 2000000 ; {EXACT} empty ; stat ; "
                 "record -e instructions -c 10007 hotspots", model="zen2", boot="grub-bios",
                 cwd=tmp_path)
    assert (run.machine["origin"], run.machine["hypervisor"]) == ("emulator", "KVMKVMKVM")
    short, long, empty, default = map(run.counts, range(4))
    assert {event: long[event] - short[event] for event in long} == {
        "instructions": 2_000_000, "branches": 1_000_000}
    assert all("entry into a guest" in count["doubt"] and not count["exact"]
               for count in run.of("count", command=0))
    assert empty == {"instructions": 0, "branches": 0}
    assert tuple(event for event, value in default.items() if value > 0) == SEVEN_EVENTS
    found = shares(tmp_path)
    for share in (70, 20, 10):
        assert found[f"hot_{share}"] == pytest.approx(share, abs=1)


@pytest.mark.slow
def test_false_sharing_shows_between_virtual_cpus():
    line = f"stat -a --together -e L1-dcache-load-misses {EXAMPLES / 'counters.c'}"
    shared, padded = on_kvm(f"{line} shared ; {line} padded", smp=2).of("total")
    assert shared["value"] > 1000 * padded["value"] > 0


@pytest.mark.slow
def test_a_pmu_that_kvm_has_turned_off_is_diagnosed_and_times_still_work():
    run = on_kvm("stat ; stat -e duration_time loop 1000000 ; bench -e tsc -asm pause",
                 fault=["kvm-pmu-off"], status=77)
    assert not run.one("pmu")["usable"]
    assert "enable_pmu" in run.stderr
    assert not run.of("count", command=0)
    assert run.statuses() == [77, 0, 0] and run.counts(1)["duration_time"] > 100_000
    assert run.machine["tsc_hz"] == 3_000_000_000


@pytest.mark.slow
def test_the_hosts_watchdog_is_a_caution_with_its_remedy():
    run = on_kvm("check ; stat", fault=["kvm-watchdog"])
    assert run.one("verdict")["counting"] == "caution"
    assert "nmi_watchdog=0" in run.one("finding", name="host-holds-counter")["likely_cause"]
    assert tuple(event for event, value in run.counts(1).items() if value > 0) == SEVEN_EVENTS


@pytest.mark.slow
def test_the_documented_plain_qemu_line_ends_by_itself_with_a_log_for_grep(tmp_path):
    page = (ROOT / "docs" / "validation.md").read_text().replace("\\\n", "")
    make_image, qemu, grep = (re.search(rf"^\$ ({start}.*)", page, re.MULTILINE)[1]
                              for start in ("bareperf image", "qemu-system-x86_64", "grep"))
    bareperf(make_image.removeprefix("bareperf "), cwd=tmp_path)

    [image] = tmp_path.glob("*.iso")
    line, _, log = qemu.partition(" > ")
    _, *arguments = (str(image) if word == image.name else word for word in shlex.split(line))
    outer = nested.wrap(Launch([debian_programs.QEMU.path, *arguments], [image]), tmp_path,
                        MachineOptions(memory=QEMU_DEFAULT_MEMORY))
    with (tmp_path / log).open("wb") as serial:
        subprocess.run([*outer.argv, *qemu_machine.BARE_BOARD], stdin=subprocess.DEVNULL,
                       stdout=serial, timeout=TIME_LIMIT_SECONDS, check=True)

    subprocess.run(shlex.split(grep, comments=True), cwd=tmp_path, check=True)
    booted = Log((tmp_path / log).read_bytes())
    assert booted.machine["hypervisor"] == "KVMKVMKVM"
    assert booted.counts()["instructions"] == 2_000_000


@pytest.mark.parametrize("model", ["skylake", "k8"])
def test_a_model_without_svm_is_refused(model):
    assert "needs a model with AMD's SVM" in on_kvm("stat", model=model, status=2).stderr


def test_uefi_is_refused():
    assert "--boot grub-bios" in on_kvm("stat", boot="efi", status=77).stderr


@pytest.mark.parametrize("words, cause", [
    ("--on emulator --host-linux trixie", "describes the KVM"), ("--host-linux sid", "bullseye"),
    ("--host-pmu passthrough --model zen2", "PerfMonV2")])
def test_a_host_that_cannot_be_is_refused(words, cause):
    assert cause in bareperf(f"{words} info", on=None, status=2).stderr
