# SPDX-License-Identifier: GPL-2.0-or-later
"""The named models' identities, and models made from `cpuid -r` dumps."""

import csv
import struct

import pytest

from bareperf_host.emulator import qemu as emulator, shape as emulator_shape
from bareperf_host.errors import BadRequest
from emulator.guest import INSTRUCTIONS, ON, WINDOW, amd_lone, intel_lone, run
from support import data_path

# A made-up Skylake with 8 counters of 44 bits, and microcode that keeps counter 3 for TSX.
DUMP = """CPU 0:
   0x00000000 0x00: eax=0x0000000a ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69
   0x00000001 0x00: eax=0x000506e3 ebx=0x00000800 ecx=0x00000001 edx=0x0781abf9
   0x00000007 0x00: eax=0x00000000 ebx=0x00000000 ecx=0x00000000 edx=0x00002000
   0x0000000a 0x00: eax=0x072c0804 ebx=0x00000000 ecx=0x00000000 edx=0x00000583
   0x80000000 0x00: eax=0x80000008 ebx=0x00000000 ecx=0x00000000 edx=0x00000000
   0x80000001 0x00: eax=0x00000000 ebx=0x00000000 ecx=0x00000000 edx=0x20100000
"""
SAVED_AS = {
    "CRLF": DUMP.replace("\n", "\r\n").encode(),
    "BOM": DUMP.encode("utf-8-sig"),
    "UTF-16": DUMP.replace("\n", "\r\n").encode("utf-16"),
    "upper case": DUMP.upper().encode(),
    "tabs and blank lines": DUMP.replace(" e", "\te").replace("\n", " \n\n").encode(),
    "with its prompt": f"# Zoë's laptop\n$ cpuid -r\n{DUMP}$ ".encode("latin-1"),
    "two CPUs": (DUMP + DUMP.replace("CPU 0", "CPU 1")).encode(),
    "no header": DUMP.partition("\n")[2].rstrip().encode(),
}


@pytest.fixture
def dump(tmp_path):
    path = tmp_path / "my, cpu.txt"
    path.write_text(DUMP)
    return path


@pytest.mark.parametrize("model, vendor, signature, long_mode", [
    ("skylake", b"GenuineIntel", 0x506E3, True), ("yonah", b"GenuineIntel", 0x6E8, False),
    ("zen4", b"AuthenticAMD", 0xA60F12, True), ("k7", b"AuthenticAMD", 0x6A0, False),
])
def test_identity(model, vendor, signature, long_mode):
    values = run("".join(f"identify {leaf}, 0\n" for leaf in (0, 1, 0x80000001, 0x40000000)), model)
    assert struct.pack("<3I", values[1], values[3], values[2]) == vendor
    assert values[4] == signature
    assert not values[6] >> 31, "the hypervisor bit"
    assert bool(values[11] >> 29 & 1) == long_mode
    assert struct.pack("<3I", *values[13:]) == b"TCGTCGTCGTCG"


def test_the_leaves_agree_on_the_tsc_rate():
    values = run("identify 0x15, 0\nidentify 0x16, 0\nidentify 0x40000010, 0", "icelake")
    assert values[2] * values[1] // values[0] == values[4] * 10**6 == values[8] * 1000


def test_a_dump_sets_the_shape(dump):
    body = "write 0xc8, -1\nread 0xc8\n" + intel_lone(ON | INSTRUCTIONS, "", index=3)
    body += "write 0x10f, 1\n" + intel_lone(ON | INSTRUCTIONS, "", index=3)
    assert run(body, dump) == [(1 << 44) - 1, 0, WINDOW]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_dump_as_people_save_it(dump, form):
    clean = emulator.cpu_option(str(dump), [])
    dump.write_bytes(SAVED_AS[form])
    assert emulator.cpu_option(str(dump), []) == clean


@pytest.mark.parametrize("text, message", [
    ("", "holds no CPUID leaves"),
    (DUMP[:-30], r"cpu.txt:7: expected a line like"),
    (DUMP.rpartition("   0x80000000")[0], "lacks leaf 0x80000000"),
])
def test_a_bad_dump_is_refused(dump, text, message):
    dump.write_text(text)
    with pytest.raises(BadRequest, match=message):
        emulator.command(str(dump), [])


@pytest.mark.parametrize("model, message", [("skylak", "did you mean 'skylake'"),
                                            ("missing.txt", "cannot read the model missing.txt")])
def test_an_unknown_model_is_refused(model, message):
    with pytest.raises(BadRequest, match=message):
        emulator.command(model, [])


def real_cpus():
    with data_path("cpuid", "expected.tsv").open() as table:
        return [(data_path("cpuid", f"{row['name']}.txt"), row)
                for row in csv.DictReader(table, delimiter="\t")]


def test_real_dumps_have_the_counters_that_linux_finds():
    """Apart from CPUs that it has no driver for, and one whose fixed counters it overlooks."""
    for path, row in real_cpus():
        if "no driver" not in row["note"] and "SDM rule" not in row["note"]:
            shape = emulator_shape.from_cpuid(emulator.cores(str(path))[0])
            assert (shape.general.bit_count(), shape.fixed) == (
                int(row["gp_counters"]), int(row["fixed_mask"], 16)), row["name"]


@pytest.mark.slow
def test_real_dumps_boot_and_count():
    for path, row in real_cpus():
        if int(row["gp_counters"]):
            window = amd_lone if row["vendor"] in emulator_shape.AMD_VENDORS else intel_lone
            assert run(window(ON | INSTRUCTIONS, "spin 10"), path) == [WINDOW + 21], row["name"]
        else:
            assert run("identify 0, 0", path)[0] > 0, row["name"]
