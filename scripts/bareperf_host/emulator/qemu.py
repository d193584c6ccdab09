"""The emulator's command line: QEMU with our PMU model, as a chosen CPU with chosen defects."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import BadRequest, suggest
from ..paths import for_qemu
from . import build, cpuid, faults, models, shape
from .cpuid import Cpuid


def cores(model: str) -> Sequence[Cpuid]:
    """The kinds of core of MODEL, which is a name or else the path of a dump or a log."""
    if model.lower() in models.MODELS:
        return models.MODELS[model.lower()].cores
    if Path(model).name != model or "." in model or Path(model).is_file():
        return cpuid.read_dump(Path(model))
    raise BadRequest(f"unknown model '{model}': {suggest(model, models.MODELS)}")


def cpu_option(model: str, planted: Sequence[str]) -> str:
    """The value of -cpu, in the form that emulator/model/core.h lays down."""
    described = cores(model)
    pmu = shape.from_cpuid(described[0])
    return (f"bareperf,cores={'+'.join(map(shape.describe, described))},"
            f"faults={faults.describe(planted, model, pmu)}")


def command(model: str, planted: Sequence[str], takes_turns: bool = False) -> list[str]:
    """QEMU with its accelerator, CPU and firmware folders. The first use builds it.

    Its CPUs have a thread each, unless it TAKES_TURNS: see emulator/model/sharing.c.
    """
    cpu = cpu_option(model, planted)
    if os.environ.get("BAREPERF_NMI_LOG"):
        cpu += f",nmi-log={for_qemu(os.environ['BAREPERF_NMI_LOG'])}"
    firmware = [word for folder in build.firmware_folders() for word in ("-L", folder)]
    accelerator = "tcg,thread=single" if takes_turns else "tcg"
    return [str(build.binary()), "-accel", accelerator, "-cpu", cpu, *firmware]
