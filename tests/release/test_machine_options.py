"""The machine options, in each spelling and place."""

import contextlib
import os
import re
from pathlib import Path

import pytest

from release import helps
from release.kept import WORKLOADS
from support import bareperf, read_log
from support.cable import running, waiting_machine
from support.waiting import wait_until

MIB = 1 << 20
HOST_CPU = max(os.sched_getaffinity(0))
LOOP = "stat -e branches loop 1000"
ENDLESS = "stat -e branches loop 1000000G"

TOGETHER = {"--on": "emulator", "--model": "zen4", "--fault": "dead-counter", "--smp": "2",
            "--pin": f"{HOST_CPU},{HOST_CPU}", "--memory": "100M", "--timeout": "180",
            "--limit": "60", "--file": str(WORKLOADS / "data.txt"), "--log": "own.log",
            "--boot": "direct"}


def prefix(name):
    return helps.shortest_prefix(helps.OVERVIEW, name)


# How to write an option. The release took a prefix only before the command.
BEFORE = {"apart": lambda name, value: [name, value],
          "attached": lambda name, value: [f"{name}={value}"],
          "shortest prefix": lambda name, value: [prefix(name), value],
          "longer prefix": lambda name, value: [f"{max(prefix(name), name[:5], key=len)}={value}"]}
FORMS = [*((form, "before") for form in BEFORE), ("apart", "after"), ("attached", "after")]
in_every_form = pytest.mark.parametrize("form, place", FORMS)


def run_with(options, form, place, command, **keywords):
    words = [word for option in options.items() for word in BEFORE[form](*option)]
    name, *rest = command.split()
    ordered = [*words, name, *rest] if place == "before" else [name, *words, *rest]
    return bareperf("", *ordered, **keywords)


def listed(heading):
    table = helps.released(helps.OVERVIEW).partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\S+)", table, re.MULTILINE)


def affinities_below(process):
    """{thread's name: its host CPUs} in the descendants of a process."""
    found = {}
    with contextlib.suppress(OSError):  # Threads come and go.
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in children.read_text().split():
                for task in Path(f"/proc/{child}/task").iterdir():
                    name = (task / "comm").read_text().strip()
                    found[name] = os.sched_getaffinity(int(task.name))
                found |= affinities_below(child)
    return found


def test_every_listed_option_has_a_test():
    assert {*helps.options(helps.OVERVIEW)} == {*TOGETHER, "--help", "--version"}


@in_every_form
def test_the_options_shape_the_machine(tmp_path, form, place):
    run_with(TOGETHER, form, place, f"stat -e branches {WORKLOADS / 'bytes.o'} ; info", on="qemu",
             cwd=tmp_path)
    log = read_log(tmp_path / "own.log")
    assert (log.machine["cpus"], log.machine["boot"]) == (2, "direct")
    assert 90 * MIB < log.machine["memory"] <= 100 * MIB
    assert {(pmu["core"], *pmu["dead"]) for pmu in log.of("pmu")} == {("Zen 4", "general 1")}
    assert log.counts() == {"branches": len("ten bytes\n")}


@in_every_form
def test_timeout_stops_the_machine(form, place):
    run = run_with({"--timeout": "0.1"}, form, place, ENDLESS, status=124)
    assert b'"type":"end"' not in run.raw_log and "0.1" in run.stderr


@pytest.mark.parametrize("form", ["apart", "shortest prefix"])
def test_limit_stops_a_command_and_the_next_runs(form):
    run = run_with({"--limit": "0.02"}, form, "before", f"{ENDLESS} ; list workloads", status=124)
    assert run.statuses() == [124, 0]


def test_values_take_other_cases_units_and_lists():
    run = bareperf("--on EMULATOR --model Zen2 --boot Direct --memory 0.25gib --timeout 180s "
                   "--fault dead-counter,no-pmi --fault Firmware-Owned INFO --smp 2")
    pmu = run.one("pmu", cpu=1)
    assert (pmu["core"], pmu["dead"], pmu["firmware"]) == ("Zen 2", ["general 1"], ["general 0"])
    assert 240 * MIB < run.machine["memory"] <= 256 * MIB


def test_pin_binds_each_virtual_cpu():
    lowest = min(os.sched_getaffinity(0))
    wanted = {"CPU 0/TCG": {HOST_CPU}, "CPU 1/TCG": {lowest}}
    with running("--on=emulator", "--smp=2", f"--pin={HOST_CPU},{lowest}",
                 *ENDLESS.split()) as command:
        wait_until(lambda: command.poll() is not None
                   or wanted.items() <= affinities_below(command.pid).items())
        assert command.poll() is None


@pytest.mark.parametrize("path", ["grub-bios", pytest.param("grub-uefi", marks=pytest.mark.slow),
                                  pytest.param("efi", marks=pytest.mark.slow)])
def test_boot_chooses_the_path(path):
    run = bareperf(LOOP, boot=path)
    assert (run.machine["boot"], run.counts()) == (path, {"branches": 1000})


def test_on_auto_finds_a_machine_with_counters():
    assert bareperf(LOOP, on="auto").counts()["branches"] >= 1000


def test_on_qemu_has_no_pmu():
    assert not bareperf("info", on="qemu", status=77).one("pmu")["usable"]


def test_on_kvm_runs_there_or_says_why_not():
    run = bareperf("info", on="kvm", status=None)
    assert run.machine["origin"] == "hypervisor" if run.raw_log else run.status == 77


@pytest.mark.slow
def test_on_nested_kvm_runs_under_kvm():
    run = bareperf(LOOP, on="nested-kvm", model="zen2", timeout=600)
    assert run.machine["hypervisor"].startswith("KVM") and run.counts()["branches"] >= 1000


def test_on_serial_uses_a_waiting_machine():
    with waiting_machine() as cable:
        assert bareperf(LOOP, on=f"serial:{cable.device},115200").counts() == {"branches": 1000}


@pytest.mark.parametrize("model", listed("Models"))
def test_every_model_is_known(model):
    assert "QEMU" in bareperf("emulate -- -version", model=model).stdout


def test_every_fault_is_known():
    faults = [fault for fault in listed("Faults") if fault != "kvm-pmu-off"]
    assert len(faults) == 15
    bareperf("info", fault=faults, status=77)
    assert "nested-kvm" in bareperf("info", fault="kvm-pmu-off", status=2).stderr


def test_emulate_takes_its_options_after_its_name():
    said = bareperf("emulate --model zen2 --smp 3 --memory 48M -- -nic none -S -monitor stdio",
                    stdin=b"info cpus\ninfo memory_size_summary\nquit\n").stdout
    assert said.count("CPU #") == 3 and f"base memory: {48 * MIB}" in said


@pytest.mark.parametrize("words, start", [
    ("-h", "usage: bareperf ["), ("--help", "usage: bareperf ["), ("--h", "usage: bareperf ["),
    ("stat -h", "usage: stat"), ("--help record", "usage: record"), ("help BENCH", "usage: bench"),
    ("diff --help", "usage: bareperf diff")])
def test_help_boots_nothing(words, start):
    run = bareperf(words)
    assert run.stdout.startswith(start) and run.raw_log == b""


@pytest.mark.parametrize("words", ["--version", "--v", "stat --version"])
def test_version(words):
    assert re.fullmatch(r"bareperf \d+\.\d+\.\d+\n", bareperf(words).stdout)
