"""The emulator's command line: QEMU with our PMU model, as a chosen CPU with chosen defects."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import BadRequest, suggest
from ..paths import for_qemu
from . import build, cpuid, models, shape
from .cpuid import Cpuid

KVM_PMU_OFF = "kvm-pmu-off"
FAULTS = {
    "writes-ignored": "the PMU is advertised, but its MSRs read 0 and drop writes",
    "msr-gp": "the PMU is advertised, but its MSRs and RDPMC raise #GP",
    "counts-zero": "the registers keep what is written, and nothing ever counts",
    "dead-counter": "general counter 1 never counts",
    "firmware-owned": "cycle counters are already running at boot",
    "no-pmi": "an overflow never interrupts",
    "late-pmi": "the interrupt comes 10,000 instructions late, even after a stop",
    "no-automask": "the interrupt leaves its LVT entry unmasked (Intel only)",
    "ignore-rings": "the USR and OS bits are ignored",
    "no-sign-extend": "a write to 0xC1+n is zero-extended (Intel only)",
    "no-reserved-gp": "control registers accept reserved bits (Intel only)",
    "narrow": "counters wrap at 40 bits while 48 are advertised",
    "overcount": "one instruction too many is counted in every 1,000",
    "shared-cpus": "other CPUs' instructions and cycles are counted too",
    "smi": "an SMI adds its events to every third run",
    KVM_PMU_OFF: "KVM is loaded with enable_pmu=0 (--on nested-kvm only)",
}
INTEL_FAULTS = ("no-automask", "no-sign-extend", "no-reserved-gp")
NARROW_WIDTH = 40


def describe_models() -> dict[str, str]:
    return {name: model.summary for name, model in models.MODELS.items()}


def describe_faults() -> dict[str, str]:
    return dict(FAULTS)


def cores(model: str) -> Sequence[Cpuid]:
    """The kinds of core of MODEL, which is a name or else the path of a `cpuid -r` dump."""
    if model.lower() in models.MODELS:
        return models.MODELS[model.lower()].cores
    if Path(model).name != model or "." in model or Path(model).is_file():
        return cpuid.read_dump(Path(model))
    raise BadRequest(f"unknown model '{model}': {suggest(model, models.MODELS)}")


def _checked_fault(word: str, model: str, pmu: shape.Shape) -> str:
    fault = word.lower()
    if fault not in FAULTS:
        raise BadRequest(f"unknown fault '{word}': {suggest(word, FAULTS)}")
    if fault == KVM_PMU_OFF:
        raise BadRequest(f"the fault '{fault}' is KVM's, so it needs --on nested-kvm")
    if fault in INTEL_FAULTS and pmu.dialect in shape.AMD_DIALECTS:
        raise BadRequest(f"the fault '{fault}' is how a sound AMD CPU behaves, so it would change "
                         f"nothing on {model}: try --model skylake")
    if fault == "narrow" and pmu.general_width <= NARROW_WIDTH:
        raise BadRequest(f"the counters of {model} have only {pmu.general_width} bits, so the "
                         "fault 'narrow' would change nothing: try --model skylake")
    return fault


def cpu_option(model: str, faults: Sequence[str]) -> str:
    """The value of -cpu, in the form that emulator/model/core.h lays down."""
    described = cores(model)
    pmu = shape.of(described[0])
    names = [_checked_fault(fault, model, pmu) for fault in faults]
    return (f"bareperf,cores={'+'.join(map(shape.describe, described))},"
            f"faults={'+'.join(names)}")


def command(model: str, faults: Sequence[str]) -> list[str]:
    """QEMU with its accelerator, CPU and firmware folders. The first use builds it."""
    cpu = cpu_option(model, faults)
    if os.environ.get("BAREPERF_NMI_LOG"):
        cpu += f",nmi-log={for_qemu(os.environ['BAREPERF_NMI_LOG'])}"
    firmware = [word for folder in build.firmware_folders() for word in ("-L", folder)]
    return [str(build.binary()), "-accel", "tcg", "-cpu", cpu, *firmware]
