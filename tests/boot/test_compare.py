"""`compare`. tests/unit/kernel/test_comparison.c holds its statistics to seeded noise."""

import csv
import json
import shutil
import statistics

import pytest

from support import bareperf
from support.workloads import EXAMPLES, build, error, write

COMPARE = "compare -e instructions"

# Loops argv[1] times, give or take up to 1%.
NOISY = """#include <stdlib.h>
static long rounds;
void workload_setup(int argc, char **argv)
{
    unsigned long noise;

    __asm__ volatile("1: rdrand %0; jnc 1b" : "=r"(noise));
    rounds = atol(argv[1]) * (9900 + noise % 201) / 10000;
}
void workload_run(void) { long n = rounds; __asm__ volatile("1: dec %0; jnz 1b" : "+r"(n)); }
"""


def compared(run, **fields):
    return [each for each in run.of("comparison", **fields) if "verdict" in each]


def test_exact_counts_get_a_plain_ratio_from_one_round():
    run = bareperf(f"{COMPARE} 'loop 1000' 'loop 1030' 'loop 500' 'loop 1K'")
    assert [(each["ratio"], each["verdict"], each["runs"], "low" in each)
            for each in compared(run)] == [(1.03, "more", 1, False), (0.5, "less", 1, False),
                                           (1, "same", 1, False)]
    assert [each["value"] for each in run.of("count", exact=True)] == [2000, 2060, 1000, 2000]
    assert "1.0300  60 more (exact)" in run.stdout


def test_counts_that_vary_get_medians_and_an_interval(tmp_path):
    noisy = write(tmp_path, "noisy.c", NOISY)
    run = bareperf(f"{COMPARE} '{noisy} 100000' '{noisy} 103000' ; "
                   f"{COMPARE} -r 5 '{noisy} 100000' '{noisy} 200000'")
    [found], [few] = compared(run, command=0), compared(run, command=1)
    assert 1.01 < found["low"] < found["ratio"] < found["high"] < 1.05
    assert (found["verdict"], found["runs"], found["confidence"]) == ("more", 20, 99)
    assert found["median"] == statistics.median(run.of("count", command=0)[1]["readings"])
    assert few["verdict"] == "unknown" and "too few runs" in run.stdout and "-r 8" in run.stderr


def test_the_runs_are_interleaved_and_every_other_round_goes_backwards(tmp_path):
    """Each run takes as long as the TSC says that the machine has been up."""
    clock = write(tmp_path, "clock.c", """static unsigned long rounds;
        void workload_setup(void) { rounds = __builtin_ia32_rdtsc() >> 14; }
        void workload_run(void) { for (unsigned long n = rounds; n--;) __asm__ volatile(""); }""")
    run = bareperf(f"{COMPARE} -r 4 --name A --name B {clock} {clock}")
    runs = sorted((value, each["benchmark"]) for each in run.of("count")
                  for value in each["readings"])
    assert "".join(name for _, name in runs) == "ABBAABBA"


def test_any_two_kinds_of_workload_and_their_regions(tmp_path):
    marked = EXAMPLES / "marked.c"
    run = bareperf(f"{COMPARE} 'wc -c' {EXAMPLES / 'loop.asm'} {marked} ; "
                   "stat -e instructions wc -c ; "
                   f"{COMPARE} -a --function loop 'loop 10' 'loop 20'", stdin=b"x" * 999, smp=2)
    assert run.of("count", command=0)[0]["value"] == run.one("count", command=1)["value"]
    rows = run.of("comparison", command=0)
    assert [(each["benchmark"], each.get("region")) for each in rows] == [
        ("wc -c", None), ("loop.asm", None), ("marked.c", None), ("marked.c", "search")]
    assert run.stdout.count("999\n") == 1
    assert [each["median"] for each in run.of("comparison", command=2)] == [40, 80, 42, 82]


@pytest.fixture
def twins(tmp_path):
    """One static program as old/true and new/true."""
    source = write(tmp_path, "true.c", "int main(void) { return 0; }")
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()
        build(tmp_path / folder, "true", "gcc -static", source)
    return tmp_path


def test_each_workload_counts_as_it_does_alone_whatever_shares_its_name(twins):
    static, system = (bareperf(f"stat -e instructions {word}", cwd=twins).one("count")["value"]
                      for word in ("old/true", "true"))
    run = bareperf(f"{COMPARE} old/true new/true true", cwd=twins)
    assert [each["value"] for each in run.of("count")] == [static, static, system]
    assert static != system


def test_an_image_finds_its_files_by_their_base_names(twins):
    shutil.copy(shutil.which("true"), twins / "old" / "dynamic")
    made = bareperf("image -o s.img --run", "compare dynamic old/true new/true", "old/dynamic",
                    "old/true", "new/true", cwd=twins)
    assert "ld-linux" in made.stderr


def test_operators_in_quotes_are_arguments():
    bareperf(COMPARE, "echo 'a|b' \"<\"", r"echo \&")


def test_disturbed_runs_are_reported():
    run = bareperf(f"{COMPARE} -r 10 'loop 1M' 'loop 2M'", fault="smi")
    assert "disturbed by an SMI" in run.stderr and run.of("noise")


def test_csv_and_json_have_the_ratio_and_the_parameters():
    line = "--sweep n=1,4 'loop {n}0' 'loop 20'"
    rows = list(csv.reader(bareperf(f"{COMPARE} -x, {line}").stdout.splitlines()))
    assert rows[1] == ["40", "instructions", "loop 20", "", "2.000000000", "", "", "more", "", "n",
                       "1"]
    rows = list(map(json.loads, bareperf(f"{COMPARE} -j {line}").stdout.splitlines()))
    assert [(row["parameters"]["n"], row.get("ratio")) for row in rows] == [
        ("1", None), ("1", 2), ("4", None), ("4", 0.5)]


@pytest.mark.parametrize("words, status, cause", [
    ("'loop 1'", 2, "from 2 to 16"), ("loop 5 loop 6", 2, "unknown workload '5'"),
    ("'seq 5 | wc' true", 2, "needs a shell"), ("--name a loop empty", 2, "once for each"),
    ("'echo \"a\" >x' true", 2, "needs a shell"), ("'true&&true' true", 2, "needs a shell"),
    ("true false", 1, "'false': false exited with status 1"),
    ("--limit 0.5 empty 'loop 99G'", 124, "'loop 99G': ")])
def test_what_goes_wrong_is_named(words, status, cause):
    assert cause in error(bareperf(f"{COMPARE} {words}", status=status))
