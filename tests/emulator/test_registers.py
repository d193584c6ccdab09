# SPDX-License-Identifier: GPL-2.0-or-later
"""Each model's registers, widths, reset state and faults, and the overflow interrupt."""

import pytest

from emulator.guest import (AMD_CTR0, AMD_EXTENDED0, AMD_SEL0, A_PMC0, ENABLE, FIXED_CTR0,
                            FIXED_CTRL, GLOBAL_CTRL, GLOBAL_STATUS, GP, INSTRUCTIONS, INT,
                            NO_PREFETCH, ON, PERFEVTSEL0, PMC0, STATUS_RESET, WINDOW, amd_lone,
                            intel_lone, run)

AMD_STATUS, AMD_CONTROL, AMD_CLEAR = 0xC0000300, 0xC0000301, 0xC0000302
DEBUGCTL = 0x1D9
MASKED = 1 << 16
SAMPLING = ON | INT | INSTRUCTIONS


def present(addresses, model):
    values = run("".join(f"read {address}\n" for address in addresses), model)
    return [address for address, value in zip(addresses, values) if value != GP]


@pytest.mark.parametrize("model, general, fixed, others", [
    ("yonah", 2, 0, []),
    ("core2", 2, 3, [GLOBAL_CTRL]),
    ("skylake", 4, 3, [GLOBAL_CTRL, 0x391, A_PMC0]),
    ("icelake", 8, 4, [GLOBAL_CTRL, 0x391, A_PMC0]),
    ("alderlake", 8, 4, [GLOBAL_CTRL, 0x391, A_PMC0]),
    ("lunarlake", 10, 4, [GLOBAL_CTRL, 0x391, A_PMC0, 0x1900]),
    ("kvm-intel", 8, 3, [GLOBAL_CTRL, A_PMC0]),
    ("zen4", 0, 0, []),
])
def test_intels_registers(model, general, fixed, others):
    asked = [*range(PERFEVTSEL0, PERFEVTSEL0 + 11), *range(FIXED_CTR0, FIXED_CTR0 + 7),
             GLOBAL_CTRL, 0x391, A_PMC0, 0x1900]
    assert present(asked, model) == [*range(PERFEVTSEL0, PERFEVTSEL0 + general),
                                     *range(FIXED_CTR0, FIXED_CTR0 + fixed), *others]


@pytest.mark.parametrize("model, expected", [
    ("k8", [AMD_CTR0 + 3]), ("zen2", [AMD_CTR0 + 3, AMD_EXTENDED0 + 11]),
    ("zen4", [AMD_CTR0 + 3, AMD_EXTENDED0 + 11, AMD_CONTROL]), ("skylake", []),
])
def test_amds_registers(model, expected):
    assert present([AMD_CTR0 + 3, AMD_EXTENDED0 + 11, AMD_EXTENDED0 + 12, AMD_CONTROL],
                   model) == expected


def test_general_counters_are_globally_enabled_at_reset():
    assert run(f"read {GLOBAL_CTRL}\nread {FIXED_CTRL}") == [0xF, 0]
    assert run(f"read {AMD_CONTROL}", "zen4") == [0x3F]


@pytest.mark.parametrize("model, width", [("core2", 40), ("skylake", 48)])
def test_a_legacy_write_drops_edx_and_extends_bit_31(model, width):
    body = f"write {PMC0}, 0x1280000000\nread_pmc 0\nwrite {PMC0}, 0x1200000005\nread {PMC0}"
    assert run(body, model) == [(1 << width) - (1 << 31), 5]


@pytest.mark.parametrize("model, any_thread, wide_fixed",
                         [("skylake", 0, GP), ("kvm-intel", GP, 0)])
def test_intel_refuses_reserved_bits(model, any_thread, wide_fixed):
    writes = [(PERFEVTSEL0, 1 << 33, GP), (GLOBAL_CTRL, 1 << 8, GP), (GLOBAL_CTRL, 1 << 35, GP),
              (FIXED_CTRL, 1 << 12, GP), (GLOBAL_STATUS, 0, GP), (STATUS_RESET, -1, GP),
              (STATUS_RESET, 3 << 62, 0), (A_PMC0, 1 << 48, GP), (A_PMC0, 1 << 47, 0),
              (PERFEVTSEL0, 1 << 21, any_thread), (FIXED_CTR0, -1, wide_fixed)]
    body = "".join(f"try_write {address}, {value}\n" for address, value, _ in writes)
    assert run(body + "read_pmc 8\nread_pmc 0x40000003", model) == [
        *(outcome for _, _, outcome in writes), GP, GP]


def test_amd_drops_reserved_bits_and_aliases_the_legacy_counters():
    body = (f"write {AMD_SEL0 + 1}, 1 << 63 | 1 << 32 | 0x20\nread {AMD_EXTENDED0 + 2}\n"
            f"write {AMD_EXTENDED0 + 3}, -1\nread {AMD_CTR0 + 1}\nread_pmc 1\nread_pmc 6")
    assert run(body, "zen2") == [1 << 32 | 0x20, (1 << 48) - 1, (1 << 48) - 1, GP]


def test_overflow_wraps_and_sets_a_status_bit_without_an_interrupt():
    body = ("route_pmi AS_NMI\n" + intel_lone(ON | INSTRUCTIONS, "spin 50", start=-100, index=2)
            + f"read {GLOBAL_STATUS}\nwrite {STATUS_RESET}, 4\nread {GLOBAL_STATUS}\n"
            "show [pmi_count]")
    assert run(body) == [WINDOW + 101 - 100, 4, 0, 0]


def test_perfmon_v2_has_a_status_and_a_global_enable():
    window = amd_lone(ON | INSTRUCTIONS, "spin 50", start=-100, index=1)
    body = (f"{window}read {AMD_STATUS}\nwrite {AMD_CLEAR}, 2\nread {AMD_STATUS}\n"
            f"write {AMD_CONTROL}, 0\n{window}")
    assert run(body, "zen4") == [WINDOW + 1, 2, 0, (1 << 48) - 100]


@pytest.mark.parametrize("route", ["route_pmi AS_NMI", "route_pmi PMI_VECTOR\nsti"])
def test_intel_masks_the_lvt_entry_after_one_prompt_interrupt(route):
    window = intel_lone(SAMPLING, "spin 1000", start=-1000)
    count, _, interrupts, left, entry = run(
        f"{route}\n{window * 2}show [pmi_count]\nshow [ebp_at_pmi]\nshow [LVT_PMI]")
    handler = 3 if "NMI" in route else 4
    assert (count, interrupts) == (WINDOW + 2001 + handler - 1000, 1)
    assert left == 1000 - (1000 - 2) // 2  # The WRMSR and a move come before the loop.
    assert entry & MASKED


def test_amd_leaves_the_lvt_entry_unmasked():
    window = amd_lone(SAMPLING, "spin 1000", start=-1000)
    assert run(f"route_pmi AS_NMI\n{window * 2}show [pmi_count]\nshow [LVT_PMI]",
               "k8")[2:] == [2, 0x400]


def test_the_interrupt_arrives_in_x2apic_mode():
    body = "write 0x1b, 0xfee00d00\nwrite 0x80f, 0x1ff\nwrite 0x834, AS_NMI\n"
    body += intel_lone(SAMPLING, "spin 1000", start=-1000) + "show [pmi_count]\nread 0x834"
    assert run(body)[1:] == [1, MASKED | 0x400]


def test_the_nmi_log_measures_a_handler(tmp_path, monkeypatch):
    monkeypatch.setenv("BAREPERF_NMI_LOG", str(tmp_path / "log"))
    handler = (f"pusha\nwrite {GLOBAL_CTRL}, 0\nspin 10\nmov dword [LVT_PMI], AS_NMI\n"
               f"write {GLOBAL_CTRL}, 1\npopa\niret\n")
    run(f"jmp main\nhandler:\n{handler}main:\nmov word [idt + 2 * 8], handler - $$\n"
        "route_pmi AS_NMI\n" + intel_lone(SAMPLING, "spin 1000", start=-1000) * 2)
    assert (tmp_path / "log").read_text() == f"{1 + 4 + 21 + 1 + 4 + 2} 3\n" * 2


def test_a_software_disabled_apic_keeps_the_entry_masked():
    body = "mov dword [APIC_SVR], 0xff\nmov dword [LVT_PMI], AS_NMI\nshow [LVT_PMI]"
    assert run(body) == [MASKED | 0x400]


def test_freeze_on_pmi_stops_the_counters():
    window = intel_lone(SAMPLING, "spin 1000", start=-1000)
    assert run(f"write {DEBUGCTL}, 1 << 12\n{window}read {GLOBAL_STATUS}") == [0, 1 << 59 | 1]


def test_an_off_core_event_needs_its_filter():
    window = intel_lone(ON | 0x01B7, "wbinvd\nsweep 4096, mov eax, [esi]")
    assert run(f"{NO_PREFETCH}{window}write 0x1a6, 0x10001\n{window}") == [0, 64]


def test_firmware_can_cap_the_cpuid_leaves():
    values = run("identify 0, 0\nwrite 0x1a0, 1 << 22\nidentify 0, 0")
    assert (values[0], values[4]) == (0x16, 2)


def test_the_in_use_register():
    body = f"write {PERFEVTSEL0 + 1}, {ENABLE | INT | 0x3C}\nwrite {FIXED_CTRL}, 0x200\nread 0x392"
    assert run(body) == [1 << 63 | 1 << 34 | 1 << 1]
