"""BOLT and llvm-profgen, as the judges of what `record -b` writes."""

import re
import subprocess
from pathlib import Path

import pytest

from support import ROOT, bareperf
from support.workloads import build, output

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).with_name("programs")

# Under its name in /usr/bin, which has the version in it, perf2bolt takes itself for llvm-bolt.
BOLT = Path("/usr/lib/llvm-16/bin")
ENOUGH = Path("/usr/share/doc/zlib1g-dev/examples/enough.c")
TAKEN = "br_inst_retired.near_taken"


def tool(folder, *words):
    done = subprocess.run(words, cwd=folder, text=True, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def autofdo_profile(folder, program):
    profgen = max(Path("/usr/bin").glob("llvm-profgen*"))
    tool(folder, profgen, f"--binary={program}", "--perfdata=perf.data", "--format=text",
         "--output=profile")
    return (folder / "profile").read_text()


def test_bolt_makes_zlib_take_fewer_branches(tmp_path):
    (tmp_path / "text").write_bytes((ROOT / "LICENSE").read_bytes() + b"".join(
        path.read_bytes() for path in sorted(ROOT.glob("pmu/*.c"))))
    build(tmp_path, "deflate", "gcc -O2 -g -Wl,--emit-relocs", PROGRAMS / "deflate.c", "-l:libz.a")
    bareperf("record -b -e instructions ./deflate text", cwd=tmp_path)
    said = tool(tmp_path, BOLT / "perf2bolt", "-p", "perf.data", "-o", "fdata", "deflate")
    assert "mismatching disassembled function contents: 0 " in said
    tool(tmp_path, BOLT / "llvm-bolt", "deflate", "-o", "bolted", "-data", "fdata",
         "-reorder-blocks=ext-tsp")

    run = bareperf(f"stat -e {TAKEN} ./deflate text ; stat -e {TAKEN} ./bolted text", cwd=tmp_path)
    before, after = (each["value"] for each in run.of("count"))
    print(f"taken branches: {before:,} before, {after:,} after")
    assert output(run, 0) == output(run, 1) != b"" and after < 0.95 * before


@pytest.mark.skipif(not ENOUGH.exists(), reason="this system leaves out zlib's examples")
def test_autofdo_takes_the_profile_of_a_real_program(tmp_path):
    build(tmp_path, "enough", "gcc -O2 -g", ENOUGH)
    run = bareperf("record -b -e instructions ./enough 60 6 12", cwd=tmp_path)
    assert autofdo_profile(tmp_path, "enough").startswith(run.of("function")[0]["name"])


def test_autofdo_finds_that_half_of_the_rounds_take_the_branch(tmp_path):
    build(tmp_path, "guilty", "gcc -O1 -g", PROGRAMS / "two_guilty_lines.c")
    bareperf("record -b -e instructions ./guilty", cwd=tmp_path)
    work = autofdo_profile(tmp_path, "guilty").partition("work:")[2]
    # Lines are counted from the function's own, which is the fourth.
    load, taken = (int(re.search(rf"(?m)^ {line - 4}: (\d+)", work)[1]) for line in (8, 11))
    assert taken / load == pytest.approx(0.5, abs=0.03)
