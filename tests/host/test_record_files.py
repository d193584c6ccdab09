"""The files of a real `record`, live and from its log."""

import collections
import re

import pytest

from support import ROOT, bareperf
from support.perf import perf, shares

pytestmark = pytest.mark.xdist_group("record-files")

PERIOD = 10007
HOTSPOTS = {"hot_70": 70, "hot_20": 20, "hot_10": 10}
RECORD = f"record -e instructions -c {PERIOD}"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    run = bareperf(f"{RECORD} -g -o perf.data --folded live.folded --flamegraph live.svg hotspots",
                   cwd=folder, log="serial.log")
    return folder, run.one("profile")["samples"]


def test_perf_report_shows_the_shares(recorded):
    found = shares(recorded[0])
    assert {name: found[name] for name in HOTSPOTS} == pytest.approx(HOTSPOTS, abs=1)


def test_perf_script_shows_the_chains_of_the_folded_stacks(recorded):
    folder, samples = recorded
    by_perf = collections.Counter()
    for chain in perf("script -F ip,sym", folder).strip().split("\n\n"):
        by_perf[";".join(reversed(chain.split()[1::2]))] += PERIOD
    folded = (line.split() for line in (folder / "live.folded").read_text().splitlines())
    assert by_perf == {stack: int(weight) for stack, weight in folded}
    assert by_perf.total() == samples * PERIOD
    assert by_perf.most_common(1)[0][0].endswith(";hot_70")


def test_perf_annotate_puts_the_samples_on_the_loop(recorded):
    annotated = perf("annotate --stdio -s hot_70", recorded[0])
    rows = re.findall(r"^ +([\d.]+) +: +f{8}[0-9a-f]{8}:\s+(\w+)", annotated, re.MULTILINE)
    assert sum(float(percent) for percent, _ in rows) == pytest.approx(100, abs=0.5)
    assert max(rows, key=lambda row: float(row[0]))[1] in ("dec", "sub", "jne")


def test_the_log_gives_the_same_files(recorded):
    folder, _ = recorded
    bareperf("report serial.log -o again.data --folded again.folded --flamegraph again.svg",
             cwd=folder)
    for live, again in (("perf.data", "again.data"), ("live.folded", "again.folded"),
                        ("live.svg", "again.svg")):
        assert (folder / live).read_bytes() == (folder / again).read_bytes()


def test_a_file_on_standard_output_has_it_to_itself(recorded):
    run = bareperf("report serial.log --flamegraph -", cwd=recorded[0])
    assert run.stdout_bytes == (recorded[0] / "live.svg").read_bytes()
    assert "hot_70" in run.stderr


def test_each_command_gets_its_own_files_and_perf_data_by_default(tmp_path):
    bareperf(f"{RECORD} --folded first loop 100000 ; info ; {RECORD} hotspots", cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "perf.data"]
    assert "hot_70" not in (tmp_path / "first").read_text()
    assert shares(tmp_path)["hot_70"] == pytest.approx(70, abs=1)


@pytest.mark.parametrize("source", ["loop.asm", "matrix.c"])
def test_perf_has_the_functions_and_code_of_a_compiled_workload(tmp_path, source):
    bareperf(RECORD, ROOT / "docs/examples" / source, cwd=tmp_path)
    assert shares(tmp_path)["workload_run"] > 99
    assert re.search(r"\sjne\s", perf("annotate --stdio -s workload_run", tmp_path))
