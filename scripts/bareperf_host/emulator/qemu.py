"""The emulator's command line: QEMU with our PMU model, as a chosen CPU with chosen defects."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import BadRequest, suggest
from ..options import def_file
from ..paths import for_qemu
from . import build, cpuid, models, shape
from .cpuid import Cpuid

KVM_PMU_OFF = "kvm-pmu-off"
NARROW_WIDTH = 40


class Fault(NamedTuple):
    summary: str
    intel_only: bool = False


@functools.cache
def known_faults() -> dict[str, Fault]:
    """The model's defects, and one of KVM's."""
    return {**{name: Fault(summary, vendors == "INTEL_ONLY")
               for _, _, name, vendors, summary in def_file.read(build.MODEL / "defects.def")},
            KVM_PMU_OFF: Fault("KVM is loaded with enable_pmu=0 (--on nested-kvm only)")}


def cores(model: str) -> Sequence[Cpuid]:
    """The kinds of core of MODEL, which is a name or else the path of a `cpuid -r` dump."""
    if model.lower() in models.MODELS:
        return models.MODELS[model.lower()].cores
    if Path(model).name != model or "." in model or Path(model).is_file():
        return cpuid.read_dump(Path(model))
    raise BadRequest(f"unknown model '{model}': {suggest(model, models.MODELS)}")


def _checked_fault(word: str, model: str, pmu: shape.Shape) -> str:
    fault, known = word.lower(), known_faults()
    if fault not in known:
        raise BadRequest(f"unknown fault '{word}': {suggest(word, known)}")
    if fault == KVM_PMU_OFF:
        raise BadRequest(f"the fault '{fault}' is KVM's, so it needs --on nested-kvm")
    if known[fault].intel_only and pmu.dialect in shape.AMD_DIALECTS:
        raise BadRequest(f"the fault '{fault}' is how a sound AMD CPU behaves, so it would change "
                         f"nothing on {model}: try --model skylake")
    if fault == "narrow" and pmu.general_width <= NARROW_WIDTH:
        raise BadRequest(f"the counters of {model} have only {pmu.general_width} bits, so the "
                         "fault 'narrow' would change nothing: try --model skylake")
    return fault


def cpu_option(model: str, faults: Sequence[str]) -> str:
    """The value of -cpu, in the form that emulator/model/core.h lays down."""
    described = cores(model)
    pmu = shape.from_cpuid(described[0])
    names = [_checked_fault(fault, model, pmu) for fault in faults]
    return (f"bareperf,cores={'+'.join(map(shape.describe, described))},"
            f"faults={'+'.join(names)}")


def command(model: str, faults: Sequence[str], takes_turns: bool = False) -> list[str]:
    """QEMU with its accelerator, CPU and firmware folders. The first use builds it.

    Its CPUs have a thread each, unless it TAKES_TURNS: see emulator/model/sharing.c.
    """
    cpu = cpu_option(model, faults)
    if os.environ.get("BAREPERF_NMI_LOG"):
        cpu += f",nmi-log={for_qemu(os.environ['BAREPERF_NMI_LOG'])}"
    firmware = [word for folder in build.firmware_folders() for word in ("-L", folder)]
    return [str(build.binary()), "-accel", "tcg" + ",thread=single" * takes_turns, "-cpu", cpu,
            *firmware]
