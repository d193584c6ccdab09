"""`bareperf diff`."""

import copy
import random
import re

import pytest

from bareperf_host.commands import diff as diff_command
from bareperf_host.options.command import parse
from bareperf_host.options.machine import MachineOptions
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


@pytest.mark.parametrize("log", [
    stat(), stat(UNSUPPORTED), make_log(done("info")), make_log(done("stat", 77), status=77),
    *(make_log(count("branches", 5), done("stat"), done(name, status, 1), status=status)
      for name, status in [("stat", 2), ("stat", 3), ("stat", 124), ("record", 1)]),
    stat(count("branches", 5), {**UNSUPPORTED, "status": "not-counted"}),
    make_log(check("wrap", "skip"), done("check"))], ids=lambda log: "")
def test_a_log_that_lacks_its_results_does_not_even_agree_with_itself(diff, log):
    assert "agrees" not in diff(log, log, "-t", "5", status=1).stdout


def test_it_says_when_no_value_was_judged(diff):
    shown = diff(stat(count("cycles", 1000)), stat(count("cycles", 9000)))
    assert "agrees" not in shown.stdout and "needs --tolerance" in shown.stderr


@pytest.mark.parametrize("first, second, status", [
    ((5, 105), (55, 55), 1), ((45, 65), (55, 55), 1), ((2000, 2004), (2002, 2002), 0),
    ((10**6, 10**6 + 2), (10**6 + 500, 10**6 + 502), 0),
    ((10**6, 10**6 + 2), (10**6 + 2000, 10**6 + 2002), 1)])
def test_a_count_that_varied_is_judged_by_its_range(diff, first, second, status):
    logs = [stat(count("instructions", (least + most) // 2, min=least, max=most))
            for least, most in (first, second)]
    shown = diff(*logs, status=status).stdout
    assert re.search(rf"(?m)^{'~!'[status]} instructions .* from {first[0]:,} to", shown)


def test_real_logs_are_judged_by_their_workloads_and_events(diff):
    def logs(*requests, status=0):
        return [bareperf(request, status=status).raw_log for request in requests]

    shown = diff(*logs("stat -e cycles loop 1000", "stat -e cycles stream 4000"), status=1).stdout
    assert "! the workloads differ: A ran 'loop 1000', and B 'stream 4000'" in shown
    assert "the workloads differ" in diff(*logs("bench -asm nop", "bench -asm cmc")).stdout
    profiles = logs(*(f"record -e instructions hotspots {size}" for size in ("10M", "30M")))
    for options in ([], ["-t", "1"]):
        assert "! instructions: events" in diff(*profiles, *options, status=1).stdout


EVENTS = ["instructions", "branches", "cycles", "cache-misses"]
INEXACT, BENCH = {"exact": False, "doubt": "a guest"}, {"type": "bench"}


def random_commands(chance):
    """For each command, its results and then its `done` record."""
    commands = []
    for _ in range(chance.randint(1, 4)):
        if chance.random() < 0.3:
            names = chance.sample("abcdef", chance.randint(1, 3))
            results = [check(name, "pass") for name in names]
        else:
            results = [count(event, chance.randrange(10, 10 ** chance.randint(2, 15)), cpu=cpu,
                             benchmark="loop 5", **chance.choice([{}, {}, INEXACT, BENCH]))
                       for event in chance.sample(EVENTS, chance.randint(1, 4))
                       for cpu in range(chance.randint(1, 2))]
        commands.append([*results, done("check" if results[0]["type"] == "check" else "stat")])
    return commands


def log_of(commands):
    failed = [command[-1]["status"] for command in commands if command[-1]["status"]]
    return make_log(*({**record, "command": index} for index, command in enumerate(commands)
                      for record in command), status=failed[0] if failed else 0)


def spoil_value(record, chance):
    if record["type"] == "check":
        record["result"] = chance.choice(["fail", "skip"])
    elif record["exact"]:
        record["value"] += chance.choice([-1, 1])
    else:
        record["value"] = int(record["value"] * chance.choice([0.8, 1.2]))


def lose_value(record):
    if record["type"] == "check":
        record["result"] = "error"
    else:
        record["status"] = "not-counted"
        del record["value"]


def plant(commands, chance):
    """Changes COMMANDS. True if they now lack a result, and so may not pass against themselves."""
    command = chance.choice(commands)
    record = chance.choice(command[:-1])
    kind = chance.choice(["value", "spread", "workload", "record", "command", "lost", "status"])
    if kind == "spread" and record["type"] == "count" and record["exact"]:
        record.update(min=record["value"] // 2, max=record["value"] * 3 // 2)
    elif kind == "workload" and record["type"] != "check":
        for each in command[:-1]:
            each["benchmark"] = "stream 5"
    elif kind == "record":
        command.remove(record)
    elif kind == "command":
        commands.remove(command)
    elif kind == "lost":
        lose_value(record)
    elif kind == "status":
        command[-1]["status"] = chance.choice([2, 3, 77, 124])
    else:
        spoil_value(record, chance)
    return kind in ("lost", "status")


@pytest.mark.slow
def test_no_planted_difference_and_no_missing_result_ever_passes(tmp_path, capsys):
    def status(*sides, tolerance=5):
        for name, commands in zip("ab", sides):
            (tmp_path / name).write_bytes(log_of(commands))
        command = parse(["diff", str(tmp_path / "a"), str(tmp_path / "b")])
        return diff_command.main(command, MachineOptions(), tolerance=tolerance)

    for seed in range(1000):
        chance = random.Random(seed)
        whole = random_commands(chance)
        changed = copy.deepcopy(whole)
        lacks_a_result = plant(changed, chance)
        assert status(whole, whole) == 0, seed
        assert status(whole, changed) == status(changed, whole) == 1, seed
        assert not lacks_a_result or status(changed, changed) == 1, seed
        if all(record.get("event") not in EVENTS[2:] for command in whole for record in command):
            assert status(whole, changed, tolerance=None) == 1, seed
        capsys.readouterr()


@pytest.mark.parametrize("result, build, status", [("pass", "11", 0), ("fail", "11", 1),
                                                   ("pass", "00", 1)])
def test_a_check_that_an_older_release_lacks_counts_only_if_it_fails(result, build, status,
                                                                     tmp_path):
    verdict = {"type": "verdict", "command": 0, "counting": "safe", "sampling": "safe",
               "replay": "safe"}
    (tmp_path / "a").write_bytes(make_log(check("old", "pass"), verdict, done("check")))
    (tmp_path / "b").write_bytes(make_log(check("old", "pass"), check("new", result), verdict,
                                          done("check"), machine={"build_id": build * 20}))
    bareperf("diff a b", cwd=tmp_path, status=status)
