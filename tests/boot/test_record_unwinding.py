"""`record --call-graph dwarf`. The right chains come from the source of callers.c."""

import re

import pytest

from support import bareperf, samples
from support.perf import perf
from support.workloads import EXAMPLES, SOURCES, build

slow = pytest.mark.slow

RECORD = "record -e instructions -c 10007 --folded out -o perf.data --call-graph"

# The C library's functions are named only where its debugging symbols are installed.
CHAINS = [r"_start;.+;main;sort;.+;compare;spin", r"_start;.+;main;realign;spin",
          r"_start;.+;main;large_frame;spin", r"_start;.+;main;trap;[^;]+;handle;spin",
          r".+;in_thread;spin"]


def spinning(folder):
    return [";".join(chain) for chain in samples.folded(folder / "out") if chain[-1] == "spin"]


def assert_whole_chains(folder):
    found = [[bool(re.fullmatch(pattern, chain)) for pattern in CHAINS]
             for chain in spinning(folder)]
    assert all(map(any, found)) and all(map(any, zip(*found))), spinning(folder)


@pytest.mark.parametrize("compiler", ["gcc -O2", *(pytest.param(each, marks=slow) for each in [
    "gcc -O0 -static", "gcc -O2 -no-pie -g -fno-asynchronous-unwind-tables",
    "clang -O2 -fno-inline -Wno-unknown-attributes"])])
def test_a_program_without_frame_pointers_has_its_whole_chains(compiler, tmp_path):
    build(tmp_path, "callers", f"{compiler} -fomit-frame-pointer -pthread", SOURCES / "callers.c")
    run = bareperf(f"{RECORD} dwarf,128K ./callers", cwd=tmp_path)
    assert_whole_chains(tmp_path)
    assert "end before" not in run.stderr
    assert re.search(r"spin\n.* compare\n(.+\n)+.* sort\n.* main\n",
                     perf("script -F ip,sym", tmp_path))


@slow
def test_a_saved_log_unwinds_again_and_says_what_it_lacks(tmp_path):
    build(tmp_path, "callers", "gcc -O2 -pthread", SOURCES / "callers.c")
    run = bareperf(f"{RECORD} dwarf ./callers", cwd=tmp_path, log="log")
    assert "large_frame;spin" in spinning(tmp_path) and "dwarf,256K" in run.stderr
    live = samples.folded(tmp_path / "out")

    elsewhere = {"cwd": tmp_path, "env": {"BAREPERF_CACHE": str(tmp_path / "cache")}}
    (tmp_path / "callers").rename(tmp_path / "moved")
    assert "the very 'callers'" in bareperf("report log --folded out", **elsewhere).stderr
    assert samples.folded(tmp_path / "out") != live
    bareperf("--file moved report log --folded out --html page --flamegraph svg", **elsewhere)
    assert samples.folded(tmp_path / "out") == live
    assert all(">sort" in (tmp_path / name).read_text() for name in ("page", "svg"))


@slow
def test_ring_0_code_unwinds_as_its_frame_pointers_say(tmp_path):
    def chains(mode, flags):
        bareperf(f"{RECORD} {mode}", EXAMPLES / "sorts.c", cwd=tmp_path, env={"CFLAGS": flags})
        found = samples.folded(tmp_path / "out")
        return {chain[chain.index("workload_run"):] for chain, weight in found.items()
                if weight > sum(found.values()) / 20}

    assert chains("dwarf", "-O0 -g -fomit-frame-pointer") == chains("fp", "-O0") != set()
