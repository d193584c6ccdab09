"""`check --life-cycle`. test_check_mutations.py makes each of its checks fail."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from bareperf_host.machines import life_cycle
from support import BAREPERF, Log, bareperf
from support.running import environment
from support.waiting import wait_until
from support.workloads import write


def results(log):
    return [(each["name"], each["result"]) for each in log.of("check", cpu=1)]


@pytest.mark.parametrize("model", ["zen4", pytest.param("skylake", marks=pytest.mark.slow),
                                   pytest.param("k8", marks=pytest.mark.slow)])
def test_the_emulator_keeps_its_counters_and_a_reset_clears_them(model):
    run = bareperf("check --life-cycle -C 1 life", model=model, smp=2)
    assert results(run) == [("life.reset", "pass"), ("life.restore", "pass"),
                            ("life.migration", "pass")]
    assert [each["step"] for each in run.of("awaiting")] == ["start", "restore", "migration"]
    assert "press" not in run.stderr


@pytest.mark.slow
def test_an_operator_is_asked_on_the_serial_line_and_may_leave_a_step_out(tmp_path):
    bareperf("image -o c.iso --run", "exit=poweroff; check --life-cycle -C 1 life", cwd=tmp_path)
    keys = {b'"start"': b"R", b'"restore"': b"rm?x", b'"migration"': b"M"}
    with subprocess.Popen([BAREPERF, "--timeout=120", "--smp=2", "emulate", "--", "-nic", "none",
                           "-cdrom", tmp_path / "c.iso", "-serial", "stdio"], env=environment(),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as machine:
        lines = []
        for line in machine.stdout:
            lines.append(line)
            for step in (each for each in keys if b'"step":' + each in line):
                machine.stdin.write(keys[step])
    assert [result for _, result in results(Log(b"".join(lines)))] == ["pass", "skip", "pass"]


def test_a_machine_without_a_pmu_is_not_taken_through_it():
    assert not bareperf("check --life-cycle", on="qemu", status=77).of("awaiting")


@pytest.mark.parametrize("words, machine, cause", [
    ("check --life-cycle ; stat", {}, "no other command"),
    ("check --life-cycle", {"on": "serial:/dev/null"}, "from a terminal")])
def test_what_cannot_be_driven_is_refused(words, machine, cause):
    assert cause in bareperf(words, status=2, **machine).stderr


# A QEMU that prints what the test has put in $SAID, and then does what $THEN says.
STAND_IN = """#!/bin/sh
case "$*" in *-incoming*) echo "no room for a second machine" >&2; exit 1 ;; esac
printf '%s\\n' "$SAID"
$THEN
"""
MACHINE = '{"bareperf":1,"type":"machine",}'


def awaiting(step):
    return f'{{"bareperf":1,"type":"awaiting","step":"{step}"}}'


def is_left_running(folder):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(process / "cwd") == str(folder):
                return True
    return False


@pytest.mark.parametrize("lines, then, ends_itself", [
    ([], "exit 1", True), ([MACHINE, MACHINE], "exec sleep 60", True),
    ([MACHINE, awaiting("migration")], "exec sleep 60", True),
    ([MACHINE, awaiting("restore")], "exit 0", True),
    ([MACHINE, awaiting("restore")], "exec sleep 60", False)],
    ids=["no start", "a crash", "no destination", "no restore", "a stalled save"])
def test_trouble_with_a_qemu_ends_the_run_and_leaves_no_process(lines, then, ends_itself, tmp_path):
    qemu = write(tmp_path, "qemu", STAND_IN)
    with subprocess.Popen(["sh", life_cycle.SCRIPT, tmp_path, "sh", qemu], stdout=subprocess.PIPE,
                          text=True, env={**os.environ, "SAID": "\n".join(lines), "THEN": then}
                          ) as script:
        assert not lines or script.stdout.readline().strip() == MACHINE
        if not ends_itself:
            script.terminate()
        assert script.wait(30) == 1 or not ends_itself
    # The wait must be shorter than the stand-in's sleep.
    wait_until(lambda: not is_left_running(tmp_path), "its processes to end", seconds=30)


def test_a_cpu_that_cannot_run_the_image_is_not_waited_for():
    assert "64-bit" in bareperf("check --life-cycle", model="k7", status=77).stderr
