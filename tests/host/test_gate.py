"""`diff --fail-above`, and the forms of `diff`'s output."""

import json
import random
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from bareperf_host.commands import diff
from bareperf_host.options.command import parse
from bareperf_host.options.host_commands import Limit
from bareperf_host.options.machine import MachineOptions
from support import ROOT, bareperf
from support.made_logs import count, done, make_log
from support.workloads import write

AWKWARD = "a|b <i>*c*</i> `d` [e](f) _g_ h_i &amp; \\| @j #1 ]]> \N{SNOWMAN}"


def suite(values, **fields):
    """A `stat` for each of {name: instructions}. A negative value is a status."""
    records = [each for index, (name, value) in enumerate(values.items()) for each in (
        count("instructions", value, index, benchmark=name, **fields) if value >= 0 else
        {"type": "error", "command": index, "message": "it broke", "benchmark": name},
        done("stat", max(-value, 0), index))]
    return make_log(*records, status=max(-min(values.values()), 0))


@pytest.fixture
def gate(tmp_path):
    def run(first, second, options="--fail-above 1", status=0):
        (tmp_path / "a.log").write_bytes(first)
        (tmp_path / "b.log").write_bytes(second)
        return bareperf(f"diff a.log b.log {options}", status=status, cwd=tmp_path).stdout
    return run


def verdicts(text):
    return [(row["benchmark"], row["verdict"]) for row in json.loads(text)["rows"]]


def test_of_twenty_benchmarks_reordered_and_with_one_added_only_the_regression_fails(tmp_path):
    before = {f"b{n}": 100_000 * n for n in range(1, 21)}
    after = [*{**before, "b4": 406_000, "b9": 900_001, "b15": 1_350_000}.items(), ("added", 77)]
    random.Random(1).shuffle(after)
    for name, loops in (("a", before.items()), ("b", after)):
        bareperf("run -", log=tmp_path / name, stdin="".join(
            f"stat --name {each} loop {n}\n" for each, n in loops).encode())
    lines = bareperf("diff --fail-above 1 a b", cwd=tmp_path, status=1).stdout.splitlines()
    rows = [line.split() for line in lines[4:-2]]
    assert rows[0] == ["FAIL", "b4", "800,000", "812,000", "+12,000", "+1.50%", "above", "1%"]
    assert rows[1] == ["ok", "b9", "1,800,000", "1,800,002", "+2", "+0.0001%"]
    assert [row[:2] + row[5:] for row in rows[-2:]] == [["ok", "b15", "-10.00%"],
                                                        ["new", "added", "-"]]
    assert len(rows) == 21 and [row[0] for row in rows].count("FAIL") == 1
    bareperf("diff --fail-above 1.5% a b", cwd=tmp_path)
    plain = bareperf("diff a b", cwd=tmp_path, status=1).stdout
    assert len(re.findall("(?m)^! instructions", plain)) == 4


@pytest.mark.parametrize("before, after, verdict, status", [
    (1000, 1010, "within", 0), (1000, 1011, "regressed", 1), (1000, 1, "improved", 0),
    (0, 0, "unchanged", 0), (0, 1, "regressed", 1), (1000, -3, "failed", 1),
    (None, -2, "failed", 1), (-3, 1000, "new", 0), (1000, None, "missing", 1),
    (-3, None, "missing", 1), (10 ** 18, 101 * 10 ** 16 + 1, "regressed", 1)])
def test_each_verdict(gate, before, after, verdict, status):
    logs = (suite({"other": 5} if value is None else {"other": 5, "x": value})
            for value in (before, after))
    assert ("x", verdict) in verdicts(gate(*logs, "--fail-above 1 --format json", status))


def test_the_gate_fails_exactly_when_something_rose_broke_or_went(tmp_path, capsys):
    for seed in range(300):
        chance = random.Random(seed)
        before = {f"n{n}": chance.randrange(1, 10 ** 9) for n in range(chance.randint(1, 6))}
        after = {name: chance.choice([value] * 9 + [value // 2, value * 101 // 100, -3,
                                                    value * 101 // 100 + 1])
                 for name, value in chance.sample([*before.items()], len(before))
                 if chance.random() < 0.95} | {"new": 7}
        for name, values in (("a", before), ("b", after)):
            (tmp_path / name).write_bytes(suite(values))
        holds = all(0 <= 100 * after.get(name, -1) <= 101 * value for name, value in before.items())
        command = parse(["diff", f"{tmp_path}/a", f"{tmp_path}/b"])
        status = diff.main(command, MachineOptions(), limits=[Limit("instructions", "", 1)])
        assert status == (0 if holds else 1)
        capsys.readouterr()


def region(name, value):
    return {**count("instructions", value, benchmark="x"), "type": "region", "name": name,
            "calls": 1}


def test_limits_name_events_and_regions(gate):
    logs = [make_log(count("instructions:u", 100 + rise, benchmark="x"), region("r", 10 + rise),
                     count("cpu-cycles", 50 + rise, benchmark="x"), done("stat"))
            for rise in (0, 2)]
    gate(*logs, "--fail-above 2", status=1)
    gate(*logs, "--fail-above instructions@r=20 --fail-above 2 --fail-above CYCLES=4")
    assert "+4.00%" in gate(*logs, "--fail-above 20 --fail-above cycles=3.9", status=1)
    for unknown in ("cycels=5", "instructions@s=5"):
        assert "The logs have instructions:u, " in gate(
            *logs, f"--fail-above 20 --fail-above {unknown}", status=1)


def test_a_limit_may_be_spelt_as_stat_prints_the_event(gate):
    log = suite({"x": 5}, rings="u")
    gate(log, log, "--fail-above instructions:u=1")
    gate(log, log, "--fail-above instructions:k=1", status=1)


def test_results_with_one_name_are_paired_in_order_only_if_they_are_as_many(gate):
    def namesakes(*values):
        return make_log(*(each for index, value in enumerate(values) for each in (
            count("instructions", value, index, benchmark="e"), done("stat", command=index))))
    assert "2 of 2 with this name" in gate(namesakes(10, 500), namesakes(10, 500))
    assert "give each a --name" in gate(namesakes(500), namesakes(10, 900), status=1)


def test_a_name_that_gained_its_folder_is_explained(gate):
    before, after = {"a.c 1/2": 5, "b": 1}, {"old/a.c 1/2": 5, "new/a.c 1/2": 5, "b": 1}
    assert "--name keeps a name" in gate(suite(before), suite(after), status=1)


def test_a_profile_does_not_stand_in_for_a_count_that_went(tmp_path):
    sampled = "record -e instructions --name x loop 100000"
    bareperf(f"stat -e instructions --name x loop 100000 ; {sampled}", log=tmp_path / "a")
    bareperf(sampled, log=tmp_path / "b")
    assert "not in B" in bareperf("diff --fail-above 1 a b", cwd=tmp_path, status=1).stdout
    bareperf("diff --fail-above 1 b b", cwd=tmp_path)


def test_a_gate_that_compares_nothing_fails(gate):
    absent = make_log({"type": "count", "command": 0, "event": "instructions", "benchmark": "x",
                       "status": "not-supported", "reason": "no PMU"}, done("stat"))
    for log in (make_log(done("info")), make_log(count("cycles", 5), done("stat")), absent):
        assert "Nothing was compared" in gate(log, log, status=1)
    assert "not supported in B: no PMU" in gate(suite({"x": 1}), absent, status=1)


def test_the_points_of_a_sweep_are_paired_by_their_parameters(tmp_path):
    for name, sweeps in (("a", "--sweep n=10,20 --sweep m=0"), ("b", "--sweep m=0 --sweep n=20,5")):
        bareperf(f"stat {sweeps} --name s loop {{n}}{{m}}", log=tmp_path / name)
    rows = json.loads(bareperf("diff --fail-above 0 --format json a b", cwd=tmp_path,
                               status=1).stdout)["rows"]
    assert [(row["parameters"]["n"], row["verdict"], row["a"], row["b"]) for row in rows] == [
        ("10", "missing", 200, None), ("20", "unchanged", 400, 400), ("5", "new", None, 100)]
    plain = bareperf("diff a b", cwd=tmp_path, status=1).stdout
    assert "[n=10, m=0]" in plain and "[m=0, n=5]" in plain


def test_a_released_log_is_paired_in_order(gate):
    released = make_log(count("instructions", 100), done("stat"), count("instructions", 200, 1),
                        done("stat", command=1))
    assert verdicts(gate(released, suite({"x": 100, "y": 300}), "--fail-above 1 --format json",
                         status=1)) == [("y", "regressed"), ("x", "unchanged")]
    fixture = (ROOT / "tests/host/fixtures/format-1.log").read_bytes()
    assert "unchanged" in gate(fixture, fixture, status=None)


def test_the_functions_that_grew_are_named(tmp_path):
    for name, rounds in (("a", 100_000), ("b", 160_000)):
        source = write(tmp_path, "two.c", f"""
            #define SPIN(name, rounds) __attribute__((noipa)) void name(void) \\
                {{ long n = rounds; __asm__ volatile("1: dec %0; jnz 1b" : "+r"(n)); }}
            SPIN(steady, 500000) SPIN(growing, {rounds})
            void workload_run(void) {{ steady(); growing(); }}""")
        bareperf(f"stat {source} ; record -e instructions -c 1009 {source}", log=tmp_path / name)
    [row] = json.loads(bareperf("diff --fail-above 1 --format json a b", cwd=tmp_path,
                                status=1).stdout)["rows"]
    [grown] = row["functions"]
    assert (grown["function"], grown["events"]) == ("growing", pytest.approx(120_000, abs=2 * 1009))


@pytest.mark.parametrize("other", [{"brand": "Another"}, {"origin": "emulator"}, {}])
def test_another_machine_gets_a_warning(gate, other):
    records = count("instructions", 5), done("stat")
    assert ("different machines" in gate(make_log(*records), make_log(*records, machine=other))
            ) == bool(other)


@pytest.mark.parametrize("options", ["--fail-above 1", ""])
def test_a_name_stays_text_in_every_form(gate, options, tmp_path):
    logs = suite({AWKWARD: 100}), suite({AWKWARD: 200})
    assert AWKWARD in gate(*logs, f"{options} --junit j.xml", status=1)
    assert json.loads(gate(*logs, f"{options} --format JSON", 1))["rows"][0]["benchmark"] == AWKWARD
    html = MarkdownIt().enable("table").render(gate(*logs, f"{options} --format markdown", 1))
    cell = ElementTree.fromstring(f"<p>{html}</p>").find(".//tbody/tr/td[2]")
    assert cell.text.endswith(AWKWARD) and not len(cell)
    [failed] = ElementTree.parse(tmp_path / "j.xml").findall(".//testcase[failure]")
    assert AWKWARD in failed.get("name") and "200" in failed[0].text


def test_junit_never_passes_where_the_gate_does_not(gate, tmp_path):
    for second, status in ((make_log(done("info")), 1), (suite({"x": 1})[:-40], 3)):
        gate(make_log(done("info")), second, "--fail-above 1 --junit j.xml", status)
        root = ElementTree.parse(tmp_path / "j.xml").getroot()
        assert int(root.get("failures")) + int(root.get("errors")) == 1


@pytest.mark.parametrize("options", ["--fail-above x", "--fail-above -1", "--fail-above nan",
                                     "--fail-above a=1,b=2", "--fail-above 1 -t 1",
                                     "--format xml", "--junit a.log"])
def test_bad_options_are_refused(gate, options):
    assert not gate(suite({"x": 1}), suite({"x": 1}), options, status=2)
