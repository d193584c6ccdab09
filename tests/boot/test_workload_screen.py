"""A screen gets no records, so it is shown a workload's output as text."""

import pytest

from machines import board, screens
from support.workloads import build, write


@pytest.mark.slow
def test_a_screen_shows_output_without_control_characters(tmp_path):
    source = write(tmp_path, "hello.c", r"""#include <stdio.h>
        void workload_run(void) { printf("sum %d\033[2J\377.", 42); }""")
    stick = board.new_stick(tmp_path, {
        "hello.o": build(tmp_path, "hello.o", "gcc -c", source).read_bytes(),
        "bareperf.conf": b"exit=halt stat -e instructions hello.o"})
    with board.started(tmp_path, *board.usb(stick), "-device", "VGA") as machine:
        board.wait_for(lambda: b'"type":"end"' in machine.serial(), "the end of the log")
        assert "sum 42?[2J?." in [line.strip() for line in screens.framebuffer_lines(machine)]
