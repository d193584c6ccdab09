"""Debian's four KVMs and its two QEMUs, held to the tables of docs/hypervisors.md."""

import re

import pytest

from bareperf_host import debian_archive
from bareperf_host.errors import Unavailable
from peers.linux import TIME_LIMIT_SECONDS
from support import ROOT, SEVEN_EVENTS, bareperf

PAGE = (ROOT / "docs" / "hypervisors.md").read_text()
GLOBAL_CHECKS = ("global.fields", "enable.global", "enable.selects", "overflow.status")
PERIOD = 10_007
MOVED_ON = "if Debian's suite has a newer version now, run `make docs-hypervisors`"


def columns(name):
    """Of a generated table, by their options: each is {the row's label: the cell}."""
    block = re.search(rf"<!-- generated: {name} -->(.*?)<!-- end -->", PAGE, re.DOTALL)[1]
    rows = [[cell.strip(" `*") for cell in line.split("|")[1:-1]]
            for line in block.splitlines() if line.startswith("| ")]
    return {options: {row[0]: row[index] for row in rows[1:]}
            for index, options in enumerate(rows[0]) if index}


def run_on(options, commands, tmp_path):
    run = bareperf(f"{options} {commands}", on=None, timeout=TIME_LIMIT_SECONDS, status=None)
    suite = "trixie-backports" if "passthrough" in options else options.split()[-1]
    if run.status == 77 and not run.raw_log and options.startswith("--host-"):
        try:
            debian_archive.Archive(tmp_path, suite)
        except Unavailable:
            pytest.skip(f"the mirror does not have {suite}")
    return run


def assert_as_published(run, column):
    found = {each["name"]: "known" if each.get("known") else each["result"]
             for each in run.of("check")}
    published = {name: cell for name, cell in column.items() if "." in name}
    assert {name: found.get(name) for name in published} == published != {}, MOVED_ON
    assert run.status == int("fail" in published.values())
    assert {name for name, result in found.items() if result not in ("pass", "skip")} <= set(column)


@pytest.mark.slow
@pytest.mark.parametrize("options, column", columns("kvms").items())
def test_stat_and_record_are_right_and_check_says_what_is_published(options, column, tmp_path):
    run = run_on(options, "stat -e instructions,branches loop 1000000 ; stat ; info ; check ; "
                 f"record -e instructions,branches,cycles -c {PERIOD} loop 1000000", tmp_path)
    assert run.statuses() == [0, 0, 0, int("fail" in column.values()), 0]
    assert run.counts(0) == {"instructions": 2_000_000, "branches": 1_000_000}
    assert tuple(event for event, value in run.counts(1).items() if value > 0) == SEVEN_EVENTS
    # A taken branch ends the model's cycle, so an iteration takes one.
    assert [each["samples"] for each in run.of("profile")] == pytest.approx(
        [2_000_000 // PERIOD, 1_000_000 // PERIOD, 1_000_000 // PERIOD], abs=1)

    assert_as_published(run, column)
    verdict = run.one("verdict")
    assert all(str(verdict[name]) == column[name]
               for name in ("counting", "sampling", "replay", "passed", "failed", "skipped"))
    access = "passed-through" if "passthrough" in options else "trapped"
    assert {each["access"] for each in run.of("pmu")} == {access} == {column["access"]}
    if "bullseye" not in options and "bookworm" not in options:
        assert {run.one("check", name=name)["result"] for name in GLOBAL_CHECKS} == {"pass"}


@pytest.mark.slow
@pytest.mark.parametrize("options, column", columns("qemus").items())
def test_the_life_cycle_is_as_published(options, column, tmp_path):
    assert_as_published(run_on(options, "check --life-cycle life", tmp_path), column)


def test_each_published_failure_is_traced_to_its_source():
    traced = PAGE.partition("## Why each fails")[2].partition("\n## ")[0]
    failing = {name for table in ("kvms", "qemus") for column in columns(table).values()
               for name, cell in column.items() if cell in ("fail", "known")}
    assert "life.migration" in failing and all(f"`{name}`" in traced for name in failing)
