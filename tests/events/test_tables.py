"""The name tables against Intel's lists and FreeBSD's, and how they are built."""

import json

import pytest

from event_tables import lists
from event_tables.model import SourceError
from support import data_path

SKYLAKE = ("GenuineIntel", 6, 0x5E, 3, 0)
ICE_LAKE = ("GenuineIntel", 6, 0x7E, 5, 0)
GOLDEN_COVE = ("GenuineIntel", 6, 0x97, 2, 0x40000001)
GRACEMONT = ("GenuineIntel", 6, 0x97, 2, 0x20000001)
LION_COVE = ("GenuineIntel", 6, 0xBD, 1, 0x40000003)
SKYMONT = ("GenuineIntel", 6, 0xBD, 1, 0x20000003)
AMD = {"k7": ("AuthenticAMD", 6, 10, 0, 0), "k8": ("AuthenticAMD", 15, 0x6B, 2, 0)}

# Its events count only with PEBS.
LOAD_LATENCY_MSR = 0x3F6

LISTS = {
    SKYLAKE: "SKL/events/skylake_core.json",
    ICE_LAKE: "ICL/events/icelake_core.json",
    GOLDEN_COVE: "ADL/events/alderlake_goldencove_core.json",
    GRACEMONT: "ADL/events/alderlake_gracemont_core.json",
    LION_COVE: "LNL/events/lunarlake_lioncove_core.json",
    SKYMONT: "LNL/events/lunarlake_skymont_core.json",
}

# Where libpfm4's code differs from Intel's, but is kept.
DIFFERENCES = {
    # Both count cycles with fewer uops than a threshold; libpfm4 counts uops with mask 1, and
    # Intel with mask 2 (retirement slots). No cycle reaches either threshold, 10 or 16.
    (SKYLAKE, "UOPS_RETIRED.STALL_CYCLES"): 0x18001C2,
    (SKYLAKE, "UOPS_RETIRED.TOTAL_CYCLES"): 0xA8001C2,
    # Intel has since added a threshold of 1, which makes sure that the count is in cycles.
    (GOLDEN_COVE, "ARITH.IDIV_ACTIVE"): 0x08B0,
    (GOLDEN_COVE, "ARITH.INT_DIVIDER_ACTIVE"): 0x08B0,
}


def intel_events(cpu):
    return json.loads(data_path("perfmon", LISTS[cpu]).read_text())["Events"]


def field(event, key):
    return int(event.get(key, "0").split(",")[0], 0)


def select_of(event):
    """IA32_PERFEVTSELx, as the SDM draws it."""
    return (field(event, "EventCode") + field(event, "UMask") * 2**8
            + field(event, "EdgeDetect") * 2**18 + field(event, "AnyThread") * 2**21
            + field(event, "Invert") * 2**23 + field(event, "CounterMask") * 2**24
            + field(event, "Equal") * 2**36 + field(event, "UMaskExt") * 2**40)


def general_counters(event):
    allowed = event.get("CounterHTOff", event["Counter"])
    return 0 if "Fixed" in allowed else sum(1 << int(n) for n in allowed.split(","))


@pytest.mark.parametrize("cpu, least", [(SKYLAKE, 235), (ICE_LAKE, 320), (GOLDEN_COVE, 255)])
def test_libpfm4s_names_agree_with_intels_lists(plain, cpu, least):
    events = intel_events(cpu)
    answers = plain(cpu, [event["EventName"] for event in events])
    shared = [(event, answer) for event, answer in zip(events, answers) if answer.status != "error"]
    assert len(shared) >= least
    for event, answer in shared:
        name = event["EventName"]
        assert answer.status == "counted", name
        assert answer.select in (select_of(event), DIFFERENCES.get((cpu, name))), name
        assert answer.extra == field(event, "MSRValue"), name
        assert answer.slots & 0xFF & ~general_counters(event) == 0, name


@pytest.mark.parametrize("cpu", LISTS, ids=LISTS.values())
def test_with_perfmon_every_name_has_intels_code_and_constraints(with_perfmon, cpu):
    events = intel_events(cpu)
    answers = with_perfmon(cpu, [event["EventName"].lower() for event in events])
    assert len(answers) == len(events) > 200
    listed = {answer.name: answer for answer in with_perfmon(cpu, "?")}
    for event, answer in zip(events, answers):
        name = event["EventName"]
        if field(event, "MSRIndex") == LOAD_LATENCY_MSR:
            assert answer.status == "not-supported" and name.lower() not in listed, name
            continue
        assert (answer.status, answer.select) == ("counted", select_of(event)), name
        assert answer.extra == field(event, "MSRValue"), name
        assert answer.msr == field(event, "MSRIndex") or not answer.extra, name
        # Linux keeps every form of event 0x01c0 on counter 1, whatever the list says of this one.
        allowed = 0b10 if name == "INST_RETIRED.TOTAL_CYCLES_PS" else general_counters(event)
        assert answer.slots & 0xFFFF & ~allowed == 0, name
        assert answer.slots and answer.alone == field(event, "TakenAlone"), name
        assert listed[name.lower()].select == answer.select, name


def test_each_spelling_keeps_its_sources_meaning(with_perfmon, plain):
    perfs, libpfms = "uops_retired.total_cycles", "UOPS_RETIRED:TOTAL_CYCLES"
    assert with_perfmon(SKYLAKE, [perfs])[0].select == 0x108002C2
    assert with_perfmon(SKYLAKE, [libpfms])[0].select == plain(SKYLAKE, [libpfms])[0].select


def test_a_name_of_the_other_core_type_is_not_supported(with_perfmon):
    names = ["topdown_fe_bound.all", "uops_dispatched.alu", "no_such.event"]
    assert [a.status for a in with_perfmon(SKYMONT, names)] == ["counted", "not-supported", "error"]
    assert [a.status for a in with_perfmon(LION_COVE, names)] == ["not-supported", "counted",
                                                                  "error"]


@pytest.mark.parametrize("cpu", [ICE_LAKE, GOLDEN_COVE, GRACEMONT, LION_COVE, SKYMONT])
def test_cache_events_are_the_ones_that_intel_names(plain, cpu):
    codes = {event["EventName"].replace("_UOPS_", "_INST_"): event for event in intel_events(cpu)}
    meanings = {
        "L1-dcache-loads": "MEM_INST_RETIRED.ALL_LOADS",
        "L1-dcache-stores": "MEM_INST_RETIRED.ALL_STORES",
        "LLC-loads": "OCR.DEMAND_DATA_RD.ANY_RESPONSE",
        "LLC-load-misses": "OCR.DEMAND_DATA_RD.L3_MISS",
        "LLC-stores": "OCR.DEMAND_RFO.ANY_RESPONSE",
        "LLC-store-misses": "OCR.DEMAND_RFO.L3_MISS",
        "dTLB-load-misses": "DTLB_LOAD_MISSES.WALK_COMPLETED",
        "dTLB-store-misses": "DTLB_STORE_MISSES.WALK_COMPLETED",
        "iTLB-load-misses": "ITLB_MISSES.WALK_COMPLETED",
    }
    assert [(answer.select, answer.extra) for answer in plain(cpu, meanings)] == [
        (select_of(codes[name]), field(codes[name], "MSRValue")) for name in meanings.values()]


def test_freebsds_names_encode_and_refuse_other_mask_bits(plain):
    lines = data_path("amd-k7-k8-events.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    assert len(rows) == 103
    for name, code, allowed in rows:
        code, allowed = int(code, 16), int(allowed, 16)
        masks = [1 << bit for bit in range(8)]
        whole, *parts = plain(AMD[name[:2]], [name, *(f"cpu/{name},umask={m}/" for m in masks)])
        assert (whole.status, whole.select) == ("counted", allowed << 8 | code), name
        for mask, answer in zip(masks, parts, strict=True):
            if mask & allowed:
                assert (answer.status, answer.select) == ("counted", mask << 8 | code), name
            else:
                assert f"'{name}' does not allow the unit-mask bits {mask:#x}" in answer.name


MAP = """Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name
GenuineIntel-6-55-[01],V1,/X/core.json,core,,,
GenuineIntel-6-56,V1,/absent.json,core,,,
"""
EVENT = {"EventName": "MINE.ONE", "EventCode": "0xd1", "UMask": "0x20", "Counter": "1,2",
         "BriefDescription": 'Caf\u00e9 "??/" \\ here. Another sentence.'}


def write_lists(folder, encoding="utf-8", newline="\n"):
    (folder / "X").mkdir(parents=True)
    (folder / "mapfile.csv").write_text(MAP + "\n", encoding, newline=newline)
    (folder / "X/core.json").write_text(json.dumps({"Events": [EVENT]}, ensure_ascii=False),
                                        encoding)
    return folder


@pytest.mark.slow
def test_the_tables_follow_the_variables_and_are_reproducible(unbuilt, plain, tmp_path):
    intel = write_lists(tmp_path / "Intel's lists")
    (tmp_path / "amdzen5").mkdir()
    (tmp_path / "amdzen5/core.json").write_text(json.dumps([
        {"EventName": "de_no_dispatch", "EventCode": "0x1a0", "UMask": "0x01"},
        {"EventName": "l3_lookup", "EventCode": "0x04", "Unit": "L3PMC"}, {"MetricName": "m"}]))
    unbuilt.build(f"PERFMON_DIR={intel}", f"PERF_EVENTS_DIR={tmp_path}")
    mine = next(a for a in unbuilt(("GenuineIntel", 6, 0x55, 1, 0), "?") if a.name == "mine.one")
    assert (mine.select, mine.slots, mine.description) == (0x20D1, 0b110, 'Cafe "??/" \\ here')
    assert unbuilt(("GenuineIntel", 6, 0x55, 2, 0), ["mine.one"])[0].status == "error"
    zen5 = unbuilt(("AuthenticAMD", 0x1A, 2, 0, 0), ["de_no_dispatch", "l3_lookup"])
    assert [(a.status, a.select) for a in zen5] == [("counted", 0x1000001A0), ("error", 0)]

    built = unbuilt.tables.stat().st_mtime_ns
    remembered = unbuilt.make()
    assert remembered.returncode == 0 and unbuilt.tables.stat().st_mtime_ns == built
    refused = unbuilt.make(f"PERFMON_DIR={tmp_path / 'nowhere'}")
    assert refused.returncode != 0 and "has no mapfile.csv" in refused.stderr
    assert unbuilt.make("PERFMON_DIR=", "PERF_EVENTS_DIR=").returncode == 0
    assert unbuilt.tables.read_bytes() == plain.tables.read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_lists_read_the_same_however_they_were_saved(tmp_path, encoding):
    saved = lists.intel_tables(write_lists(tmp_path / "saved", encoding, "\r\n"))
    assert saved == lists.intel_tables(write_lists(tmp_path / "clean"))


@pytest.mark.parametrize("text", ["", "{}", "[1]", '[{"EventName": "A", "UMask": "x"}]'])
def test_a_broken_list_is_named(tmp_path, text):
    (write_lists(tmp_path) / "X/core.json").write_text(text)
    with pytest.raises(SourceError, match="core.json is not an event list"):
        lists.intel_tables(tmp_path)
