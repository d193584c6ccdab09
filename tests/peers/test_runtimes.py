"""Programs with runtimes of their own, from default builds, and Linux perf's counts of others."""

import re
import subprocess
from pathlib import Path

import pytest

from bareperf_host import packages
from peers import linux
from support import bareperf
from support.programs import assert_native, run_program
from support.workloads import build, output, write

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).with_name("programs")


def built(folder, language):
    compiler = {"rs": "rustc", "go": "go build"}[language]
    subprocess.run([*compiler.split(), "-o", "threads", PROGRAMS / f"threads.{language}"],
                   cwd=folder, check=True)
    return "./threads"


@pytest.mark.parametrize("language", ["rs", "go"])
def test_threads_give_the_native_output_and_one_count(language, tmp_path):
    program = built(tmp_path, language)
    assert len({assert_native(program, tmp_path) for _ in range(3)}) == 1


def test_rust_names_are_demangled(tmp_path):
    run = bareperf(f"record -g -e instructions --folded - {built(tmp_path, 'rs')}", cwd=tmp_path)
    assert ";threads::sum_of_squares" in run.stdout and "_ZN" not in run.stderr


def test_google_benchmark_finishes_by_the_work_clock(tmp_path):
    build(tmp_path, "timing", "g++ -O2", PROGRAMS / "google_benchmark.cpp", "-lbenchmark")
    runs = [run_program("./timing --benchmark_min_time=0.01", tmp_path, "--clock work")
            for _ in range(3)]
    assert len({run.one("count")["value"] for run in runs}) == 1
    each, iterations = re.search(rb"copy_string +(\d+) ns +\d+ ns +(\d+)", output(runs[0])).groups()
    assert 10_000_000 <= (int(each) + 1) * int(iterations) < 2 * runs[0].one("count")["value"]


def test_single_threaded_programs_count_as_under_linux(tmp_path):
    numbers = write(tmp_path, "numbers", "".join(f"{number}\n" for number in range(100_000)))
    query = "with t(a) as (select 1 union select a + 1 from t where a < 20000) select sum(a) from t"
    programs = {Path(packages.tool(name, "test")): words for name, words in [
        ("gzip", f"-c {numbers}"), ("sha256sum", numbers), ("sqlite3", f":memory: '{query}'")]}
    script = "\n".join(f"perf stat -x, -e instructions:u {program} {words} 2>&1 >/dev/null"
                       for program, words in programs.items())
    printed = linux.run(linux.command(tmp_path, script, "skylake", dynamic=list(programs),
                                      files=[numbers, Path("/etc/ld.so.cache")]))
    theirs = [int(value) for value in re.findall(r"^(\d+),,instructions", printed, re.MULTILINE)]
    ours = [run_program(f"{program} {words}", tmp_path).one("count")["value"]
            for program, words in programs.items()]
    print("bareperf:", ours, "perf:", theirs)
    assert ours == pytest.approx(theirs, rel=0.001)
