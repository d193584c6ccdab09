"""`--name` and `--sweep`. `loop N` retires 2N instructions, N of them branches."""

import csv
import json
import re

import pytest

from machines import board
from support import Log, bareperf
from support.workloads import EXAMPLES, assembly, build, error, write

STAT = "stat -e instructions"


def results(run, kind="count", **fields):
    return [(each["benchmark"], each.get("parameters"), each.get("value"))
            for each in run.of(kind, **fields)]


def table(text):
    return [re.split(" {2,}", line.strip()) for line in text.splitlines() if "  " in line]


def test_every_result_has_a_name():
    run = bareperf(f"{STAT} LOOP 5 ; {STAT} --name 'a b' --expect 'instructions > 1' ; "
                   f"record -c 9973 --name c ; bench -asm 'nop;  nop' ; {STAT} --name d missing ; "
                   f"{STAT} {EXAMPLES / 'loop.asm'} x", status=2)
    kinds = ("count", "time", "noise", "expect", "profile", "bench", "error")
    assert [{each["benchmark"] for kind in kinds for each in run.of(kind, command=command)}
            for command in range(6)] == [{"loop 5"}, {"a b"}, {"c"}, {"nop; nop"}, {"d"},
                                         {"loop.asm x"}]
    assert "stats for 'a b'" in run.stdout


def test_a_sweep_has_a_result_and_a_row_for_each_combination():
    run = bareperf("stat -e instructions,cycles --sweep a=1,3 --sweep b=0..8+4 loop {a}{b}")
    points = [(a, b) for a in "13" for b in "048"]
    assert results(run, event="instructions") == [
        (f"loop {a}{b}", {"a": a, "b": b}, 2 * int(a + b)) for a, b in points]
    headings, *rows = table(run.stdout)
    assert headings == ["a", "b", "instructions", "cycles*", "seconds*"]
    assert [row[:3] for row in rows] == [[a, b, str(2 * int(a + b))] for a, b in points]
    assert run.stdout.count("stats for") == 1 and "* modelled" in run.stdout


def test_csv_and_json_rows_carry_the_parameters():
    sweep = ["--sweep", 'x=a"b,=c,-1', "--name", "n {x}", "loop", "7"]
    rows = list(csv.reader(bareperf(f"{STAT} -x,", *sweep).stdout.splitlines()))
    assert [(row[0], *row[-2:]) for row in rows] == [("14", "x", x) for x in ('a"b', "'=c", "-1")]
    rows = list(map(json.loads, bareperf(f"{STAT} -j", *sweep).stdout.splitlines()))
    assert [(row["benchmark"], row["parameters"]) for row in rows] == [
        (f"n {x}", {"x": x}) for x in ('a"b', "=c", "-1")]


def test_values_go_into_options_snippets_and_the_workloads_own_name(tmp_path):
    for folder, nops in (("old", 3), ("new", 5)):
        (tmp_path / folder).mkdir()
        assembly(tmp_path / folder, "f.asm", f"times {nops} nop")
    run = bareperf(f"{STAT} --sweep v=old,new {{v}}/f.asm ; {STAT} --sweep p=true,echo {{p}} ; "
                   f"{STAT} true ; stat --sweep e=instructions,branches -e {{e}} loop 9 ; "
                   "bench -e instructions --sweep n=1..3 --sweep u=10,20 -unroll_count {u} "
                   "-no_normalization -asm '{n}*|nop|'", cwd=tmp_path)
    assert [(name, value) for name, _, value in results(run, command=0)] == [
        ("old/f.asm", 3), ("new/f.asm", 5)]
    assert results(run, command=1)[0][::2] == results(run, command=2)[0][::2]
    assert [value for _, _, value in results(run, command=3)] == [18, 9]
    assert [float(value) for _, _, value in results(run, "bench")] == [10, 20, 20, 40, 30, 60]


def test_workloads_with_one_base_name_are_called_by_their_paths(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        source = write(tmp_path / folder, "p.c", f'int main(void) {{ puts("{folder}"); }}')
        build(tmp_path / folder, "p", "gcc -static -include stdio.h", source)
    run = bareperf(f"{STAT} b/p ; {STAT} a/p", cwd=tmp_path)
    assert [name for name, _, _ in results(run)] == ["b/p", "a/p"]
    assert re.findall("(?m)^[ab]$", run.stdout) == ["b", "a"]


def test_a_point_that_fails_costs_only_its_own_row():
    run = bareperf(f"{STAT} --sweep n=5,x,6,7 --expect 'instructions < 14' loop {{n}}", status=2)
    assert [each["status"] for each in run.of("outcome")] == [0, 2, 0, 1]
    assert [row[:2] for row in table(run.stdout)[1:]] == [["5", "10"], ["6", "12"], ["7", "14"]]
    assert "'loop x' with n=x: " in error(run)
    assert "FAIL: expected instructions < 14, observed 14 in 'loop 7' with n=7" in run.stderr


def test_a_note_comes_once_and_regions_and_cpus_have_rows():
    run = bareperf(f"{STAT},slots -a --function loop --sweep n=10,20 loop {{n}}", smp=2)
    assert run.stderr.count("slots has no count") == 1
    assert ["20", "total", "loop", "82", "<not supported>", "2"] in table(run.stdout)


MISTAKES = {"n=1..5000": "more than 4,096 points", "n=9..1": "ends below", "n=0..8*2": "never gets",
            "n=1..2.5": "whole numbers", "n=1,,2": "empty value", "1..5": "NAME=LIST",
            "m=1": "write {m}", "n=1 --sweep n=2": "two lists", "n=1 --keep k": "--keep"}


def test_a_mistake_is_refused_before_anything_is_measured():
    run = bareperf(" ; ".join(f"{STAT} --sweep {each} loop {{n}}" for each in MISTAKES), status=2)
    assert not run.of("count")
    for command, cause in enumerate(MISTAKES.values()):
        assert cause in error(run, command)


@pytest.mark.slow
def test_the_largest_sweep_in_little_memory_loses_no_row():
    run = bareperf(f"{STAT} --sweep n=1..4096 loop {{n}}", memory="32M")
    assert [row[:2] for row in table(run.stdout) if row[0] != "n"] == [
        [str(n), f"{2 * n:,}"] for n in range(1, 4097)]


def test_a_stick_sweeps_and_compares_with_no_host(tmp_path):
    bareperf("image -o s.img --run", "exit=poweroff; bench -e instructions --sweep n=1,2 -asm "
             "'{n}*|nop|'; compare -e instructions --sweep n=1,2 'seq {n}' 'expr {n}'",
             cwd=tmp_path)
    board.put(tmp_path / "s.img", board.menu(0))
    with board.started(tmp_path, *board.usb(tmp_path / "s.img")) as machine:
        machine.finish()
    log = Log(machine.serial())
    assert log.statuses() == [0, 0] and [float(each["value"]) for each in log.of("bench")] == [1, 2]
    assert [each["benchmark"] for each in log.of("count")] == ["seq 1", "expr 1", "seq 2", "expr 2"]


def test_a_bad_line_of_a_config_file_costs_no_point(tmp_path):
    (tmp_path / "events.txt").write_text("C0.00 RETIRED\nnonsense\n")
    run = bareperf("bench -config events.txt --sweep n=10,20 -unroll {n} -asm nop",
                   cwd=tmp_path, status=2)
    assert len(run.of("outcome")) == 2
