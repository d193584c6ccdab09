"""Linux and its perf, which we did not write, judge the emulated PMUs."""

import re

import pytest

from peers import linux

pytestmark = pytest.mark.slow

# The driver's banner, then the version and the numbers of general and fixed counters.
PMUS = {
    "skylake": ("Skylake events", 4, 4, 3),
    "icelake": ("Icelake events", 5, 8, 4),
    "zen2": ("AMD PMU driver", 0, 6, 0),
    "zen4": ("AMD PMU driver", 2, 6, 0),
}
PERIOD = 10007
SCRIPT = f"""
perf stat -x, -e instructions:u,branches:u /known 2>&1
{linux.RECORD} -e instructions:u -c {PERIOD} /known
perf report --stdio --stdio-color never -n --sort symbol
dmesg
"""


def field(output, name):
    return int(re.search(rf"\.\.\. {name}: +(\d+)", output)[1])


@pytest.mark.parametrize("model", PMUS)
def test_linux_accepts_the_pmu_and_perf_is_exact(model, tmp_path):
    known = linux.build_known(tmp_path)
    output = linux.run(linux.command(tmp_path, SCRIPT, model, [known], cpus=2))
    print(output)

    banner, *shape = PMUS[model]
    assert banner in re.search("Performance Events:.*", output)[0]
    assert [field(output, name)
            for name in ("version", "generic registers", "fixed-purpose events")] == shape
    assert not linux.COMPLAINT.findall(output)

    counts = {name: int(value) for value, name in re.findall(r"^(\d+),,(\w+):u", output, re.M)}
    assert counts == {"instructions": 10_000_006, "branches": 5_000_004}

    samples = {name: int(count) for count, name in re.findall(r"% +(\d+) +\[\.\] (\w+)", output)}
    assert samples == {f"hot_{share}": pytest.approx(share * 100_000 / PERIOD, abs=3)
                       for share in (70, 20, 10)}
