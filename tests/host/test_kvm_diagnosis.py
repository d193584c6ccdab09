"""The diagnosis of a KVM host, on mock /dev, /proc and /sys trees."""

import contextlib

import pytest

from bareperf_host.errors import Unavailable
from bareperf_host.machines import kvm, machine
from bareperf_host.options.command import parse
from bareperf_host.options.machine import MachineOptions

PMUS = "sys/bus/event_source/devices"
HEALTHY = {"dev/kvm": "", f"{PMUS}/cpu/type": "4", "proc/cpuinfo": "flags\t\t: fpu vmx\n",
           "sys/module/kvm/parameters/enable_pmu": "Y\n", "proc/sys/kernel/nmi_watchdog": "0\n"}
NO_DEVICE, NO_PMU = {"dev/kvm": None}, {f"{PMUS}/cpu/type": None}
IN_A_VM = {"proc/cpuinfo": "flags\t\t: fpu hypervisor\n"}
NESTING = {"proc/cpuinfo": "flags\t\t: fpu hypervisor svm\n"}
MEDIATED = "sys/module/kvm_amd/parameters/enable_mediated_pmu"
CAN_PASS_THROUGH = {MEDIATED: "N\n", "proc/cpuinfo": "flags : svm perfmon_v2\n"}
WATCHDOG = {"proc/sys/kernel/nmi_watchdog": "1\n"}


def host(root, changes):
    for name, content in {**HEALTHY, **changes}.items():
        if content is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(content)
    return kvm.diagnose(root)


@pytest.mark.parametrize("changes, cause, remedy", [
    (NO_DEVICE, "no /dev/kvm", "modprobe kvm_intel"),
    ({**NO_DEVICE, "proc/cpuinfo": "flags : svm\n"}, "no /dev/kvm", "modprobe kvm_amd"),
    ({**NO_DEVICE, "proc/cpuinfo": "flags : fpu\n"}, "no /dev/kvm", "firmware"),
    ({**NO_DEVICE, **IN_A_VM}, "no /dev/kvm", "nested"),
    ({**NO_DEVICE, "sys/module/kvm_amd/refcnt": "0"}, "no /dev/kvm", "--device /dev/kvm"),
    (NO_PMU, "no PMU", "dmesg"),
    ({**NO_PMU, **NESTING}, "clouds", "bare-metal"),
    (IN_A_VM, "software hypervisor", "nested"),
    ({"sys/module/kvm/parameters/enable_pmu": "N\n"}, "enable_pmu=N", "modprobe.d"),
    ({**NO_PMU, f"{PMUS}/cpu_core/type": "4", f"{PMUS}/cpu_atom/type": "8"}, "hybrid", "E-cores"),
])
def test_each_obstacle_has_its_remedy(tmp_path, changes, cause, remedy):
    [finding] = host(tmp_path, changes)
    assert finding.rules_out_kvm(needs_counters=True)
    assert cause in finding.cause and remedy in finding.remedy


def test_a_device_without_permission(tmp_path, monkeypatch):
    # File modes do not hold root back, and CI runs as root.
    monkeypatch.setattr(kvm.os, "access", lambda path, mode: False)
    [finding] = host(tmp_path, {})
    assert finding.rules_out_kvm(needs_counters=False) and "usermod -aG kvm" in finding.remedy


@pytest.mark.parametrize("changes, chosen, said", [
    ({}, "kvm", ["running on KVM"]),
    (WATCHDOG, "kvm", ["running on KVM", "kernel.nmi_watchdog=0"]),
    (CAN_PASS_THROUGH, "kvm", ["running on KVM", "modprobe kvm_amd enable_mediated_pmu=1"]),
    ({**CAN_PASS_THROUGH, MEDIATED: "Y\n"}, "kvm", ["running on KVM"]),
    ({**CAN_PASS_THROUGH, **NESTING}, "kvm", ["running on KVM"]),
    ({**NO_PMU, **WATCHDOG}, "emulator", ["the emulator, because Linux found no PMU"]),
])
def test_auto_takes_kvm_only_where_it_counts(tmp_path, monkeypatch, capsys, changes, chosen, said):
    findings = host(tmp_path, changes)
    monkeypatch.setattr(kvm, "diagnose", lambda: findings)
    options = MachineOptions()
    machine.choose(options)
    lines = capsys.readouterr().err.splitlines()
    assert options.on == chosen and len(lines) == len(said)
    assert all(part in line for part, line in zip(said, lines))


def test_on_kvm_gives_every_remedy_before_it_refuses(tmp_path, monkeypatch, capsys):
    findings = host(tmp_path, {**NO_DEVICE, **NO_PMU})
    monkeypatch.setattr(kvm, "diagnose", lambda: findings)
    with pytest.raises(Unavailable):
        machine.choose(MachineOptions(on="kvm"))
    said = capsys.readouterr().err
    assert "modprobe" in said and "dmesg" in said


@pytest.mark.parametrize("changes, words, runs", [
    (NO_PMU, "stat -e duration_time,TSC true", True), (NO_PMU, "bench -e tsc -asm nop", True),
    (NO_PMU, "stat -e tsc -e cycles", False), (NO_PMU, "stat", False), (NO_PMU, "info", False),
    (NO_PMU, "bench -e tsc -fixed_counters", False), (IN_A_VM, "stat -e tsc", False)])
def test_times_need_only_a_real_kvm(tmp_path, monkeypatch, changes, words, runs):
    findings = host(tmp_path, changes)
    monkeypatch.setattr(kvm, "diagnose", lambda: findings)
    automatic, commands = MachineOptions(), [parse(words.split())]
    machine.choose(automatic, commands)
    assert automatic.on == ("kvm" if runs else "emulator")
    with contextlib.nullcontext() if runs else pytest.raises(Unavailable):
        machine.choose(MachineOptions(on="kvm"), commands)
