"""Whatever a workload does wrong is named, and the next command still runs."""

import re

import pytest

from support import bareperf
from support.workloads import EXAMPLES, SOURCES, error, output, stats, write

FAULTY = SOURCES / "faulty.c"

# The emulator's HPET keeps real time, and a busy host must get as far as the endless loop.
LIMIT = 0.5

IN_BOTH_RINGS = {
    "null": (3, r"page fault writing unmapped address 0x0 \(null pointer\) in null\+"),
    "call_null": (3, r"executing unmapped address 0x0 \(null pointer\).*called from call_null"),
    "invalid": (3, r"invalid opcode \(ud2\) in invalid\+"),
    "recurse": (3, r"\(stack overflow\) in recurse\+"),
    "wreck": (3, r"\(wrecked stack pointer\) in wreck\+"),
    "divide": (3, r"divide error in divide\+"),
    "write_code": (3, r"writing protected address \w+ in write_code\+"),
    "run_data": (3, r"executing protected address .*called from run_data"),
    "spin": (124, r"timed out: stopped in spin\+\w+ at the limit of 0.500 seconds"),
}
IN_RING = {
    0: {
        **IN_BOTH_RINGS,
        "hang": (124, r"timed out: stopped in hang\+"),
        "halt": (124, r"timed out: stopped in halt\+"),
        "system_call": (3, r"a system call, which only a Linux program can make"),
        "assertion": (3, r"failed the assertion 'zero == 1' at .*faulty.c:\d+ in assertion"),
        "setup": (3, r"invalid opcode \(ud2\) in invalid\+"),
        "check": (3, r"\(null pointer\) in null\+"),
        "fail": (1, r"failed its own check: workload_check returned -5"),
    },
    3: {
        **IN_BOTH_RINGS,
        "hang": (3, r"general protection fault in hang\+"),
        "assertion": (3, r"aborted \(SIGABRT\)"),
    },
}


def flags_for(ring):
    return {"CFLAGS": "-DWHOLE_PROGRAM" if ring else ""}


@pytest.mark.parametrize("model", ["skylake", pytest.param("zen2", marks=pytest.mark.slow)])
@pytest.mark.parametrize("ring", IN_RING)
def test_each_fault_is_named_and_leaves_the_image_working(ring, model):
    ways = IN_RING[ring]
    request = stats(*(f"--limit {LIMIT if status == 124 else 100} {FAULTY} {way}"
                      for way, (status, _) in ways.items()), f"--limit 100 {EXAMPLES}/loop.asm")
    run = bareperf(request, model=model, env=flags_for(ring), status=3)
    assert run.statuses() == [status for status, _ in ways.values()] + [0]
    for index, (way, (_, message)) in enumerate(ways.items()):
        assert re.search(message, error(run, index)), way
        assert output(run, index) == (b"" if way == "setup" else b"before\n"), way
    assert run.counts(len(ways)) == {"instructions": 2_000_001}


@pytest.mark.parametrize("ring", IN_RING)
def test_the_limit_holds_while_sampling_and_on_other_cpus(ring):
    request = ["stat -C 1", "record -c 100000", "record -c 100000 --pmi vector"]
    rest = f"--warmup 0 --limit 0.1 -e instructions {FAULTY} spin"
    run = bareperf(" ; ".join(f"{command} {rest}" for command in request), smp=2,
                   env=flags_for(ring), status=124)
    assert run.statuses() == [124] * len(request)


@pytest.mark.parametrize("ring, command, way", [
    (0, "record -c 1000 --pmi vector", "spin"), (3, "stat", "use_kernel")])
def test_a_limit_that_ends_in_the_images_code_names_the_workloads(ring, command, way):
    """Interrupts, system calls and page faults take most of these runs' time."""
    request = [f"{command} --warmup 0 --limit {LIMIT} -e instructions {FAULTY} {way}"] * 3
    run = bareperf(" ; ".join(request), env=flags_for(ring), status=124)
    for index in range(len(request)):
        assert f"timed out: stopped in {way}+" in error(run, index)


@pytest.mark.slow
def test_a_limit_that_ends_in_a_marker_names_its_function(tmp_path):
    """The run with probes takes a hundred times as long as that without."""
    source = write(tmp_path, "marked.c", """#include <bareperf.h>
        void workload_run(void) {
            for (int i = 0; i < 10000000; i++) { BAREPERF_BEGIN("a"); BAREPERF_END("a"); }
        }""")
    run = bareperf(f"stat --warmup 0 --limit {LIMIT} -e instructions {source}", status=124)
    assert "stopped in workload_run+" in error(run)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_the_limit_holds_when_its_nmi_merges_with_a_samples(model):
    """About one alarm in thirty comes while a sample's NMI is on its way."""
    command = f"record -e instructions -c 5003 --warmup 0 --limit 0.02 {FAULTY} spin"
    run = bareperf(" ; ".join([command] * 40), model=model, status=124, timeout=90)
    assert run.statuses() == [124] * 40
