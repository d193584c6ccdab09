"""Real labgrid, whose QEMU driver switches emulated boards."""

import os
import subprocess

import pytest
import yaml

from machines.board import LOOP, LOOP_COUNTS
from support import BAREPERF, KERNEL, read_log
from support.running import TIME_LIMIT_SECONDS, environment
from support.workloads import assembly


def target(model, boot_args="shell", seconds=60, **changes):
    driver = {"qemu_bin": "emulator", "machine": "q35", "cpu": model, "memory": "128M",
              "extra_args": "-name " + str(os.getpid()), "kernel": "bareperf",
              "boot_args": boot_args, **changes}
    return {"options": {"bareperf_boot_seconds": seconds},
            "drivers": {"QEMUDriver": {name: value for name, value in driver.items() if value}}}


def lab(folder, line, status, **targets):
    (folder / "emulator").write_text(f'#!/bin/sh\nexec "{BAREPERF}" emulate -- "$@"\n')
    (folder / "emulator").chmod(0o755)
    (folder / "lab.yaml").write_text(yaml.safe_dump(
        {"targets": targets, "tools": {"emulator": "./emulator"},
         "images": {"bareperf": str(KERNEL)}}, sort_keys=False))
    done = subprocess.run(f"'{BAREPERF}' {line}", shell=True, cwd=folder, env=environment(),
                          capture_output=True, text=True, timeout=TIME_LIMIT_SECONDS,
                          stdin=subprocess.DEVNULL)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    assert subprocess.run(["pgrep", "-f", f"name {os.getpid()} "]).returncode == 1
    return done


def row(text, name):
    return next(line for line in text[text.index("\nmachine "):].splitlines()
                if f" {name}  " in line).split()[-2:]


@pytest.mark.slow
def test_a_board_that_never_boots_costs_the_others_nothing(tmp_path):
    assembly(tmp_path, "nops.asm", "times 1234 nop")
    done = lab(tmp_path, "--on labgrid:lab.yaml stat -e instructions,cycles nops.asm", 77,
               intel=target("skylake"), dead=target("skylake", seconds=4, kernel=None),
               amd=target("zen4"))
    assert sorted(path.name for path in tmp_path.glob("*.log")) == ["amd.log", "intel.log"]
    for name, vendor in (("intel", "GenuineIntel"), ("amd", "AuthenticAMD")):
        log = read_log(tmp_path / f"{name}.log")
        assert log.one("pmu")["vendor"] == vendor and log.counts()["instructions"] == 1234
    assert "dead: it did not boot into bareperf's shell in 4 s" in done.stderr
    assert row(done.stdout, "instructions") == ["1,234", "1,234"]
    assert all(cell.startswith("~") for cell in row(done.stdout, "cycles"))
    again = lab(tmp_path, "report intel.log amd.log --html both.html", 0)
    assert row(again.stdout, "instructions") == ["1,234", "1,234"]
    assert "Side by side" in (tmp_path / "both.html").read_text()


def test_a_named_target_is_a_machine_like_any_other(tmp_path):
    lab(tmp_path, f"--on labgrid:lab.yaml:amd --log one.log {LOOP} ';' record hotspots", 0,
        other=target("no-such-model"), amd=target("zen2"))
    assert read_log(tmp_path / "one.log").counts() == LOOP_COUNTS
    assert (tmp_path / "perf.data").is_file()


def test_a_console_may_be_a_program_and_a_failed_switch_is_told(tmp_path):
    console = {"cmd": f"'{BAREPERF}' emulate -- -name {os.getpid()} -serial stdio -kernel "
                      f"'{KERNEL}' -append shell"}
    power = {"cmd_on": "true", "cmd_cycle": "true", "cmd_off": "false"}
    done = lab(tmp_path, f"--on labgrid:lab.yaml {LOOP}", 0,
               plain={"drivers": {"ExternalConsoleDriver": console}},
               stuck={"drivers": {"ExternalConsoleDriver": console, "ExternalPowerDriver": power}})
    assert row(done.stdout, "branches") == ["1,000", "1,000"]
    assert "stuck: it may still be on" in done.stderr and "plain: it may" not in done.stderr


@pytest.mark.slow
def test_each_board_that_fails_has_its_own_cause(tmp_path):
    (tmp_path / "logs").mkdir()
    done = lab(tmp_path, "--on labgrid:lab.yaml --timeout 20 --log logs stat loop 1000G", 124,
               busy=target("skylake"), wrong=target("skylake", "info"), broken=target("zen9"),
               bare={"options": {"a": 1}})
    for cause in ("busy: gave up at the --timeout", "wrong: its image ran commands of its own",
                  "unknown model 'zen9'", "bare: labgrid failed"):
        assert cause in done.stderr
    assert [path.name for path in (tmp_path / "logs").iterdir()] == ["busy.log"]


@pytest.mark.parametrize("line, cause", [
    ("labgrid:none.yaml stat", "there is no file 'none.yaml'"),
    ("labgrid:emulator stat", "labgrid cannot read"),
    ("labgrid:lab.yaml:intl stat", "did you mean 'intel'?"),
    ("labgrid:lab.yaml --smp 2 stat", "boot their own image"),
    ("labgrid:lab.yaml record -o x.data", "takes one machine's results")])
def test_a_bad_request_switches_nothing_on(tmp_path, line, cause):
    assert cause in lab(tmp_path, f"--on {line}", 2, intel=target("skylake")).stderr
