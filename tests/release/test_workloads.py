"""Objects that were built against the release's headers, and their sources against today's."""

import pytest

from release.kept import WORKLOADS
from support import bareperf
from support.workloads import error, output

DATA = WORKLOADS / "data.txt"
PRINTED = b"""\
file of 10 bytes: ten bytes
>abcdef 7 def bcdef
1 -2 3 16 -3 15 255
123 1.414 2.5
<5><5><5>
00ab 00a!
"""


@pytest.mark.parametrize("name", ["interface.o", "interface.c"])
def test_c_has_the_whole_interface(name):
    run = bareperf("stat -r 2 -e instructions,branches", WORKLOADS / name, 1234, file=DATA)
    assert run.counts() == {"instructions": 2 * 1234, "branches": 1234}
    assert output(run) == name.encode() + b"\n" + PRINTED
    assert output(run, stream=2) == b"\xff\0\nto stderr\n"


@pytest.mark.parametrize("name", ["bytes.o", "bytes.asm"])
def test_nasm_has_the_whole_interface(name):
    run = bareperf("stat -e instructions,branches", WORKLOADS / name, file=DATA)
    assert run.counts() == {"instructions": 1 + 2 * 10, "branches": 10}
    assert output(run) == b"ten bytes\n10 bytes, version 1\n"


def test_each_way_to_give_up_keeps_its_status():
    request = " ; ".join(f"stat -e branches interface.o 5 {mishap}"
                         for mishap in ("check", "exit", "abort", "assert"))
    run = bareperf(request, file=DATA, cwd=WORKLOADS, status=3)
    assert run.statuses() == [1, 1, 3, 3]
    assert run.counts(command=0) == {"branches": 5}
    assert 'strcmp(mishap, "assert") != 0' in error(run, command=3)
