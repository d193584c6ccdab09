# SPDX-License-Identifier: GPL-2.0-or-later
"""Each deliberate defect, beside the sound behaviour that it replaces."""

import pytest

from bareperf_host.emulator import qemu as emulator
from bareperf_host.errors import BadRequest
from emulator.guest import (A_PMC0, AMD_SEL0, ENABLE, FIXED_CTRL, GLOBAL_CTRL, GP, INSTRUCTIONS,
                            INT, ON, PERFEVTSEL0, PMC0, USR, WINDOW, amd_lone, intel_lone, run)

COUNTING = ON | INSTRUCTIONS
OVERFLOW = "route_pmi AS_NMI\n" + intel_lone(COUNTING | INT, "spin 10", start=-10)
LOOP = WINDOW + 2001
AFTER_OVERFLOW = WINDOW + 21 - 10
HANDLER = 3
SMI_COUNT = "mov ecx, 0x34\nrdmsr\n"

# By fault: the guest, and what it reports without the fault and with it.
CASES = {
    "writes-ignored": (f"write {PMC0}, 5\nread {PMC0}\nread_pmc 0", [5, 5], [0, 0]),
    "msr-gp": (f"try_write {PMC0}, 5\nread {PMC0}\nread_pmc 0", [0, 5, 5], [GP, GP, GP]),
    "counts-zero": (intel_lone(COUNTING, "spin 1000", start=5), [5 + LOOP], [5]),
    "dead-counter": (intel_lone(COUNTING, "spin 1000") + intel_lone(COUNTING, "spin 1000", index=1),
                     [LOOP, LOOP], [LOOP, 0]),
    "firmware-owned": (f"read {FIXED_CTRL}\nread {GLOBAL_CTRL}", [0, 0xF], [0x330, 6 << 32 | 0xF]),
    "no-pmi": (OVERFLOW + "spin 9000\nshow [pmi_count]",
               [AFTER_OVERFLOW + HANDLER, 1], [AFTER_OVERFLOW, 0]),
    "late-pmi": (OVERFLOW + "spin 4900\nshow [pmi_count]\nspin 100\nshow [pmi_count]",
                 [AFTER_OVERFLOW + HANDLER, 1, 1], [AFTER_OVERFLOW, 0, 1]),
    "no-automask": (OVERFLOW + "show [LVT_PMI]",
                    [AFTER_OVERFLOW + HANDLER, 0x10400], [AFTER_OVERFLOW + HANDLER, 0x400]),
    "ignore-rings": (intel_lone(ENABLE | USR | INSTRUCTIONS, "spin 1000"), [0], [LOOP]),
    "no-sign-extend": (f"write {PMC0}, -1\nread {PMC0}", [(1 << 48) - 1], [(1 << 32) - 1]),
    "no-reserved-gp": (f"try_write {PERFEVTSEL0}, 1 << 50\ntry_write {GLOBAL_CTRL}, 1 << 20",
                       [GP, GP], [0, 0]),
    "narrow": (f"write {A_PMC0}, (1 << 48) - 1\nread {PMC0}", [(1 << 48) - 1], [(1 << 40) - 1]),
    f"read-zero={PMC0}:1": (f"write {PMC0}, 7\nread {PMC0}\nread_pmc 0", [7, 7], [6, 7]),
    f"drop={PMC0}:0x1": (f"write {PMC0}, 7\nread {PMC0}\nread_pmc 0", [7, 7], [6, 6]),
    f"inert={PMC0}:1": (f"write {PMC0}, 7\nread {PMC0}\nread_pmc 0", [7, 7], [7, 6]),
    f"forced={PMC0}:8@0": (f"write {PMC0}, 7\nread {PMC0}\nread_pmc 0", [7, 7], [7, 15]),
    "scale=0xc0:300": (intel_lone(COUNTING, "spin 1000"), [LOOP], [3 * LOOP]),
    "overcount": (intel_lone(COUNTING, "spin 1000"), [LOOP], [LOOP + 2]),
    "smi": (f"{SMI_COUNT}mov edi, eax\n" + intel_lone(COUNTING, "spin 1000") * 3
            + f"{SMI_COUNT}sub eax, edi\nshow eax",
            [LOOP, LOOP, LOOP, 0], [LOOP, LOOP, LOOP + 5000, 1]),
}


@pytest.mark.parametrize("fault", CASES)
def test_fault(fault):
    body, sound, faulty = CASES[fault]
    assert run(body) == sound
    assert run(body, faults=[fault]) == faulty


def test_shared_cpus():
    """The waiting CPU counts in ring 3 only, where it does nothing but wait a fixed time."""
    work = ("mov dword [other_iterations], -1\ncall start_other_cpus\n"
            "enter_user\nspin 20000000\nleave_user")
    body = "mov dword [other_done], 1\n" + intel_lone(ENABLE | USR | INSTRUCTIONS, work)
    assert run(body, cpus=2) == [40000002]
    assert run(body, faults=["shared-cpus"], cpus=2)[0] > 40000002


def test_amds_firmware_owns_counter_0():
    selector, count = run(f"read {AMD_SEL0}\nread_pmc 0", "zen2", ["firmware-owned"])
    assert selector == ON | 0x76
    assert count > 0


def test_faults_combine():
    body = amd_lone(ENABLE | USR | INSTRUCTIONS, "spin 1000")
    assert run(body, "zen4", ["ignore-rings", "OVERCOUNT"]) == [LOOP + 2]


@pytest.mark.parametrize("model, fault, message", [
    ("skylake", "no-pim", "did you mean 'no-pmi'"),
    ("zen4", "no-automask", "sound AMD CPU"),
    ("skylake", "automask", "sound Intel CPU"),
    ("skylake", "drop=0x186", "is written drop=MSR:BITS"),
    ("skylake", "smi=3", "is written smi,"),
    ("skylake", "scale=0xc0:-1", "PERCENT is a number from 0 to 10,000"),
    ("skylake", "scale=0x4300c0:0", "no bits but those of 0xf0000ffff"),
    ("skylake", "pmi-lost=0", "N starts at 1"),
    ("skylake", "smi@x", "CPU is a number"),
    ("core2", "narrow", "only 40 bits"),
    ("zen4", "kvm-pmu-off", "--on nested-kvm"),
])
def test_a_fault_that_cannot_apply_is_refused(model, fault, message):
    with pytest.raises(BadRequest, match=message):
        emulator.command(model, [fault])
