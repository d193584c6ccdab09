"""`bareperf diff`."""

import re

import pytest

from support import bareperf
from support.made_logs import check, count, done, make_log

UNSUPPORTED = {"type": "count", "command": 0, "event": "cycles", "cpu": 0,
               "status": "not-supported", "reason": "none"}


def stat(*counts):
    return make_log(*counts, done("stat"))


@pytest.fixture
def diff(tmp_path):
    def run(first, second, *options, status=0):
        (tmp_path / "a.log").write_bytes(first)
        (tmp_path / "b.log").write_bytes(second)
        return bareperf("diff a.log b.log", *options, status=status, cwd=tmp_path)
    return run


def test_an_exact_count_may_not_differ_whatever_the_tolerance(diff):
    shown = diff(stat(count("instructions", 10**6)), stat(count("instructions", 10**6 + 1)),
                 "--tolerance", "50", status=1).stdout
    assert re.search(r"^! instructions +1,000,000 +1,000,001 +\+1$", shown, re.MULTILINE)


@pytest.mark.parametrize("options, status", [([], 0), (["-t", "10%"], 0), (["-t", "9.9"], 1)])
def test_other_counts_are_judged_by_the_tolerance(diff, options, status):
    shown = diff(stat(count("cycles", 1000)), stat(count("cycles", 900)), *options, status=status)
    assert "-10.00%" in shown.stdout


@pytest.mark.parametrize("second", [stat(), stat(UNSUPPORTED), make_log(
    count("cycles", 0), done("stat", 1), status=1)], ids=["absent", "unsupported", "status"])
def test_a_result_that_only_one_log_has_differs(diff, second):
    diff(stat(count("cycles", 0)), second, status=1)


def test_verdicts_are_compared_and_observations_are_not(diff):
    first = make_log(check("wrap", "pass"), check("skid", "pass"), done("check"))
    diff(first, make_log(check("skid", "pass", observed="9"), check("wrap", "pass"), done("check")))
    shown = diff(first, make_log(check("wrap", "fail"), check("skid", "pass"), done("check")),
                 status=1).stdout
    assert re.findall("^! .*", shown, re.MULTILINE)[0].split()[1:4] == ["wrap", "pass", "fail"]
    assert "B: expected 7, observed 8" in shown


def test_commands_are_matched_by_name_and_turn(diff):
    def two_stats(first, second, before):
        return make_log(*[done("info")][:before], count("branches", first, before),
                        done("stat", 0, before), count("branches", second, before + 1),
                        done("stat", 0, before + 1))
    shown = diff(two_stats(1, 2, before=0), two_stats(1, 2, before=1), status=1).stdout
    assert "! branches" not in shown
    assert diff(two_stats(1, 2, 0), two_stats(2, 1, 0), status=1).stdout.count("! branches") == 2


def test_damage_and_bad_requests(diff):
    assert "b.log: the log is unfinished" in diff(stat(), stat()[:-20], status=3).stderr
    assert "percentage" in diff(stat(), stat(), "-t", "-1", status=2).stderr
    assert "--tolerance" in diff(stat(), stat(), "--tolerence", "1", status=2).stderr
    assert "two logs" in bareperf("diff a.log", status=2).stderr


def test_a_defect_shows_between_two_real_logs(diff):
    healthy = bareperf("check pmi.auto-mask")
    faulty = bareperf("check pmi.auto-mask", fault="no-automask", status=1)
    shown = diff(healthy.raw_log, faulty.raw_log, status=1).stdout
    assert re.search(r"^! pmi.auto-mask +pass +fail ", shown, re.MULTILINE)
    assert re.search(r"^! verdict on sampling .* broken$", shown, re.MULTILINE)
