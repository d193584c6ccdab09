"""The exit status of the program behind `make bench`, with made-up measurements."""

import subprocess
import sys

import pytest

from support import ROOT

BENCH = """
import runpy, sys
from bareperf_host.machines import linux
from peers.bench import budgets, measure
linux.kernel_folder = lambda: None
budgets._against_callgrind = lambda folder: 1
budgets._overhead = lambda model: 6
measure.bareperf_cost = lambda line, folder: measure.Cost(0.5, 0.5, 40)
measure.bareperf_sample_cost = lambda model, folder: ({sample}, 6)
measure.pebs_sample_cost = lambda model, folder: 0
measure.boundary_costs = lambda model: (60, 600)
sys.argv = ["bench", "budgets"]
runpy.run_module("peers.bench", run_name="__main__")
"""


@pytest.mark.slow
@pytest.mark.parametrize("sample, status, last_words", [
    (66, 0, "measuring 'budgets'\n"), (67, 1, "over budget: Flat sample, instructions\n")])
def test_a_missed_budget_fails_after_the_whole_table(sample, status, last_words):
    done = subprocess.run([sys.executable, "-c", "import sys; sys.path += ['tests', 'scripts']"
                           + BENCH.format(sample=sample)], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == status and done.stderr.endswith(last_words)
    assert "`check` on two CPUs" in done.stdout
