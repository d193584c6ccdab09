"""Every core event of every CPU in Linux's lists, through converter, loader and parser."""

import re
from collections import Counter

import pytest

from support import tables

FIELDS = {"EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24}
# By the folder, the generations in leaf 0x1A of its E-cores and its low-power ones.
GENERATIONS = {"alderlake": 1, "meteorlake": 2, "arrowlake": 3, "lunarlake": 3, "pantherlake": 4,
               "novalake": 5}
OLD_FIXED = {"inst_retired.any": 0x100, "cpu_clk_unhalted.thread": 0x200,
             "cpu_clk_unhalted.core": 0x200, "cpu_clk_unhalted.ref": 0x300}
PEBS_LOAD_LATENCY, OFF_MODULE_RESPONSE = 0x3F6, 0x3E0


def number(row, key):
    return int(row.get(key, "0").split(",")[0], 0)


def encoding(row):
    code, mask = number(row, "EventCode"), number(row, "UMask")
    select = code % 256 | code // 256 << 32 | mask % 256 << 8 | mask // 256 << 40
    if row.get("Counter", "").startswith("Fixed"):
        select = OLD_FIXED.get(row["EventName"].lower(), select)
    return (select | sum(number(row, key) << shift for key, shift in FIELDS.items()),
            number(row, "MSRValue"))


def signatures():
    """The first CPU that has each folder's lists."""
    found, patterns = {}, [(re.compile(pattern.replace("[:xdigit:]", "0-9A-F") + "(-.)?"), folder)
                           for pattern, folder in tables.cpus()]
    for vendor, family in {tuple(pattern.split("-")[:2]) for pattern, _ in tables.cpus()}:
        for model, stepping in ((model, stepping) for model in range(256) for stepping in (0, 7)):
            name = f"{vendor}-{family}-{model:X}-{stepping:X}"
            folder = next((folder for pattern, folder in patterns if pattern.fullmatch(name)), None)
            found.setdefault(folder, (vendor, family, model, stepping))
    return {folder: found[folder] for _, folder in tables.cpus()}


def cores():
    for folder, signature in signatures().items():
        kinds = {"cpu": 0, "cpu_core": 0x40 << 24, "cpu_lowpower": 0x20 << 24 | 2,
                 "cpu_atom": 0x20 << 24 | GENERATIONS.get(folder, 0)}
        for kind, native_model in kinds.items():
            if rows := [row for row in tables.rows(folder)
                        if "EventName" in row and row.get("Unit", "cpu") == kind]:
                yield f"{folder} {kind}", (*signature, native_model), rows


@pytest.mark.slow
def test_each_event_is_encoded_as_its_list_says_unless_it_needs_what_we_lack(plain):
    wrong, totals = [], Counter()
    for title, cpu, rows in cores():
        names = [row["EventName"] for row in rows]
        lacking = changed = 0
        answers = plain((*cpu, tables.file()), names)
        for row, answer, before in zip(rows, answers, plain(cpu, names)):
            changed += before.status == "counted" and before[2:5] != answer[2:5]
            if number(row, "MSRIndex") in (PEBS_LOAD_LATENCY, OFF_MODULE_RESPONSE):
                lacking += 1
                assert answer.status == "not-supported", (title, answer)
            elif (answer.status, answer.select, answer.extra) != ("counted", *encoding(row)):
                wrong.append((title, row["EventName"], answer[:5]))
        print(f"{title}: {len(rows) - lacking} of {len(rows)}; {changed} differ from the built-in")
        totals.update(events=len(rows), lacking=lacking, changed=changed, cores=1)
    print(totals, *wrong, sep="\n")
    assert totals["events"] > 15_000 and not wrong


def test_a_list_has_each_name_once_and_keeps_the_built_in_order(plain):
    skylake = ("GenuineIntel", 6, 0x5E, 3, 0)
    built_in, loaded = ([each.name for each in plain(cpu, ["?"])]
                        for cpu in (skylake, (*skylake, tables.file())))
    assert loaded[:len(built_in)] == built_in and len(set(loaded)) == len(loaded) > len(built_in)
