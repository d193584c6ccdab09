"""--speed and --prefetchers. The emulator's turbo is a fifth above its base clock."""

import pytest

from support import bareperf
from support.workloads import assembly, error, output, stats, write, wrmsr

SHOW_MSRS = """#include <stdio.h>
#include <stdlib.h>
void workload_setup(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        unsigned low, high;
        __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(strtoul(argv[i], 0, 0)));
        printf("%lu ", (unsigned long)high << 32 | low);
    }
}
void workload_run(void) {}
"""
HWP_ENABLE, CPPC_ENABLE = 0x770, 0xC00102B1
NO_TURBO, NO_BOOST, TSC_AT_P0 = 1 << 32, 1 << 25, 1 << 24


def shown(run, command):
    return [int(word) for word in output(run, command).split()]


@pytest.mark.parametrize("model, enable, control, msr, base, turbo", [
    ("skylake", None, "PERF_CTL", 0x199, NO_TURBO | 30 << 8, 36 << 8),
    ("skylake", HWP_ENABLE, "HWP", 0x774, 30 << 8 | 30, 36 << 8 | 36),
    ("zen4", None, "P-state", 0xC0010015, TSC_AT_P0 | NO_BOOST, TSC_AT_P0),
    ("zen4", CPPC_ENABLE, "CPPC", 0xC00102B3, 100 * 0x10101, 120 * 0x10101)])
def test_each_control_is_set_and_put_back(tmp_path, model, enable, control, msr, base, turbo):
    """A workload stands in for firmware that has turned HWP or CPPC on."""
    firmware = assembly(tmp_path, "firmware.asm", wrmsr(enable, 1) if enable else "")
    show = f"{write(tmp_path, 'show.c', SHOW_MSRS)} {msr}"
    run = bareperf(stats(f"--speed untouched {firmware}", f"--speed untouched {show}", show,
                         f"--speed turbo {show}", f"--speed untouched {show}", "loop",
                         "--speed TURBO loop"), model=model)
    assert [shown(run, 2), shown(run, 3)] == [[base], [turbo]]
    assert shown(run, 1) == shown(run, 4)
    assert [(each["clock_asked"], each.get("clock_control"), each["clock_ratio"])
            for each in run.of("noise")[5:]] == [("base", control, 1), ("turbo", control, 1.2)]
    assert run.of("noise")[5]["clock_hz"] == pytest.approx(3e9, rel=1e-3)
    assert "clock 1.20 of nominal (modelled), turbo asked" in run.stdout


@pytest.mark.parametrize("model, reason", [("core2", "voltage"), ("kvm-intel", "no control"),
                                           ("k8", "no control")])
def test_a_clock_that_cannot_be_set_is_an_error_only_if_it_was_asked_for(model, reason):
    run = bareperf(stats("loop", "--speed base loop"), model=model, status=77)
    noise = run.one("noise", command=0)
    assert noise["clock_asked"] == "untouched" and reason in noise["clock_reason"]
    assert reason in error(run, 1) and not run.of("count", command=1)


def test_a_register_that_ignores_the_write_is_not_taken_for_set():
    run = bareperf(stats("loop", "--prefetchers off loop"), status=77,
                   fault=[f"drop=0x199:{NO_TURBO}", "drop=0x1a4:2"])
    assert run.one("noise", command=0)["clock_asked"] == "untouched"
    assert "does not keep" in error(run, 1)


def test_cautious_mode_leaves_the_clock_and_refuses_the_options():
    run = bareperf("cautious=on " + stats("loop", "--speed base loop", "--prefetchers off loop"),
                   status=2)
    assert run.one("noise")["clock_ratio"] == 1.2 and run.statuses() == [0, 2, 2]


@pytest.mark.parametrize("model, cpu, msr, bits", [
    ("skylake", 0, 0x1A4, 0xF), ("alderlake", 0, 0x1A4, 0x2F), ("alderlake", 1, 0x1A4, 0x3D),
    ("zen4", 0, 0xC0000108, 0x2F), ("core2", 0, 0x1A0, 1 << 9 | 1 << 19 | 1 << 37 | 1 << 39)])
def test_prefetchers_are_off_for_one_command(tmp_path, model, cpu, msr, bits):
    show = f"-C {cpu} {write(tmp_path, 'show.c', SHOW_MSRS)} {msr}"
    run = bareperf(stats(show, f"--prefetchers off {show}", show), model=model, smp=2)
    [before], [during], [after] = (shown(run, command) for command in range(3))
    assert during - before == bits and after == before
    assert [each.get("prefetchers") for each in run.of("noise")] == [None, "off", None]


def test_prefetchers_without_a_documented_register_are_refused():
    assert "no documented" in error(bareperf("stat --prefetchers off", model="zen2", status=77))


def test_a_workload_that_slows_the_clock_does_not_slow_its_next_run(tmp_path):
    code = ("mov ecx, 0x199\n rdmsr\n cmp ah, 30\n je .fine\n ud2\n.fine:\n"
            + wrmsr(0x199, 12 << 8))
    bareperf("stat -r 3 -e instructions", assembly(tmp_path, "slow.asm", code))
