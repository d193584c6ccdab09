"""No output destroys an input or a file of another kind, and one that fails costs no other."""

import errno
import os
import shutil
import stat
import tempfile
import types

import pytest

from bareperf_host import file_kinds, outfile, paths
from bareperf_host.cli import main
from bareperf_host.commands import live
from bareperf_host.errors import BadRequest
from support.running import shell

RECORD = "record -e instructions -c 10007"
OUTPUTS = ["--log {} stat loop 5", "stat -o {} loop 5", "stat -x, -o {} loop 5",
           "stat -j -o {} loop 5", f"{RECORD} -o {{}} loop", f"{RECORD} --folded {{}} loop",
           f"{RECORD} --flamegraph {{}} loop", "check --junit {} pmi.auto-mask"]
PRECIOUS = {
    "sorts.c": "int main(void) { return 0; }\n",
    "sizes": "".join(f"#define TABLE_SIZE_{n} 100\n" for n in range(40)) + "int table;\n",
    "ci.conf": "stat loop 1000\nstat stream 4000\n",
    "money.csv": "2024,apples,100.00\n",
    "notes.md": 'It starts with\n\n    {"bareperf":1,"type":"machine"}\n',
    "one-line": "x 1" * 100_000,
}


@pytest.mark.parametrize("name", PRECIOUS)
def test_a_file_of_another_kind_is_never_replaced(name, tmp_path):
    (tmp_path / name).write_text(PRECIOUS[name])
    for line in OUTPUTS:
        assert "it exists and is not" in shell(f"b {line.format(name)}", tmp_path, 2).stderr
    assert (tmp_path / name).read_text() == PRECIOUS[name] and os.listdir(tmp_path) == [name]


@pytest.mark.slow
@pytest.mark.parametrize("line", OUTPUTS)
def test_a_file_of_its_own_kind_is_replaced_and_keeps_its_mode(line, tmp_path):
    command = f"b {line.format('out')}"
    shell(f"{command} && chmod 600 out && touch -d 2001-01-01 out && {command}", tmp_path)
    found = (tmp_path / "out").stat()
    assert stat.S_IMODE(found.st_mode) == 0o600 and found.st_mtime > 1.5e9


@pytest.mark.parametrize("line", [
    "--log in.log bench -asm nop -config in.log", "--log in.log bench -code in.log",
    "--log link.log bench -code_init in.log -asm nop", "--log hard.log --file in.log stat",
    "--log in.log stat -o in.log", "stat --append -o in.log ';' bench -config in.log -asm nop"])
def test_no_output_is_an_input_or_another_output(line, tmp_path):
    (tmp_path / "in.log").write_text("C0.00 A\n")
    (tmp_path / "link.log").symlink_to("in.log")
    os.link(tmp_path / "in.log", tmp_path / "hard.log")
    assert "uses it for something else" in shell(f"b {line}", tmp_path, 2).stderr
    assert (tmp_path / "in.log").read_text() == "C0.00 A\n"


def test_results_are_not_appended_to_a_script(tmp_path):
    (tmp_path / "run").write_text("#!/bin/sh\n")
    shell("b stat --append -o run", tmp_path, 2)
    assert (tmp_path / "run").read_text() == "#!/bin/sh\n"


@pytest.mark.parametrize("failing, status", [
    ("-o /dev/full", 2), ("--log /dev/full", 2), (">/dev/full", 2), ("2>/dev/full", 0)])
def test_one_failed_output_costs_no_other(failing, status, tmp_path):
    done = shell(f"b {RECORD} {failing} --folded ok.folded --flamegraph ok.svg loop", tmp_path,
                 status)
    assert "loop" in (tmp_path / "ok.folded").read_text() and (tmp_path / "ok.svg").exists()
    assert not status or "No space left" in done.stderr
    assert "/dev/full" in done.stderr or ">" in failing


def test_a_file_on_stdout_shares_its_position_with_the_script(tmp_path):
    shell(f"{{ b {RECORD} --folded - loop; echo done; }} >job", tmp_path)
    assert (tmp_path / "job").read_text().split()[::2] == ["loop", "done"]


def test_only_perf_data_needs_a_cache(tmp_path):
    """The emulator is there, and a file is in the way of the folder for copies of programs."""
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "emulator").symlink_to(paths.cache("emulator"))
    (tmp_path / "cache" / "binaries").write_text("")
    done = shell(f"b {RECORD} -o perf.data --folded ok.folded loop", tmp_path, 77,
                 BAREPERF_CACHE=str(tmp_path / "cache"))
    assert "set BAREPERF_CACHE" in done.stderr and (tmp_path / "ok.folded").exists()
    shell(f"b {RECORD} --folded ok.folded loop", tmp_path, BAREPERF_CACHE=str(tmp_path / "cache"))


def test_a_read_only_mount_is_named_as_such(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    monkeypatch.setattr(os, "statvfs", lambda path: types.SimpleNamespace(f_flag=os.ST_RDONLY))
    with pytest.raises(BadRequest, match=f"'{tmp_path}' is on a read-only file system; write"):
        outfile.check(tmp_path / "out", file_kinds.FOLDED)


def test_a_full_scratch_folder_is_named(tmp_path, monkeypatch, capfd):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(live, "run", fail)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: types.SimpleNamespace(free=0))
    monkeypatch.setattr(os, "dup2", lambda *descriptors: None)
    assert main._guarded(["stat"]) == 2
    assert f"no space is left in {tempfile.gettempdir()}: make room there, or set TMPDIR" in \
        capfd.readouterr().err
