"""`--on nested-kvm`: a KVM command line, run by Linux on the emulator.

The image then meets KVM's own virtual PMU, backed by Linux's perf events on the emulated one.
"""

import shlex
from pathlib import Path

from ..emulator import faults, qemu, shape
from ..emulator.cpuid import has_bit
from ..errors import BadRequest
from ..options.machine import MIB, MachineOptions
from ..prepare import cpio
from . import debian_programs, linux
from .launch import Launch

DEFAULT_MODEL = "zen4"
LINUX_MEMORY = 384 * MIB
SVM_BIT = 2

# The model's CPUs have a time each, so a virtual CPU that moved would see its TSC jump.
PIN = """for cpu in $(seq 0 {last}); do
    until thread=$(grep -ls "^CPU $cpu/KVM" /proc/[0-9]*/task/*/comm); do usleep 20000; done
    taskset -cp $cpu $(basename $(dirname $thread)) >/dev/null
done &"""
PASSTHROUGH_IS_ON = """grep -q Y /sys/module/kvm_amd/parameters/enable_mediated_pmu ||
    { echo "KVM would not pass this PMU through" >&2; exit; }"""
THREAD_NAMES = ("-name", "bareperf,debug-threads=on")


def _kernel_arguments(model: str) -> list[str]:
    """The modelled TSC is not in real time, so Linux is told to trust it but keep another clock.

    If it found the TSC unstable, KVM would keep adjusting the guest's.
    """
    core = qemu.cores(model)[0]
    if not has_bit(core.leaf(0x80000001).ecx, SVM_BIT):
        raise BadRequest(f"--on nested-kvm needs a model with AMD's SVM, which {model} lacks "
                         "(QEMU does not emulate Intel's VMX): try zen4, zen2 or bulldozer")
    tsc_khz = shape.from_cpuid(core).tsc_khz
    return ["tsc=reliable", f"tsc_early_khz={tsc_khz}", "clocksource=acpi_pm"]


def stated_tsc_rate(options: MachineOptions) -> list[str]:
    """Arguments for the inner QEMU. Its guest could not measure a rate that is not in real time."""
    tsc_khz = shape.from_cpuid(qemu.cores(options.model or DEFAULT_MODEL)[0]).tsc_khz
    return ["-global", f"host-x86_64-cpu.tsc-frequency={tsc_khz * 1000}"]


def _module_options(options: MachineOptions) -> dict[str, str]:
    """Linux would pass over a parameter that it does not know."""
    wanted = {}
    if faults.KVM_PMU_OFF in _own_faults(options):
        wanted["kvm"] = "enable_pmu=0"
    if options.host_pmu == "passthrough":
        wanted["kvm-amd"] = "enable_mediated_pmu=1"
    folder = linux.kernel_folder(options.host_linux)
    for module, setting in wanted.items():
        name = setting.partition("=")[0]
        if f"parmtype={name}:".encode() not in (folder / f"{module}.ko").read_bytes():
            raise BadRequest(f"the KVM of Linux {(folder / 'release').read_text()} has no {name}: "
                             "give --host-linux trixie-backports")
    return wanted


def _own_faults(options: MachineOptions) -> list[str]:
    return [fault.lower() for fault in options.faults if fault.lower() in faults.OF_KVM]


def _script(inner: Launch, options: MachineOptions, cpus: int) -> str:
    parameters = _module_options(options)
    lines = ["set -e", *(f"insmod /{name}.ko {parameters.get(name, '')}" for name in linux.MODULES)]
    if options.host_pmu == "passthrough":
        lines.append(PASSTHROUGH_IS_ON)
    if cpus > 1:
        lines.append(PIN.format(last=cpus - 1))
    lines.append(shlex.join([*inner.argv, *THREAD_NAMES] if cpus > 1 else inner.argv))
    return "\n".join(lines) + "\n"


def wrap(inner: Launch, folder: Path, options: MachineOptions, cpus: int = 1) -> Launch:
    """The emulator's command line, less the board, that runs INNER. That starts Debian's QEMU.

    Linux has one CPU for all of INNER's, or else as many CPUS as INNER.
    """
    model, own_faults = options.model or DEFAULT_MODEL, _own_faults(options)
    arguments = _kernel_arguments(model)
    if faults.KVM_WATCHDOG in own_faults:
        arguments.append("nmi_watchdog=1")
    if options.host_pmu == "passthrough" and shape.from_cpuid(qemu.cores(model)[0]).version < 2:
        raise BadRequest(f"KVM passes only a PMU with PerfMonV2 through, which {model} lacks: "
                         f"try {DEFAULT_MODEL}")
    outer = qemu.command(model, [each for each in options.faults if each.lower() not in own_faults],
                         takes_turns=cpus > 1)
    modules = [cpio.Member(f"{name}.ko", linux.kernel_folder(options.host_linux) / f"{name}.ko")
               for name in linux.MODULES]
    archive = linux.initramfs(folder, _script(inner, options, cpus), [],
                              [*modules, *map(linux.in_place, inner.files)],
                              [debian_programs.QEMU.archive(options.host_qemu)])
    # Linux holds the archive twice while it unpacks it, and lets its files have half the memory.
    size = LINUX_MEMORY + (options.memory or 0) + 3 * archive.stat().st_size
    return Launch([*outer, "-smp", str(cpus), "-m", f"{size // MIB}M",
                   *linux.boot_arguments(archive, arguments, options.host_linux)], [archive])
