"""The library as an embedder gets it: the archives, and 32-bit kernels that link only them."""

import functools
import re
import shutil

import pytest
from support import ROOT, SEVEN_EVENTS
from support.library import boot, built, output_of

FOLDERS = ["", "i386/"]
NO_READING = 0xFFFFFFFF


@functools.cache
def figures(model, fault=None):
    lines = boot("tests/library.elf", model, fault=fault).splitlines()
    values = {name: int(value) for name, value in map(str.split, lines)}
    assert "error" not in values
    return values


@pytest.mark.parametrize("model", ["k7", "yonah"])
def test_the_example_counts_and_samples(model):
    text = boot("examples/embed.elf", model)
    counts = {event: int(value.replace(",", ""))
              for value, event in re.findall(r"^ *([\d,]+)  (\S+)", text, re.MULTILINE)}
    assert tuple(counts) == SEVEN_EVENTS
    assert (counts["instructions"], counts["branches"]) == (2_000_001, 1_000_000)
    assert 200 <= int(re.search(r"(\d+) samples", text)[1]) <= 204


def test_the_example_names_the_cause_when_msrs_fault():
    assert "MSRs fault" in boot("examples/embed.elf", "k7", status=3, fault="msr-gp")


@pytest.mark.parametrize("model", ["k7", "yonah", "skylake", "zen4"])
def test_two_tasks_get_exact_counts_and_rdpmc_only_when_granted(model):
    seen = figures(model)
    first, second = 10 * (2 * 1000 + 1), 10 * (2 * 7300 + 1)
    assert (seen["first-task"], seen["second-task"]) == (first, second)
    assert (seen["overflows"], seen["left"]) == (second // 10_000, -second % 10_000)
    assert seen["rdpmc-granted"] == first
    assert seen["rdpmc-switched-out"] == seen["rdpmc-denied"] == NO_READING


@pytest.mark.parametrize("model", ["k7", "skylake"])
def test_a_task_loses_no_period_to_interrupts_that_come_after_its_switch(model):
    seen = figures(model, "late-pmi")
    assert seen["skipped"] > 0
    assert seen["overflows"] + seen["skipped"] == seen["second-task"] // 10_000
    assert seen["left"] == -seen["second-task"] % 10_000


@pytest.mark.parametrize("model", ["k7", "skylake", "zen4"])
def test_an_interrupt_is_ours_wherever_in_a_switch_it_arrives(model):
    seen = figures(model, "pmi-delay=1500")
    turns = [2 * (2000 + extra) + 1 for extra in range(1, 801)]
    assert seen["sweep-late"] > 0 and seen["sweep-not-ours"] == 0
    assert seen["sweep-count"] == sum(turns)
    assert seen["sweep-periods"] == sum(instructions // 2000 for instructions in turns)


@pytest.mark.parametrize("fault", [None, "pmi-delay=1500"])
@pytest.mark.parametrize("model", ["k7", "skylake", "zen4"])
def test_the_handler_can_pause_a_counter_in_the_middle_of_any_call(model, fault):
    seen = figures(model, fault)
    assert seen["pauses"] == seen["paused-overflows"] > 50
    assert seen["paused-but-loaded"] == seen["paused-not-ours"] == 0
    assert seen["paused-overflows"] + seen["paused-skipped"] == seen["paused-count"] // 1009


@pytest.mark.parametrize("period", [5000, 300])
@pytest.mark.parametrize("model", ["k7", "yonah", "zen2", "skylake", "zen4"])
def test_sampling_in_all_rings_keeps_up_with_a_counter_beside_it(model, period):
    seen = figures(model)
    # The second counter also sees the calls that start and stop the first.
    unsampled = seen[f"count-at-{period}"] - period * seen[f"periods-of-{period}"]
    # The part of the handler that is counted leaves the loop over 40% of each period.
    assert 600_000 < seen[f"count-at-{period}"] < 600_000 / 0.4
    assert 0 <= unsampled < period + 2000


@pytest.mark.parametrize("model, control_writes", [("k7", 0), ("skylake", 1)])
def test_a_switch_stops_reads_loads_and_starts_each_of_two_counters(model, control_writes):
    assert f"\n{2 * 4 + control_writes} accesses" in boot("tests/task_switch.elf", model)


@pytest.mark.parametrize("model, fence", [("k7", 2), ("yonah", 1), ("skylake", 1)])
def test_the_reader_takes_four_instructions_a_counter_or_three(model, fence):
    seen = figures(model)
    around = 6  # the caller's pop and call, and the reader's push, load, pop and ret
    assert seen["reader"] == 4 * seen["counters"] + around
    assert seen["reader-low"] == 3 * seen["counters"] + around
    assert seen["reader-fenced"] == seen["reader"] + 2 * fence


@pytest.mark.parametrize("model", ["skylake", "zen4"])
def test_the_inline_pair_counts_four_instructions_and_a_call_six(model):
    assert (figures(model)["inline-pair"], figures(model)["window"]) == (4, 6)


@pytest.mark.parametrize("model", ["k7", "yonah", "skylake"])
def test_the_four_calls_count_a_loop_to_within_their_own_argument_passing(model):
    assert abs(figures(model)["stat"] - 2001) <= 4


@pytest.mark.parametrize("model", ["k7", "lunarlake"])
def test_the_probe_is_quick_and_leaves_a_running_counter_running(model):
    seen = figures(model)
    assert seen["firmware"] == 1
    assert 4000 * seen["counters"] < seen["probe"] < 200_000


@pytest.mark.parametrize("folder", FOLDERS)
@pytest.mark.parametrize("names", [["libpmu.a"], ["libpmu.a", "libpmu-events.a"]])
def test_the_archives_need_nothing_and_have_no_writable_data(folder, names):
    listing = output_of("nm", *(built(folder + name) for name in names))
    symbols = re.findall(r"^\w* +(\w) (\S+)$", listing, re.MULTILINE)
    defined = {name for kind, name in symbols if kind in "TR"}
    assert "pmu_probe" in defined
    assert all(name.startswith("pmu_") for name in defined)
    assert {name for kind, name in symbols if kind == "U"} <= defined | {"_GLOBAL_OFFSET_TABLE_"}
    assert [name for kind, name in symbols if kind not in "TtRrU"] == []


@pytest.mark.parametrize("name", ["libpmu.a", "libpmu-events.a"])
def test_the_position_independent_archives_have_no_data_to_relocate(name):
    _, data, bss, *_ = output_of("size", "--totals", built(name)).splitlines()[-1].split()
    assert (data, bss) == ("0", "0")


def functions_of(*headers):
    text = "".join((ROOT / "pmu" / header).read_text() for header in headers)
    return re.findall(r"^(?!PMU_|typedef)\w[\w *]*\b(pmu_\w+)\(", text, re.MULTILINE)


INTERFACES = {
    "probe": [],
    "stat": [name for name in functions_of("stat.h") if "task" not in name],
    "tasks": [name for name in functions_of("stat.h") if "task" in name]
    + functions_of("event.h", "counter.h"),
    "passes": functions_of("event.h", "plan.h", "window.h", "reader.h"),
    "sampling": functions_of("event.h", "plan.h", "sample.h", "overflow.h")}


@pytest.mark.parametrize("folder", FOLDERS)
@pytest.mark.parametrize("interface", INTERFACES)
def test_what_an_embedder_links_for_an_interface_is_under_32_kib(interface, folder, tmp_path):
    names = functions_of("cpu.h") + INTERFACES[interface]
    output_of("ld", "-m", "elf_i386" if folder else "elf_x86_64", "--gc-sections", "-e0",
              *(f"--require-defined={name}" for name in names), built(folder + "libpmu.a"),
              "-o", tmp_path / "linked")
    size = int(output_of("size", tmp_path / "linked").splitlines()[-1].split()[0])
    assert 8 * 1024 < size < 32 * 1024


@pytest.mark.parametrize("example", ["embed", "tasks"])
def test_an_example_kernel_with_all_that_it_links_is_under_32_kib(example):
    totals = output_of("size", built(f"examples/{example}.elf")).splitlines()[-1]
    assert 0 < int(totals.split()[0]) < 32 * 1024


@pytest.mark.slow
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-m32 -O0"), ("gcc", "-m64 -O2"), ("clang", "-m32 -O2"), ("clang", "-m64 -O0")])
def test_a_copy_of_the_folder_links_with_nothing_else(tmp_path, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    copy = shutil.copytree(ROOT / "pmu", tmp_path / "elsewhere")
    headers = output_of(compiler, "-print-file-name=include").strip()
    output_of(compiler, *flags.split(), "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror",
              "-ffreestanding", "-fno-stack-protector", "-nostdinc", "-isystem", headers,
              "-nostdlib", "-static", "-Wl,-e,pmu_probe", *copy.glob("*.c"), "-o", tmp_path / "out")


def test_a_cxx_program_links_and_runs(tmp_path):
    source = tmp_path / "user.cpp"
    source.write_text('#include <pmu/pmu.h>\n'
                      'int main() { return pmu_slot_count(PMU_FIXED_SLOTS) != PMU_MAX_FIXED; }\n')
    output_of("g++", "-Wall", "-Wextra", "-Wpedantic", "-Wswitch-enum", "-Werror", f"-I{ROOT}",
              source, built("libpmu.a"), "-o", tmp_path / "user")
    output_of(tmp_path / "user")
