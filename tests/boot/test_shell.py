"""`bareperf shell`, from a pipe and from a terminal."""

import os
import select
import signal
import termios

from support import bareperf, read_log
from support.cable import PROMPT, pseudo_terminal, running
from support.waiting import wait_until


def test_a_script_runs_and_the_log_passes_report(tmp_path):
    (tmp_path / "nop.bin").write_bytes(b"\x90")
    script = (b"stat -e branches loop 5; stat -e branches loop 6\r\n\n# a=b\nsatt\nshell\n"
              b"console=ttyS1\n" + b"x" * 5000 + b"\nhelp\n"
              b'help \'{"bareperf":1,"type":"machine"}\'\nbench -code nop.bin')
    run = bareperf("shell ; stat -e branches loop 7", stdin=script, file="nop.bin", cwd=tmp_path,
                   log="log")
    assert [record["value"] for record in run.of("count")] == [5, 6, 7]
    assert run.one("bench", event="instructions")["value"] == 1
    assert [(record["name"], record["status"]) for record in run.of("done")] == [
        ("stat", 0), ("stat", 0), ("satt", 2), ("shell", 2), ("console=ttyS1", 2), ("help", 0),
        ("help", 2), ("bench", 0), ("exit", 0), ("shell", 0), ("stat", 0)]
    assert "only at boot" in run.stderr and "at most 4,095 characters" in run.stderr
    report = bareperf("report log", cwd=tmp_path)
    assert report.stdout == run.stdout and "changed" not in report.stderr


def test_exit_outside_the_shell_is_a_mistake():
    assert "no shell is running" in bareperf("exit", status=2).stderr


class Terminal:
    def __init__(self, master):
        self.master, self.received = master, b""

    def rows(self):
        """What a person sees."""
        while select.select([self.master], [], [], 0)[0]:
            self.received += os.read(self.master, 4096)
        rows = []
        for line in self.received.decode().split("\n"):
            cells, column = {}, 0
            for character in line:
                if character in "\r\b":
                    column = 0 if character == "\r" else column - 1
                else:
                    cells[column], column = character, column + 1
            rows.append("".join(cells.values()).rstrip())
        return rows

    def type(self, keys, then_see):
        """Waits for the last rows to be THEN_SEE."""
        os.write(self.master, keys)
        wait_until(lambda: self.rows()[-len(then_see):] == then_see)


def test_editing_at_a_terminal(tmp_path):
    prompt = PROMPT.decode()
    with (pseudo_terminal() as (master, slave),
          running("--on=emulator", f"--log={tmp_path}/log", "shell", stdin=slave, stdout=slave,
                  stderr=slave) as command):
        terminal = Terminal(master)
        terminal.type(b"", [prompt.strip()])
        terminal.type(b"nonsense", [f"{prompt}nonsense"])
        terminal.type(b"\x03", [f"{prompt}nonsense^C", prompt.strip()])
        terminal.type(b"tat -x, -e branches lop 55", [f"{prompt}tat -x, -e branches lop 55"])
        terminal.type(b"\x7f\x01s\x05" + b"\x1b[D" * 3 + b"o",
                      [f"{prompt}stat -x, -e branches loop 5"])
        terminal.type(b"\r\x1b[A0", [f"{prompt}stat -x, -e branches loop 50"])
        terminal.type(b"\r", [prompt.strip()])
        assert [row.split(",,")[0] for row in terminal.rows()[-5:-1]] == [
            f"{prompt}stat -x, -e branches loop 5", "5",
            f"{prompt}stat -x, -e branches loop 50", "50"]
        os.write(master, b"\x04")
        assert command.wait(60) == 0
        assert termios.tcgetattr(slave)[3] & termios.ICANON
    assert read_log(tmp_path / "log").statuses() == [0, 0, 0]
    assert "changed" not in bareperf("report", tmp_path / "log").stderr


def test_control_c_ends_a_command_that_hangs_and_restores_the_terminal(tmp_path):
    (tmp_path / "spin.bin").write_bytes(b"\xeb\xfe")
    with pseudo_terminal() as (master, slave):
        before = termios.tcgetattr(slave)
        with running("--on=emulator", f"--file={tmp_path}/spin.bin", "shell", stdin=slave,
                     stdout=slave, stderr=slave) as command:
            terminal = Terminal(master)
            terminal.type(b"", [PROMPT.decode().strip()])
            terminal.type(b"bench -code spin.bin\r", [f"{PROMPT.decode()}bench -code spin.bin", ""])
            os.write(master, b"\x03")
            assert command.wait(60) == -signal.SIGINT
        assert termios.tcgetattr(slave) == before
