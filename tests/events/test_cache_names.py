"""The name beside each cache event's code, against the vendors' tables."""

import re

from support import ROOT

ROW = re.compile(r"^    ROW\((\w+), (\w+), [^,]+,\s+(0x\w+).*?(?:/\* (\S+) \*/)?$", re.MULTILINE)
UNIT_MASK = 0xFF00


def intel(model, native_model=0):
    return ("GenuineIntel", 6, model, 0, native_model)


def amd(family, model):
    return ("AuthenticAMD", family, model, 2, 0)


CPUS = {
    "CORE2": intel(0x17), "NEHALEM": intel(0x1A), "WESTMERE": intel(0x25),
    "SANDY_BRIDGE": intel(0x2A), "IVY_BRIDGE": intel(0x3A), "HASWELL": intel(0x3C),
    "SKYLAKE": intel(0x5E), "GOLDEN_COVE": intel(0x97, 0x40000001), "BONNELL": intel(0x1C),
    "SILVERMONT": intel(0x37), "KNIGHTS_LANDING": intel(0x57), "GOLDMONT": intel(0x5C),
    "GRACEMONT": intel(0x97, 0x20000001), "SKYMONT": intel(0xBD, 0x20000003),
    "K7": amd(6, 10), "K8": amd(15, 0x6B), "K10": amd(0x10, 4), "BULLDOZER": amd(0x15, 2),
    "ZEN1": amd(0x17, 1), "ZEN2": amd(0x17, 0x31), "ZEN4": amd(0x19, 0x11),
    "ZEN5": amd(0x19, 0x11),  # libpfm4 4.13 has no Zen 5, so Zen 4's names stand in.
}


def is_name_of(name, code, event):
    if "." in name:
        return (event.name, event.select) == (name, code)
    return event.name.split(".")[0] == name and not (event.select ^ code) & ~UNIT_MASK


def test_each_code_has_its_vendors_name_beside_it(with_perfmon):
    cores = re.findall(r"^    \[PMU_CORE_(\w+)]", (ROOT / "pmu/cores.c").read_text(), re.MULTILINE)
    listed = {core: with_perfmon(cpu, ["?"]) for core, cpu in CPUS.items()}
    source = (ROOT / "pmu/events/cache.c").read_text()
    rows = ROW.findall(source)
    assert len(rows) == source.count("    ROW(") > 0
    wrong = [(first, code, name) for first, last, code, name in rows
             if not first.startswith("ZX")
             and not any(is_name_of(name, int(code, 16), event)
                         for core in cores[cores.index(first):cores.index(last) + 1]
                         for event in listed.get(core, []))]
    assert wrong == []
