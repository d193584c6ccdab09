"""A stand-in for QEMU, to see what the host hands to a machine and does with its answer."""

import os
import shlex
import subprocess

import pytest

from support import bareperf
from support.made_logs import done, make_log

SCRIPT = """#!/bin/sh
cd "$(dirname "$0")"
printf '%s\\0' "$@" >arguments
while [ $# -gt 0 ]; do
    [ "$1" = -initrd ] && cp "$2" archive
    shift
done
cat answer
. ./afterwards
"""


class FakeQemu:
    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.environment = {"PATH": f"{folder}:{os.environ['PATH']}"}
        (folder / "qemu-system-x86_64").write_text(SCRIPT)
        (folder / "qemu-system-x86_64").chmod(0o755)
        self.answers(make_log(done("stat")))

    def answers(self, serial, afterwards=""):
        """AFTERWARDS is shell code to run once SERIAL has been sent."""
        (self.folder / "answer").write_bytes(serial)
        (self.folder / "afterwards").write_text(afterwards)

    def run(self, *arguments, **keywords):
        return bareperf(*arguments, on="qemu", env=self.environment, cwd=self.folder.parent,
                        **keywords)

    @property
    def started(self):
        return (self.folder / "arguments").exists()

    def argument(self, option):
        arguments = (self.folder / "arguments").read_text().split("\0")
        return arguments[arguments.index(option) + 1]

    def member(self, name):
        """Unpacked by GNU cpio."""
        return subprocess.run(["cpio", "--quiet", "-i", "--to-stdout", "-F", "archive", name],
                              cwd=self.folder, check=True, capture_output=True).stdout

    def commands(self):
        return [shlex.split(line) for line in self.member("bareperf.conf").decode().splitlines()]


@pytest.fixture
def fake_qemu(tmp_path):
    return FakeQemu(tmp_path / "fake")
