"""Whether KVM can give a guest this machine's counters, and what to do if it cannot."""

import enum
import os
import platform
from dataclasses import dataclass
from pathlib import Path

PMU_FOLDER = "sys/bus/event_source/devices"


class Effect(enum.Enum):
    NO_GUEST = enum.auto()
    NO_PMU = enum.auto()
    WORSE_PMU = enum.auto()


@dataclass(frozen=True)
class Finding:
    cause: str
    remedy: str
    effect: Effect

    def rules_out_kvm(self, needs_counters: bool) -> bool:
        return self.effect == Effect.NO_GUEST or self.effect == Effect.NO_PMU and needs_counters

    def __str__(self) -> str:
        return f"{self.cause}: {self.remedy}"


def _read(root: Path, path: str) -> str:
    try:
        return (root / path).read_text().strip()
    except OSError:
        return ""


def _cpu_flags(root: Path) -> list[str]:
    lines = _read(root, "proc/cpuinfo").splitlines()
    return next((line.split() for line in lines if line.startswith("flags")), [])


def _device(root: Path) -> Finding | None:
    flags = _cpu_flags(root)
    if (root / "dev/kvm").exists():
        if flags and "vmx" not in flags and "svm" not in flags:
            return Finding("this /dev/kvm has no VT-x or SVM behind it, so it is a software "
                           "hypervisor, which cannot boot the image",
                           "turn on nested virtualisation in the host", Effect.NO_GUEST)
        if os.access(root / "dev/kvm", os.R_OK | os.W_OK):
            return None
        return Finding("you may not open /dev/kvm",
                       "run `sudo usermod -aG kvm $USER` and log in again", Effect.NO_GUEST)
    if (root / "sys/module/kvm_intel").exists() or (root / "sys/module/kvm_amd").exists():
        remedy = "KVM is loaded, so pass the device in (for a container, --device /dev/kvm)"
    elif "vmx" in flags or "svm" in flags:
        remedy = f"run `sudo modprobe {'kvm_intel' if 'vmx' in flags else 'kvm_amd'}`"
    elif "hypervisor" in flags:
        remedy = "this is a virtual machine, so turn on nested virtualisation in its host"
    else:
        remedy = "turn on VT-x or SVM in the firmware's set-up"
    return Finding("there is no /dev/kvm", remedy, Effect.NO_GUEST)


def _host_pmu(root: Path) -> Finding | None:
    if (root / PMU_FOLDER / "cpu_core").exists() and (root / PMU_FOLDER / "cpu_atom").exists():
        return Finding("KVM gives guests no PMU on a hybrid CPU",
                       "turn the E-cores off in the firmware's set-up, or boot a stick made by "
                       "`bareperf image`", Effect.NO_PMU)
    if not any((root / PMU_FOLDER / name).exists() for name in ("cpu", "cpu_core", "cpu_atom")):
        if "hypervisor" in _cpu_flags(root):
            return Finding("this virtual machine has no PMU, like most in clouds",
                           "turn on its virtual PMU, or use a bare-metal instance", Effect.NO_PMU)
        return Finding("Linux found no PMU here", "`dmesg | grep 'Performance Events'` says why",
                       Effect.NO_PMU)
    if _read(root, "sys/module/kvm/parameters/enable_pmu") in ("N", "0"):
        return Finding("KVM was loaded with enable_pmu=N",
                       "remove that from /etc/modprobe.d or the kernel's command line, and load "
                       "kvm again", Effect.NO_PMU)
    return None


def _watchdog(root: Path) -> Finding | None:
    if _read(root, "proc/sys/kernel/nmi_watchdog") != "1":
        return None
    return Finding("the NMI watchdog holds one of the host's counters, so an event may go "
                   "uncounted", "run `sudo sysctl kernel.nmi_watchdog=0`", Effect.WORSE_PMU)


def _passthrough(root: Path) -> Finding | None:
    """The parameter also reads N on a CPU that cannot have it, and only AMD's flags tell."""
    for module in ("kvm_intel", "kvm_amd") if "perfmon_v2" in _cpu_flags(root) else ("kvm_intel",):
        if _read(root, f"sys/module/{module}/parameters/enable_mediated_pmu") in ("N", "0"):
            return Finding("KVM traps each access to a counter, but this kernel can pass the PMU "
                           "through on Intel's version 4 and AMD's PerfMonV2",
                           f"run `sudo modprobe -r {module} && sudo modprobe {module} "
                           "enable_mediated_pmu=1`", Effect.WORSE_PMU)
    return None


def diagnose(root: Path = Path("/")) -> list[Finding]:
    """All that stands in the way, the worst first. ROOT holds /dev, /proc and /sys."""
    if platform.machine() != "x86_64":
        return [Finding(f"this CPU is {platform.machine()}", "KVM needs an x86-64 host",
                        Effect.NO_GUEST)]
    no_pmu = _host_pmu(root)
    advice = [] if no_pmu else [_watchdog(root), _passthrough(root)]
    return [found for found in (_device(root), no_pmu, *advice) if found]
