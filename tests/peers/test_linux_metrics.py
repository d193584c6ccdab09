"""Linux's drivers and perf's own formulas judge top-down, energy and the L3's counters."""

import re

import pytest

from bareperf_host.machines.linux import ENERGY_MODULE, kernel_folder
from peers import linux
from support import bareperf, tables

pytestmark = pytest.mark.slow

LEVEL_1 = {"skylake": "TopdownL1", "icelake": "TopdownL1", "zen4": "PipelineL1"}
TSC_HZ, WATTS, JOULES_AN_INSTRUCTION = 3e9, 15, 0.5e-9
SCRIPT = """
insmod /rapl.ko
perf stat -x, -a --all-user --metric-no-threshold -M {group} /stalls 2>&1
perf stat -x, -a -e power/energy-pkg/,msr/tsc/,instructions{more} /stalls 2>&1
dmesg
"""
L3 = [f"l3_lookup_state.{each}" for each in ("l3_miss", "l3_hit", "all_coherent_accesses_to_l3")]
DEMANDS = "l2_cache_req_stat.ic_dc_miss_in_l2"


@pytest.mark.parametrize("model", LEVEL_1)
def test_linux_counts_with_them_and_perf_finds_the_same_shares(model, tmp_path):
    tables.file()
    program, module = linux.build_known(tmp_path, "stalls"), f"{ENERGY_MODULE}.ko"
    more = f",{DEMANDS},{','.join(L3)}" if model == "zen4" else ""
    script = SCRIPT.format(group=LEVEL_1[model], more=more)
    output = linux.run(linux.command_with_new_perf(
        tmp_path, script, model, [program, kernel_folder(needed=module) / module]))
    print(output)
    assert not linux.COMPLAINT.findall(output)

    theirs = {name: float(share)
              for share, name in re.findall(r",([\d.]+),%  (\w+)$", output, re.M)}
    ours = {each["name"]: float(each["value"])
            for each in bareperf("stat --topdown", program, model=model).of("metric")}
    print(ours)
    assert len(ours) >= 4 and ours == pytest.approx(theirs, abs=2)

    counts = {name: float(value)
              for value, name in re.findall(r"^([\d.]+),\w*,([^,]+),", output, re.M)}
    assert ("topdown-be-bound" in counts) == (model == "icelake")
    joules = WATTS * counts["msr/tsc/"] / TSC_HZ + JOULES_AN_INSTRUCTION * counts["instructions"]
    assert counts["power/energy-pkg/"] == pytest.approx(joules, abs=0.015)
    if model == "zen4":
        misses, hits, accesses = (counts[name] for name in L3)
        assert misses and hits and misses + hits == pytest.approx(accesses, rel=0.1)
        assert accesses > counts[DEMANDS] > 1000
