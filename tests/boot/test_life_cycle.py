"""`check --life-cycle`. test_check_mutations.py makes each of its checks fail."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import BAREPERF, Log, bareperf
from support.running import environment


def results(log):
    return [(each["name"], each["result"]) for each in log.of("check", cpu=1)]


@pytest.mark.parametrize("model", ["zen4", pytest.param("skylake", marks=pytest.mark.slow),
                                   pytest.param("k8", marks=pytest.mark.slow)])
def test_the_emulator_keeps_its_counters_and_a_reset_clears_them(model):
    run = bareperf("check --life-cycle -C 1 life", model=model, smp=2)
    assert results(run) == [("life.reset", "pass"), ("life.restore", "pass"),
                            ("life.migration", "pass")]
    assert [each["step"] for each in run.of("awaiting")] == ["start", "restore", "migration"]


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


@pytest.mark.slow
def test_no_qemu_outlives_a_killed_command(tmp_path):
    def machines():
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                found += [process] if os.readlink(process / "cwd").startswith(str(tmp_path)) else []
            except OSError:
                pass
        return found

    with subprocess.Popen([BAREPERF, "--on=emulator", "check", "--life-cycle"], text=True,
                          env={**environment(), "TMPDIR": str(tmp_path)}, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as command:
        next(line for line in command.stderr if "migrate this machine" in line)
        assert machines()
        command.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 30
    while machines() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not machines()
