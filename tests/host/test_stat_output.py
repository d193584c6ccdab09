"""Where stat's results go, and that the workload's output never runs into them."""

import csv
import json

import pytest

from support import BAREPERF
from support.running import shell
from support.workloads import build, write

STAT = "b stat -x, -e instructions"


@pytest.fixture(scope="module")
def prints_42(tmp_path_factory):
    """It runs 8 instructions in ring 3, and ends no line."""
    folder = tmp_path_factory.mktemp("prints")
    source = write(folder, "prints.s", """
        .globl _start
        _start: mov $1, %eax; mov $1, %edi; lea text, %esi; mov $2, %edx; syscall
        mov $60, %eax; xor %edi, %edi; syscall
        text: .ascii "42"\n""")
    return build(folder, "prints", "gcc -static -nostdlib", source)


def values(text):
    return [row[0] for row in csv.reader(text.splitlines()) if len(row) > 1]


def test_the_workloads_output_leaves_the_stream_that_has_csv_or_json(prints_42, tmp_path):
    done = shell(f"b --log a.log stat -x, -e instructions {prints_42}", tmp_path)
    assert (values(done.stdout), done.stderr.strip()) == (["8"], "42")
    assert shell(f"{BAREPERF} report a.log", tmp_path).stdout == done.stdout
    done = shell(f"b stat -j -e instructions {prints_42}", tmp_path)
    assert float(json.loads(done.stdout)["counter-value"]) == 8


@pytest.mark.parametrize("way", ["2>&1", "-o /dev/fd/1", "--log-fd 3 3>&1", "--log-fd 2 2>&1"])
def test_it_has_a_line_of_its_own_where_the_streams_are_one(way, prints_42, tmp_path):
    assert values(shell(f"{STAT} {way} {prints_42}", tmp_path).stdout) == ["8"]


def test_a_file_or_descriptor_takes_the_results_and_leaves_stdout_to_the_workload(prints_42,
                                                                                  tmp_path):
    assert shell(f"{STAT} -o a.csv {prints_42}", tmp_path).stdout == "42"
    assert shell(f"{STAT} --log-fd 3 {prints_42} 3>b.csv", tmp_path).stdout == "42"
    assert [values((tmp_path / name).read_text()) for name in ("a.csv", "b.csv")] == [["8"]] * 2
    assert values(shell(f"{STAT} --log-fd 2 loop 5", tmp_path).stderr) == ["10"]


def test_append_adds_and_each_command_has_its_own_destination(tmp_path):
    stat = STAT.removeprefix("b ")
    done = shell(f"echo -n heading >all; {STAT} --append -o all loop 1 ';' {stat} loop 2 ';' "
                 f"{stat} -o own loop 3 ';' {stat} --append -o $PWD/all loop 4 && "
                 f"{STAT} --append -o all loop 5 && {STAT} -o own loop 6", tmp_path)
    text = (tmp_path / "all").read_text()
    assert text.startswith("heading\n") and values(text) == ["2", "8", "10"]
    assert values(done.stdout) == ["4"] and values((tmp_path / "own").read_text()) == ["12"]


def test_a_failure_is_told_on_the_terminal_and_a_stale_file_is_named(tmp_path):
    done = shell("b stat -o out --expect branches==4 loop 5", tmp_path, 1)
    assert "FAIL: expected branches==4, observed 5" in done.stderr
    assert "still an earlier run's" in shell("b stat -o out -e cycels", tmp_path, 2).stderr


@pytest.mark.parametrize("options, cause", [
    ("--log-fd 9", "not open for writing"), ("--log-fd 2 -o a", "not both"),
    ("--outptu counts.csv", "unknown option '--outptu'"), ("-Z counts.csv", "unknown option '-Z'")])
def test_a_mistake_is_named(options, cause, tmp_path):
    assert cause in shell(f"b stat {options} loop", tmp_path, 2).stderr


def test_a_name_is_no_formula(tmp_path):
    done = shell("b stat -x, -e 'cpu/event=0xc0,name==cmd/,cpu/event=0xc0,name=@a/' loop", tmp_path)
    assert [row[2] for row in csv.reader(done.stdout.splitlines())] == ["'=cmd", "'@a"]
