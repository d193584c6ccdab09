"""Runs each cmocka program that `make unit-tests` builds from the test_*.c files here."""

import subprocess
from pathlib import Path

import pytest

from support import BUILD, ROOT

HERE = Path(__file__).parent
PROGRAMS = sorted(str(path.relative_to(HERE).with_suffix("")) for path in HERE.rglob("test_*.c"))


@pytest.mark.parametrize("program", PROGRAMS)
def test_program(program):
    run = subprocess.run([BUILD / "unit" / program], cwd=ROOT, timeout=600, text=True,
                         errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert run.returncode == 0, run.stdout[-8000:]
    if "[       OK ]" not in run.stdout:
        assert "[  SKIPPED ]" in run.stdout, "the program ran no test"
        pytest.skip("every test of this program needs BAREPERF_TEST_DATA")
