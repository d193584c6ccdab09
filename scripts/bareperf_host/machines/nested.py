"""`--on nested-kvm`: a KVM command line, run by Linux on the emulator.

The image then meets KVM's own virtual PMU, backed by Linux's perf events on the emulated one.
"""

import shlex
from collections.abc import Sequence
from pathlib import Path

from ..emulator import build, qemu, shape
from ..emulator.cpuid import has_bit
from ..errors import BadRequest
from ..options.machine import MIB
from ..prepare import cpio
from . import linux
from .launch import Launch

DEFAULT_MODEL = "zen4"
LINUX_MEMORY = 384 * MIB
FIRMWARE = ("bios-256k.bin", "kvmvapic.bin", "pvh.bin", "linuxboot_dma.bin", "multiboot_dma.bin",
            "vgabios-stdvga.bin")
SVM_BIT = 2

# The model's CPUs have a time each, so a virtual CPU that moved would see its TSC jump.
PIN = """for cpu in $(seq 0 {last}); do
    until thread=$(grep -ls "^CPU $cpu/KVM" /proc/[0-9]*/task/*/comm); do usleep 20000; done
    taskset -cp $cpu $(basename $(dirname $thread)) >/dev/null
done &"""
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


def _files(inner: Launch) -> list[cpio.Member]:
    firmware = [Path(folder, name) for folder in build.firmware_folders()
                for name in FIRMWARE if Path(folder, name).is_file()]
    modules = [cpio.Member(f"{name}.ko", linux.kernel_folder() / f"{name}.ko")
               for name in linux.MODULES]
    return [*modules, *map(linux.in_place, firmware + inner.files)]


def _script(inner: Launch, enable_pmu: bool, cpus: int) -> str:
    parameters = {"kvm": f"enable_pmu={int(enable_pmu)}"}
    start = ([PIN.format(last=cpus - 1), shlex.join([*inner.argv, *THREAD_NAMES])] if cpus > 1
             else [shlex.join(inner.argv)])
    return "\n".join(["set -e",
                      *(f"insmod /{name}.ko {parameters.get(name, '')}" for name in linux.MODULES),
                      *start, ""])


def wrap(inner: Launch, folder: Path, memory: int, model: str | None = None,
         faults: Sequence[str] = (), cpus: int = 1) -> Launch:
    """The emulator's command line, less the board, that runs INNER with its MEMORY bytes.

    Linux has one CPU for all of INNER's, or else as many CPUS as INNER.
    """
    model = model or DEFAULT_MODEL
    arguments = _kernel_arguments(model)
    defects = [fault for fault in faults if fault.lower() != qemu.KVM_PMU_OFF]
    outer = qemu.command(model, defects, takes_turns=cpus > 1)
    script = _script(inner, enable_pmu=len(defects) == len(faults), cpus=cpus)
    archive = linux.initramfs(folder, script, [Path(inner.argv[0])], _files(inner))
    # Linux holds the archive twice while it unpacks it, and lets its files have half the memory.
    size = LINUX_MEMORY + memory + 3 * archive.stat().st_size
    return Launch([*outer, "-smp", str(cpus), "-m", f"{size // MIB}M",
                   *linux.boot_arguments(archive, arguments)], [archive])
