"""The totals and exit status of .ci/run, on a tiny project whose outcomes are known."""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

TESTS = """
import pytest
def test_one(): pass
def test_two(): pass
def test_skipped(): pytest.skip()
"""
MAKEFILE = """
lint: ; {lint}
test: ; {python} -m pytest -q -p no:cacheprovider test_tiny.py $(PYTEST_FLAGS)
test-slow: ; {slow}
"""


@pytest.mark.parametrize("lint, extra, slow, last_line, status", [
    ("true", "", "true", "2 passed, 0 failed, 1 skipped", 0),
    ("false", "def test_three(): assert False", "false", "2 passed, 3 failed, 1 skipped", 1),
])
def test_the_last_line_and_status_tell_the_truth(tmp_path, lint, extra, slow, last_line, status):
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    (tmp_path / "test_tiny.py").write_text(TESTS + extra)
    (tmp_path / "Makefile").write_text(MAKEFILE.format(lint=lint, slow=slow, python=sys.executable))
    done = subprocess.run(["bash", ".ci/run"], cwd=tmp_path, capture_output=True, text=True,
                          env={"PATH": os.environ["PATH"], "BAREPERF_SETUP": "no"})
    assert (done.stdout.splitlines()[-1], done.returncode) == (last_line, status)
