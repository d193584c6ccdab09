"""`--function` against callgrind's `--toggle-collect`, and regions in other languages."""

import re
import subprocess
from pathlib import Path

import pytest

from bareperf_host import packages
from support import bareperf
from support.workloads import EXAMPLES, build, output

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).with_name("programs")
FUNCTIONS = ("adler32", "crc32", "strtol", "inet_aton", "sqlite3_complete")

# The loader's work on a first call depends on the CPU's features.
BIND_NOW = {"LD_BIND_NOW": "1"}


def callgrind(function, program):
    done = subprocess.run([packages.tool("valgrind", "peers"), "--tool=callgrind",
                           f"--toggle-collect={function}", "--callgrind-out-file=/dev/null",
                           program], env=BIND_NOW, capture_output=True, text=True, check=True)
    return int(re.search(r"Collected : (\d+)", done.stderr)[1])


def test_library_functions_count_as_under_callgrind(tmp_path):
    program = build(tmp_path, "libraries", "gcc -O1", PROGRAMS / "libraries.c", "-lz")
    options = " ".join(f"--function {name}" for name in FUNCTIONS)
    run = bareperf(f"stat -e instructions --env LD_BIND_NOW=1 {options} {program}")
    ours = {each["name"]: each["value"] for each in run.of("region")}
    print(ours)
    assert ours == {name: callgrind(name, program) for name in FUNCTIONS} and all(ours.values())


def test_the_rust_example_has_markers_and_names(tmp_path):
    program = tmp_path / "marked"
    subprocess.run(["rustc", "-O", "-o", program, EXAMPLES / "marked.rs"], check=True)
    run = bareperf(f"stat -e instructions --function marked::main {program}")
    main, sort, nothing = (run.one("region", name=name)["value"]
                           for name in ("marked::main", "sort", "nothing"))
    assert output(run) == subprocess.check_output([program]) == b"999\n"
    assert nothing == 0 and 1000 < sort < main
