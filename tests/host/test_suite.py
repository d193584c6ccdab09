"""`bareperf run`."""

import codecs

import pytest

from support import bareperf
from support.workloads import EXAMPLES

SUITE = """# a comment, with a ' in it

STAT --name 'naïve sum' \\
    loop 5; info
check pmi
"""
COMMANDS = [["stat", "--name", "naïve sum", "loop", "5"], ["info"], ["check", "pmi"]]
SAVED = {"utf-8": SUITE.encode(), "crlf": SUITE.replace("\n", "\r\n").encode("utf-8-sig"),
         "cr": SUITE.replace("\n", "\r").encode(), "no line end": SUITE.rstrip().encode(),
         "utf-16": SUITE.encode("utf-16"), "no mark": SUITE.encode("utf-16-le"),
         "big-endian": codecs.BOM_UTF16_BE + SUITE.encode("utf-16-be")}


@pytest.mark.parametrize("saved", SAVED)
def test_a_suite_reads_the_same_however_it_was_saved(saved, fake_qemu, tmp_path):
    (tmp_path / "any name").write_bytes(SAVED[saved])
    fake_qemu.run("run", tmp_path / "any name")
    assert fake_qemu.commands() == COMMANDS


def test_a_suite_from_a_pipe_has_its_workloads_prepared():
    run = bareperf("run -", stdin=f"cautious=on\nstat -e instructions {EXAMPLES / 'loop.asm'}\n"
                   "stat -e instructions true\nbench -e instructions -asm nop".encode())
    assert run.statuses() == [0, 0, 0] and run.counts(0)["instructions"] == 2_000_001


@pytest.mark.parametrize("text, cause", [
    (b"info\n\nstta loop", "s line 3: unknown command 'stta'"), (b"# none\n", "has no command"),
    (b"info\nstat 'loop", "s line 2: a ' is never closed"), (b"run s", "cannot be in a suite"),
    (b"stat --smp 2", "belongs on the command line"), (b"\x7fELF\2\0\0", "not a text file"),
    (b"info\n" * 300_000, "larger than 1 MiB")], ids=lambda value: value[:12])
def test_a_mistake_is_named_with_its_line(text, cause, tmp_path):
    (tmp_path / "s").write_bytes(text)
    assert cause in bareperf("run s", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("words", ["s", "--file s"])
def test_other_guesses_lead_to_run(words, tmp_path):
    (tmp_path / "s").write_text("info")
    assert "`run s`" in bareperf(words, cwd=tmp_path, status=2).stderr


def test_a_command_that_fails_in_the_image_is_named_with_its_line(tmp_path):
    (tmp_path / "s").write_text('stat --name "a\\\\\n" empty\n\nstat -e instrs empty\n')
    run = bareperf("run s", cwd=tmp_path, status=2)
    assert "s line 4: stat ended with status 2" in run.stderr and "line 1" not in run.stderr
    assert run.of("count")[0]["benchmark"] == "a\\\n"


def test_a_suite_is_not_overwritten_by_its_own_output(tmp_path):
    (tmp_path / "s").write_text("record --folded s loop 100000\n")
    bareperf("run s", cwd=tmp_path, status=2)
    assert (tmp_path / "s").read_text().startswith("record")
