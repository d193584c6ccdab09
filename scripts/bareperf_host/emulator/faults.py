"""The values of --fault: the model's defects, and two settings of nested KVM."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import BadRequest, suggest
from ..options import def_file
from . import build, shape

KVM_PMU_OFF, KVM_WATCHDOG = "kvm-pmu-off", "kvm-watchdog"
OF_KVM = {KVM_PMU_OFF: "KVM is loaded with enable_pmu=0",
          KVM_WATCHDOG: "the host's NMI watchdog holds a counter"}
NARROW_WIDTH = 40
MOST_FAULTS = 64
GREATEST = {"PERCENT": 10_000, "N": 10 ** 9, "CPU": 254}
ALLOWED_BITS = {"MSR": 2 ** 32 - 1, "EAX": 2 ** 32 - 1, "ECX": 2 ** 32 - 1, "BITS": 2 ** 64 - 1,
                "EVENT": 0xF0000FFFF}


class Fault(NamedTuple):
    """FORM is its name and, after =, those of its numbers. VENDORS is as in defects.def."""

    form: str
    summary: str
    vendors: str = "ANY_VENDOR"


def _read(table: str) -> dict[str, Fault]:
    return {form.partition("=")[0]: Fault(form, summary, vendors)
            for _, _, form, vendors, summary in def_file.read(build.MODEL / table)}


@functools.cache
def broad() -> dict[str, Fault]:
    """Those that stage a whole kind of trouble."""
    return {**_read("defects.def"), **{name: Fault(name, f"{summary} (--on nested-kvm only)")
                                       for name, summary in OF_KVM.items()}}


@functools.cache
def mutations() -> dict[str, Fault]:
    """Those that break one bit or one behaviour."""
    return _read("mutations.def")


def _number(word: str, name: str, text: str) -> str:
    """In hexadecimal, as the model takes it."""
    is_number = re.fullmatch(r"0x[0-9a-f]{1,16}|[0-9]{1,20}", text)
    number = int(text, 16 if text.startswith("0x") else 10) if is_number else -1
    if name in GREATEST and not 0 <= number <= GREATEST[name]:
        wanted = f"from 0 to {GREATEST[name]:,}"
    elif name in ALLOWED_BITS and number & ~ALLOWED_BITS[name]:
        wanted = f"with no bits but those of {ALLOWED_BITS[name]:#x}"
    else:
        return f"{number:x}"
    raise BadRequest(f"in the fault '{word}', {name} is a number {wanted}, not '{text}'")


def _check_applies(name: str, fault: Fault, model: str, pmu: shape.Shape) -> None:
    is_amd = pmu.dialect in shape.AMD_DIALECTS
    if name in OF_KVM:
        raise BadRequest(f"the fault '{name}' is KVM's, so it needs --on nested-kvm, and takes no "
                         "number or CPU")
    if fault.vendors == ("INTEL_ONLY" if is_amd else "AMD_ONLY"):
        raise BadRequest(f"the fault '{name}' would change nothing on a sound "
                         f"{'AMD' if is_amd else 'Intel'} CPU such as {model}: try --model "
                         + ("skylake" if is_amd else "zen4"))
    if name == "narrow" and pmu.general_width <= NARROW_WIDTH:
        raise BadRequest(f"the counters of {model} have only {pmu.general_width} bits, so the "
                         "fault 'narrow' would change nothing: try --model skylake")


def _for_model(word: str, model: str, pmu: shape.Shape) -> str:
    planted, at, cpu = word.lower().partition("@")
    name, equals, numbers = planted.partition("=")
    known = {**broad(), **mutations()}
    if name not in known:
        raise BadRequest(f"unknown fault '{word}': {suggest(name, known)}")
    _check_applies(name, known[name], model, pmu)
    wanted, given = re.findall("[A-Z]+", known[name].form), numbers.split(":") if equals else []
    if len(given) != len(wanted):
        raise BadRequest(f"the fault '{name}' is written {known[name].form}, not '{word}'")
    if re.fullmatch("(pmi-lost|pmi-delay|overflow-early)=(0x)?0+", planted):
        raise BadRequest(f"the fault '{word}' would change nothing: N starts at 1")
    if wanted:
        name += "=" + ":".join(_number(word, *each) for each in zip(wanted, given))
    return f"{name}@{_number(word, 'CPU', cpu)}" if at else name


def describe(words: Sequence[str], model: str, pmu: shape.Shape) -> str:
    """The value of the CPU's `faults` property: see emulator/model/defects.h."""
    if len(words) > MOST_FAULTS:
        raise BadRequest(f"there are {len(words):,} faults, and there may be {MOST_FAULTS}")
    return "+".join(_for_model(word, model, pmu) for word in words)
