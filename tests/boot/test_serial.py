"""`--on serial:DEVICE`, against one emulated machine that is booted once."""

import contextlib
import itertools
import os
import re
import subprocess
import time

import pytest

from bareperf_host.errors import BadRequest
from bareperf_host.machines.serial_port import Port
from bareperf_host.machines.upload import BEGIN, DATA, Link, frame
from bareperf_host.prepare import cpio
from support import KERNEL, Log, bareperf
from support.cable import PROMPT, pseudo_terminal, running, unchanged, waiting_machine
from support.waiting import wait_until
from support.workloads import SOURCES, build

pytestmark = pytest.mark.xdist_group("serial")

LOOP = "stat -e instructions loop 1000"
WORKLOAD = """
void workload_run(void)
{
    __asm__ volatile(".rept %d; nop; .endr");
}
"""


@pytest.fixture(scope="module")
def booted():
    with waiting_machine() as cable:
        yield cable


@pytest.fixture
def cable(booted):
    booted.up = booted.down = unchanged
    return booted


def assert_it_still_counts(cable):
    cable.up = cable.down = unchanged
    assert cable.run(LOOP).counts() == {"instructions": 2000}


def spoil(positions):
    """Flips a bit in the bytes at POSITIONS of the stream."""
    counter = itertools.count()
    return lambda content: bytes(byte ^ (next(counter) in positions) for byte in content)


def test_two_workloads_run_without_a_reboot(cable, tmp_path):
    for nops in (100, 2345):
        (tmp_path / "mine.c").write_text(WORKLOAD % nops)
        run = cable.run("stat -e instructions mine.c", cwd=tmp_path)
        assert run.counts(command=0) == {"instructions": nops}
        assert f"{nops:,}      instructions" in run.stdout and "bareperf>" not in run.stdout
        assert run.one("pmu")["usable"]


def test_statuses_logs_and_files_are_those_of_any_run(cable, tmp_path):
    run = cable.run("stat --expect instructions==1 loop 5 ; bench -asm ud2 ; "
                    "record -e instructions -c 100000 --folded out.folded hotspots",
                    status=3, cwd=tmp_path, log="kept.log")
    assert run.statuses() == [1, 3, 0]
    assert "hot_70" in (tmp_path / "out.folded").read_text()
    assert bareperf("report kept.log", status=3, cwd=tmp_path).stdout == run.stdout
    assert_it_still_counts(cable)


def test_damaged_blocks_are_sent_again(cable, tmp_path):
    (tmp_path / "nops.bin").write_bytes(b"\x90" * 6000)
    cable.up = spoil({10, 500, 5000, 7000, 9000})
    run = cable.run("bench -code nops.bin -unroll 1", cwd=tmp_path)
    assert run.one("bench", event="instructions")["value"] == 6000
    assert "sent again" in run.stderr


def test_a_lost_start_and_a_garbled_answer_are_survived(cable):
    cable.up = spoil({0})
    assert cable.run(LOOP).counts() == {"instructions": 2000}
    cable.up, cable.down = unchanged, spoil({30})
    assert cable.run(LOOP).counts() == {"instructions": 2000}


def test_an_upload_that_is_always_damaged_is_refused(cable):
    cable.up = lambda content: content.replace(b"\x1fR", b"\x1fS")  # The start of a data frame.
    logs = cable.capture.count(b'"type":"machine"')
    assert "nothing was run" in cable.run(LOOP, status=3).stderr
    assert cable.capture.count(b'"type":"machine"') == logs
    assert_it_still_counts(cable)


def test_a_garbled_log_is_damage_and_no_hang(cable):
    cable.down = lambda content: content.replace(b"{", b"[")
    cable.run(LOOP, status=3)
    assert_it_still_counts(cable)


@pytest.mark.parametrize("leftover", [
    b"stat 'half a li", b"\x1b[1;",
    frame(BEGIN, 30 << 20)[0] + frame(DATA, 0, b"abc")[0] + frame(DATA, 3, bytes(900))[0][:500]],
    ids=["line", "escape", "upload"])
def test_it_recovers_from_what_was_left_half_done(cable, leftover):
    cable.type(leftover)
    assert_it_still_counts(cable)


@pytest.mark.slow
def test_it_waits_for_the_request_of_a_host_that_gave_up(cable):
    earlier = len(cable.capture)
    run = cable.run("bench -asm 'jmp .' --limit 6", timeout=4, status=124)
    assert "--timeout" in run.stderr
    assert_it_still_counts(cable)
    assert b"timed out: stopped in snippet" in cable.capture[earlier:]


def test_the_files_of_a_request_go_with_it(cable, tmp_path):
    """The padding keeps the second upload from overwriting the name of a file that stayed."""
    (tmp_path / "padding").write_bytes(bytes(3000))
    (tmp_path / "nop.bin").write_bytes(b"\x90")
    (tmp_path / "bareperf.conf").write_text("bench -code nop.bin")
    keywords = {"cwd": tmp_path, "log": "log", "timeout": 60}
    assert cable.run(file=["bareperf.conf", "padding", "nop.bin"], **keywords).of("bench")
    assert "unknown file" in cable.run(file="bareperf.conf", status=2, **keywords).stderr


@pytest.mark.parametrize("requests", [3, pytest.param(200, marks=pytest.mark.slow)])
def test_requests_use_up_no_memory_and_no_file_slots(cable, requests, tmp_path):
    cpio.write(tmp_path / "archive", [cpio.Member("bareperf.conf", b"#"),
                                      *(cpio.Member(str(name)) for name in range(5))])
    archive = (tmp_path / "archive").read_bytes()

    def room(link):
        with pytest.raises(BadRequest, match="there is room for") as refusal:
            link.begin(1 << 30, patience=60)
        return str(refusal.value)

    with contextlib.closing(Port(cable.device, 600)) as port:
        port.start_clock()
        link = Link(port)
        before = room(link)
        for _ in range(requests):
            link.begin(len(archive), patience=60)
            link.send(archive, progress=lambda sent: None)
            link.run(archive)
            while not link.received.endswith(PROMPT):
                link.received += port.receive()
            assert Log(link.received).end["status"] == 0
        assert room(link) == before


@pytest.mark.parametrize("words, message", [
    ("--smp 2 stat", "running already"), ("cautious=on stat", "running already"),
    ("shell", "in the shell already")])
def test_what_needs_a_boot_is_refused(words, message):
    assert message in bareperf(words, on="serial:/dev/null", status=2).stderr


def test_a_device_that_is_missing_silent_or_taken_gives_77(tmp_path):
    assert "no such device" in bareperf("stat", on=f"serial:{tmp_path}/tty", status=77).stderr
    assert "no serial device" in bareperf("stat", on="serial:/dev/null", status=77).stderr
    with pseudo_terminal() as (_, slave):
        device = os.ttyname(slave)
        run = bareperf("stat", on=f"serial:{device},9600", timeout=0.5, status=77)
        assert f"nothing answers on {device} at 9600 baud" in run.stderr
        assert "BAUD" in bareperf("stat", on=f"serial:{device},fast", status=2).stderr
        with contextlib.closing(Port(device, None)):
            assert "another program" in bareperf("stat", on=f"serial:{device}", status=77).stderr


def test_a_capture_of_typing_and_uploads_is_a_series_of_whole_logs(tmp_path):
    with waiting_machine() as cable:
        cable.type(b"stat -e branches loop 7\rhalf")
        wait_until(lambda: cable.capture.endswith(b"half"))
        assert_it_still_counts(cable)
        cable.type(b"stat -e branches loop 8\r")
        wait_until(lambda: cable.capture.count(b'"name":"stat"') == 3)
        cable.run("exit")
        assert cable.machine.wait(60) == 0
        wait_until(lambda: cable.capture.count(b'"type":"end"') == 5)
    (tmp_path / "capture").write_bytes(cable.capture)
    report = bareperf("report", tmp_path / "capture")
    assert re.findall(r"([\d,]+) +(?:branches|instructions)", report.stdout) == ["7", "2,000", "8"]
    assert "boot 5 of 5" in report.stderr and "changed" not in report.stderr


def test_qemus_own_pseudo_terminal_as_the_manual_shows():
    with running("emulate", "--", "-kernel", KERNEL, "-append", "shell", "-serial", "pty",
                 stdout=subprocess.PIPE, text=True) as machine:
        device = re.search(r"/dev/pts/\d+", machine.stdout.readline())[0]
        assert bareperf(LOOP, on=f"serial:{device}").counts() == {"instructions": 2000}
        bareperf("exit", on=f"serial:{device}")
        assert machine.wait(60) == 0


class SlowPort(Port):
    def receive(self):
        time.sleep(0.2)
        return super().receive()


def test_a_slow_host_gets_the_log_of_exit_before_qemu_hangs_up(tmp_path):
    archive = cpio.of_files(tmp_path, {"bareperf.conf": b"exit\n"}).read_bytes()
    with running("emulate", "--", "-nic", "none", "-kernel", KERNEL, "-append", "shell", "-serial",
                 "pty", stdout=subprocess.PIPE, text=True) as machine:
        port = SlowPort(re.search(r"/dev/pts/\d+", machine.stdout.readline())[0], None)
        with contextlib.closing(port):
            link = Link(port)
            link.begin(len(archive), 60)
            link.send(archive, lambda sent: None)
            link.run(archive)
            while b'"type":"end"' not in link.received:
                link.received += port.receive()
        assert b'"name":"exit"' in link.received and machine.wait(60) == 0


def test_a_program_is_sent_with_the_files_that_it_opens(cable, tmp_path):
    (tmp_path / "words").write_text("pear\n")
    program = build(tmp_path, "errands", "musl-gcc -Os -s -static", SOURCES / "errands.c")
    run = cable.run(f"stat -e instructions {program} last words", cwd=tmp_path)
    assert run.stdout.startswith("5 a\n") and f"packed {tmp_path}/words" in run.stderr
