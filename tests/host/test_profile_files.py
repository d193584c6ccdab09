"""perf.data, folded stacks and flame graphs from logs whose samples are known by construction."""

import re
import subprocess
import zlib
from xml.etree import ElementTree

import pytest

from support import bareperf
from support.made_logs import done, make_log
from support.perf import perf, shares

SOURCE = """
    .text
    .globl _start
    .macro function name, size
    .type "\\name", @function
"\\name":
    nop
inner_label_\\@:
    .fill \\size - 1, 1, 0x90
    .size "\\name", \\size
    .endm
    function _start, 16
    function outer, 16
    function _ZN5space4leafEv, 16
    function "odd <&> name", 16
"""
LINKED_AT, BIAS = 0x401000, 0x7000_0000_0000
START, OUTER, LEAF, ODD = (LINKED_AT + BIAS + 16 * index for index in range(4))
SYMBOLS = {START: "_start", OUTER: "outer", LEAF: "_ZN5space4leafEv", ODD: "odd <&> name"}

# A return address of LEAF is the byte after a call that ends `outer`.
STACKS = [[60, LEAF + 3, LEAF, START + 5], [10, LEAF + 7, LEAF, START + 5],
          [20, OUTER + 1, START + 5], [10, ODD]]
SVG = "{http://www.w3.org/2000/svg}"


def profile(event, period, stacks, cpu=0, command=0):
    which = {"command": command, "cpu": cpu, "event": event}
    return [{"type": "profile", **which, "encoding": "0xc0", "period": period, "lost": 0,
             "samples": sum(stack[0] for stack in stacks), "stray": 0, "chains": True},
            {"type": "samples", **which,
             "stacks": [[count, *map(hex, addresses)] for count, *addresses in stacks]}]


@pytest.fixture
def convert(tmp_path):
    """Builds `program`, and gives a function that reports a log of some profiles of it."""
    subprocess.run(["gcc", "-static", "-nostdlib", f"-Wl,-Ttext={LINKED_AT:#x}", "-xassembler",
                    "-", "-o", "program"], input=SOURCE.encode(), cwd=tmp_path, check=True)
    described = [
        {"type": "object", "command": 0, "name": "program", "start": hex(START), "user": True,
         "end": hex(ODD + 16), "bias": hex(BIAS),
         "crc32": zlib.crc32((tmp_path / "program").read_bytes())},
        {"type": "symbols", "command": 0, "object": "program",
         "symbols": [[hex(start), 16, name] for start, name in SYMBOLS.items()]}]

    def run(options, records=None, status=0, cut=None):
        log = make_log(*described, *(records or profile("cycles", 1000, STACKS)), done("record"))
        return bareperf(f"report {options} -", stdin=log[:cut], cwd=tmp_path, status=status,
                        env={"BAREPERF_CACHE": str(tmp_path / "cache")})
    return run


def test_folded_stacks_are_weighted_by_the_period(convert, tmp_path):
    convert("--folded out")
    assert (tmp_path / "out").read_text().splitlines() == [
        "_start;outer 20000", "_start;outer;space::leaf 70000", "odd <&> name 10000"]


def test_cpus_are_added_and_events_kept_apart(convert, tmp_path):
    convert("--folded out -o perf.data", profile("cycles", 1000, [[1, OUTER]])
            + profile("cycles", 3000, [[2, OUTER], [1, 0x10]], cpu=5)
            + profile("a;b", 7, [[1, ODD]]))
    assert (tmp_path / "out").read_text().splitlines() == [
        "a:b;odd <&> name 7", "cycles;[unknown] 3000", "cycles;outer 7000"]
    lines = perf("script -G -F cpu,period,event", tmp_path).splitlines()
    assert [line.split() for line in lines] == [
        ["[000]", "7", "a;b:"], ["[000]", "1000", "cycles:"], *[["[005]", "3000", "cycles:"]] * 3]


def test_two_events_of_one_name_are_not_added(convert, tmp_path):
    convert("--folded out", profile("a", 10, [[1, OUTER]]) + profile("a", 7, [[1, OUTER]]))
    assert sorted((tmp_path / "out").read_text().splitlines()) == ["a#2;outer 7", "a;outer 10"]


def test_boxes_are_as_wide_as_their_shares_and_stand_on_their_callers(convert, tmp_path):
    convert("--flamegraph out.svg")
    boxes = {group.find(f"{SVG}title").text.rpartition(" (")[0]:
             [float(group.find(f"{SVG}rect").get(name)) for name in ("x", "y", "width")]
             for group in ElementTree.parse(tmp_path / "out.svg").iter(f"{SVG}g")}
    assert {name: round(100 * box[2] / boxes["all"][2]) for name, box in boxes.items()} == {
        "all": 100, "_start": 90, "outer": 90, "space::leaf": 70, "odd <&> name": 10}
    assert boxes["all"][1] > boxes["_start"][1] > boxes["outer"][1] > boxes["space::leaf"][1]
    assert boxes["odd <&> name"][0] == pytest.approx(boxes["_start"][0] + boxes["_start"][2], 0.01)


def test_perf_reads_shares_chains_and_code_after_the_program_is_gone(convert, tmp_path):
    convert("-o perf.data")
    (tmp_path / "program").unlink()
    assert shares(tmp_path) == {"space::leaf": 70, "outer": 20, "odd <&> name": 10}
    chains = perf("script -F ip,sym", tmp_path).strip().split("\n\n")
    assert len(chains) == 100 and chains[70].split()[1::2] == ["outer", "_start"]
    annotated = perf("annotate --stdio -s space::leaf", tmp_path)
    assert re.search(rf"85\.71 +: +{LEAF + 3 - BIAS:x}:\s+nop", annotated)
    assert "origin: hardware" in perf("report --header-only", tmp_path)


def test_another_build_of_the_program_never_lends_its_symbols(convert, tmp_path):
    subprocess.run(["objcopy", "--redefine-sym", "outer=rebuilt", "program"], cwd=tmp_path,
                   check=True)
    assert "no code to annotate" in convert("-o perf.data --file program").stderr
    assert shares(tmp_path) == {"space::leaf": 70, "outer": 20, "odd <&> name": 10}


def test_a_failure_leaves_the_old_files_and_no_partial_ones(convert, tmp_path):
    (tmp_path / "out").write_text("PERFILE2 old")
    convert("-o out", status=3, cut=-20)
    assert "'stacks'" in convert("-o out", profile("cycles", 1, [[1]]), status=3).stderr
    assert "at most" in convert("-o out", profile("cycles", 1, [[10**12, ODD]]), status=2).stderr
    assert "no profile" in convert("-o out", ["text"], status=2).stderr
    assert "both name" in convert("-o out --folded out", status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "program"]
    assert (tmp_path / "out").read_text() == "PERFILE2 old"
    convert("-o out")
    assert (tmp_path / "out.old").read_text() == "PERFILE2 old"
