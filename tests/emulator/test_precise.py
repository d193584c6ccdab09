# SPDX-License-Identifier: GPL-2.0-or-later
"""PEBS, IBS and branch records: exact periods, what is refused, and what a migration keeps."""

import pytest

from emulator.guest import (GP, INSTRUCTIONS, INTEL_BRANCHES, ON, PERFEVTSEL0, PMC0, intel_lone,
                            run, run_with_migration)

PEBS_ENABLE, PEBS_DATA_CFG, DS_AREA, DEBUGCTL, LBR_TOS = 0x3F1, 0x3F2, 0x600, 0x1D9, 0x1C9
LBR_CTL, LBR_DEPTH, AMD_LBR_CONFIG = 0x14CE, 0x14CF, 0xC000010F
IBS_OP_CTL, IBS_OP_RIP, IBS_LVT = 0xC0011033, 0xC0011034, "APIC + 0x510"
IBS_ENABLE, IBS_VALID, IBS_COUNT_OPS = 1 << 17, 1 << 18, 1 << 19

AREA, RECORDS, PERIOD = 0x190000, 0x191000, 100
INDEX = AREA + 5 * 8
EBP_IN_RECORD = 8 * 8

# Base, index, maximum, threshold, and counter 0's reset value.
PEBS = "".join(f"mov dword [{AREA + 8 * word}], {value}\n" for word, value in enumerate(
    (RECORDS, RECORDS, RECORDS + 4000, RECORDS + 8000, -PERIOD), start=4)) + (
    f"mov word [{AREA + 8 * 8 + 4}], -1\nwrite {DS_AREA}, {AREA}\nwrite {PEBS_ENABLE}, 1\n")


@pytest.mark.parametrize("model, expected", [
    ("yonah", []), ("core2", [DS_AREA, LBR_TOS]), ("skylake", [DS_AREA, LBR_TOS]),
    ("icelake", [DS_AREA, PEBS_DATA_CFG, LBR_TOS]), ("kvm-intel", []), ("k8", []),
    ("alderlake", [DS_AREA, PEBS_DATA_CFG, LBR_CTL]), ("zen2", [IBS_OP_CTL]),
    ("zen4", [IBS_OP_CTL, AMD_LBR_CONFIG])])
def test_a_model_has_only_its_own_facilities(model, expected):
    asked = [DS_AREA, PEBS_DATA_CFG, LBR_TOS, LBR_CTL, IBS_OP_CTL, AMD_LBR_CONFIG]
    values = run("".join(f"read {address}\n" for address in asked), model)
    assert [address for address, value in zip(asked, values) if value != GP] == expected


def test_depths_that_are_not_listed_and_addresses_that_are_not_canonical_are_refused():
    writes = [(LBR_DEPTH, 0, GP), (LBR_DEPTH, 24, GP), (LBR_DEPTH, 16, 0), (LBR_DEPTH, 64, GP),
              (DS_AREA, 1 << 47, GP), (DS_AREA, -1 << 47, 0)]
    body = "".join(f"try_write {address}, {value}\n" for address, value, _ in writes)
    assert run(body, "alderlake") == [outcome for _, _, outcome in writes]


@pytest.mark.parametrize("event, per_iteration", [(INTEL_BRANCHES, 1), (INSTRUCTIONS, 2)])
def test_the_event_after_each_overflow_makes_the_record(event, per_iteration):
    """With instructions, the WRMSR and a move come before the loop."""
    shown = "".join(f"show [{RECORDS + 200 * n + EBP_IN_RECORD}]\n" for n in range(4))
    _, *left = run(PEBS + intel_lone(ON | event, "spin 1000", start=-PERIOD) + shown)
    events = [n * (PERIOD + 1) - 2 * (event == INSTRUCTIONS) for n in range(1, 5)]
    assert left == [1000 - -(-count // per_iteration) for count in events]


def test_skylake_makes_no_record_of_an_event_that_is_not_at_retirement():
    body = PEBS + intel_lone(ON | 0x3C, "spin 250", start=-PERIOD) + f"show [{INDEX}]"
    assert run(body)[1] == RECORDS < run(body, "icelake")[1]


def test_ibs_tags_the_op_that_reaches_the_count():
    """The WRMSR is the first op."""
    body = (f"write {IBS_OP_CTL}, {IBS_ENABLE | IBS_COUNT_OPS | 160 // 16}\nfirst: times 300 nop\n"
            f"read {IBS_OP_RIP}\nshow first")
    tagged, first = run(body, "zen4")
    assert tagged - first == 160 - 2


# The model, what is set up before the migration, what runs after it, and what that reports.
MIGRATIONS = {
    "pebs": ("icelake", f"{PEBS}write {PEBS_DATA_CFG}, 2\nwrite {PMC0}, -{PERIOD}",
             f"write {PERFEVTSEL0}, {ON | INTEL_BRANCHES | 1 << 34}\nspin 250\nshow [{INDEX}]",
             [RECORDS + 2 * (32 + 144)]),
    "ibs": ("zen4", f"mov dword [APIC_SVR], 0x1ff\nmov dword [{IBS_LVT}], AS_NMI\n"
            f"write {IBS_OP_CTL}, {IBS_ENABLE | 16}\nspin 1000",
            f"show [{IBS_LVT}]\nmov ecx, {IBS_OP_CTL}\nrdmsr\nand eax, {IBS_VALID}\nshow eax",
            [0x400, IBS_VALID]),
    "lbr": ("skylake", f"write {DEBUGCTL}, 1\nspin 5\njmp over\nnop\nover: write {DEBUGCTL}, 0",
            f"read {LBR_TOS}\nmov ecx, 0x6c0 + 5\nrdmsr\nsub eax, over\nshow", [5, 0]),
}


@pytest.mark.slow
@pytest.mark.parametrize("facility", MIGRATIONS)
def test_a_migration_keeps_the_state(facility):
    model, before, after, expected = MIGRATIONS[facility]
    assert run_with_migration(before, after, model) == expected
    assert run_with_migration(before, after, model, ["state-lost"]) != expected
