"""What the host does with a machine's output, and how it ends the machine."""

import itertools
import os
import signal
import subprocess
from pathlib import Path

import pytest

from bareperf_host.commands import live
from bareperf_host.errors import Damaged
from support import BAREPERF, bareperf
from support.made_logs import check, count, done, make_log
from support.running import environment
from support.waiting import wait_until

ENDLESS = ["stat", "loop", "1000000000000"]


def test_results_notes_and_output_go_to_their_own_streams(fake_qemu):
    log = b"SeaBIOS\r\n" + make_log(
        "  12 cycles", count("cycles", 12), "bareperf: a note",
        {"type": "output", "command": 0, "stream": 1, "base64": "AP8K"},
        {"type": "output", "command": 0, "stream": 2, "text": "warning"},
        {"type": "from-the-future"}, done("stat", 1), status=1)
    fake_qemu.answers(log)
    run = fake_qemu.run("stat", status=1)
    assert run.stdout_bytes == b"  12 cycles\n\x00\xff\n"
    assert run.stderr == "bareperf: a note\nwarning"
    assert run.raw_log == log


@pytest.mark.parametrize("serial, afterwards, status, message", [
    (make_log(count("cycles", 12))[:-30], "", 3, "unfinished"),
    (make_log(count("cycles", 12)).replace(b":12,", b":13,"), "", 3, "checksum"),
    (b"error: out of memory.\r\n", "", 3, "the machine said: error: out of memory."),
    (b"", "echo no such device >&2; exit 1", 77, "QEMU did not start: no such device"),
    (b"", "kill -SEGV $$", 3, "Segmentation fault"),
], ids=["cut", "garbled", "loader", "qemu-refuses", "qemu-crashes"])
def test_a_machine_that_fails_is_never_a_success(fake_qemu, serial, afterwards, status, message):
    fake_qemu.answers(serial, afterwards)
    assert message in fake_qemu.run("stat", status=status).stderr


def test_garbled_text_is_followed_by_the_true_results(fake_qemu):
    fake_qemu.answers(make_log("12 cycles", count("cycles", 12)).replace(b"12 cy", b"72 cy"))
    run = fake_qemu.run("stat")
    assert "garbled" in run.stderr and "value=12" in run.stdout


@pytest.mark.parametrize("cut, status, case", [(None, 0, 'name="wrap"'), (-30, 3, "<error")])
def test_junit_is_written_even_if_the_machine_crashes(fake_qemu, tmp_path, cut, status, case):
    fake_qemu.answers(make_log(check("wrap", "pass"), done("check"))[:cut])
    fake_qemu.run("check --junit out.xml pmi", status=status)
    assert fake_qemu.commands() == [["check", "pmi"]]
    assert case in (tmp_path / "out.xml").read_text()


def test_a_boot_that_never_starts_its_log_is_given_up(monkeypatch, capsys):
    monkeypatch.setattr(live, "BOOT_SECONDS", 0.5)
    with pytest.raises(Damaged):
        live.Follower([], [], False, None).follow(
            itertools.chain([b"Press any key"], itertools.repeat(b"")))
    assert "the machine said: Press any key" in capsys.readouterr().err


def test_a_machine_that_halts_after_its_log_is_stopped(fake_qemu):
    fake_qemu.answers(make_log(done("stat")), "exec sleep 600")
    fake_qemu.run("stat")


def _is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def _heed_signals():
    """A background job ignores SIGINT, and one under nohup SIGHUP."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def endless_run(tmp_path):
    """Starts a run that shows `info` and then never ends. Gives its process and QEMU's id."""
    processes = []

    def start(*options):
        process = subprocess.Popen(
            [BAREPERF, "--on", "emulator", "--timeout", "120", *options, "info", ";", *ENDLESS],
            env={**environment(), "TMPDIR": str(tmp_path)}, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE, preexec_fn=_heed_signals)
        processes.append(process)
        assert process.stdout.readline(), "output should come while the machine still runs"
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        return process, int(children)

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_no_qemu(endless_run, ending, tmp_path):
    process, qemu = endless_run()
    assert _is_running(qemu)
    process.send_signal(ending)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == -ending
    wait_until(lambda: not _is_running(qemu), "QEMU to end", seconds=120)
    assert ending == signal.SIGKILL or not list(tmp_path.iterdir())


def test_a_timeout_exits_124_and_leaves_no_machine(fake_qemu):
    fake_qemu.answers(make_log("partial")[:-30], "echo $$ >pid; trap '' TERM; exec sleep 600")
    run = fake_qemu.run("stat", timeout=1.5, status=124)
    assert "partial" in run.stdout and b"partial" in run.raw_log
    assert not _is_running(int((fake_qemu.folder / "pid").read_text()))


def test_a_closed_pipe_ends_the_run_quietly(fake_qemu):
    fake_qemu.answers(b"", "echo $$ >pid; cat log; exec sleep 600")
    (fake_qemu.folder / "log").write_bytes(make_log("text")[:-30])
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([BAREPERF, "--on", "qemu", "stat"], stdout=writer, timeout=120,
                           stderr=subprocess.PIPE, env={**environment(), **fake_qemu.environment})
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (-signal.SIGPIPE, b"")
    assert not _is_running(int((fake_qemu.folder / "pid").read_text()))


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_each_virtual_cpu_is_pinned_to_its_own(endless_run):
    low, high = sorted(os.sched_getaffinity(0))[:2]
    _, qemu = endless_run("--smp", "2", "--pin", f"{high},{low}")
    allowed = {(thread / "comm").read_text().strip(): os.sched_getaffinity(int(thread.name))
               for thread in Path(f"/proc/{qemu}/task").iterdir()}
    assert (allowed["CPU 0/TCG"], allowed["CPU 1/TCG"]) == ({high}, {low})


@pytest.mark.parametrize("boot", ["direct", "grub-bios"])
def test_commas_and_spaces_in_paths_reach_qemu_as_text(boot, tmp_path):
    folder = tmp_path / "a,b c"
    folder.mkdir()
    run = bareperf("stat -e branches loop 1000", boot=boot, env={"TMPDIR": str(folder)})
    assert run.counts()["branches"] >= 1000


def test_auto_says_which_machine_and_why():
    run = bareperf("info", on="auto", model="zen2")
    assert run.stderr.splitlines()[0] == "bareperf: running on the emulator, as --model asks"
    assert run.machine["origin"] == "emulator"


def test_emulate_passes_arguments_and_status_through():
    assert "QEMU emulator version 10." in bareperf("emulate -- -version").stdout
    assert "-nonsense" in bareperf("emulate -- -nonsense", status=1).stderr
    bareperf("emulate -- -S", timeout=0.5, status=124)
