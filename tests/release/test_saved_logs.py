"""The release's logs still open, and the requests behind them still give the same records."""

import functools
import re
import shlex
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from release.kept import LOGS, with_workloads
from support import bareperf, read_log
from support.perf import perf

RUNS = sorted(folder.name for folder in LOGS.iterdir())
PROFILED_RUNS = [name for name in RUNS if name.startswith("record")]

# The fields that tell a record from the others of its type and command.
IDENTITY = ("type", "command", "cpu", "event", "name", "object", "stream")

# Fields of which only the JSON type is promised: wording, addresses, and what follows from the
# image's own size and speed, or from the number of checks that it has.
WORDING = {"message", "reason", "note", "description", "contract", "what", "likely_cause"}
REGISTERS = {"rip", "rsp", "rflags", "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "cs",
             *(f"r{number}" for number in range(8, 16))}
MAY_CHANGE = {
    "machine": {"version", "build_id", "memory"},
    "pmu": {"findings"},
    "count": {"raw", "overhead", "pass"},
    "time": {"tsc", "nanoseconds"},
    "noise": {"clock_ratio"},
    "fault": REGISTERS,
    "object": {"start", "end", "bias", "build_id"},
    "symbols": {"symbols"},
    "samples": {"stacks"},
    "check": {"expected", "observed"},
    "verdict": {"passed", "skipped"},
    "end": {"records", "crc32", "text_crc32"},
}
FIGURES = {"value", "min", "max", "spread", "samples", "percent", "events"}

# What the release had wrong. Its last `stat` of this run counted nothing, and gave status 0.
CORRECTED_STATUS = {"stat-amd": 77}
# Such an event was listed as counted, and counted 0.
UNMODELLED = "the emulator does not model it"
# These measured nothing, or not all that was asked, so `diff` cannot pass them.
INCOMPLETE_RUNS = {"bad-request", "fault", "info", "no-pmu", "stat-amd"}
# JUnit's message for a failed --expect has gained the values.
ADDED_VALUES = re.compile(r"; expected [^\"<]*, observed [^\"<]*")

# The image's own frame, above every built-in workload.
INNER_FUNCTION = "call_workload"


def runs(names):
    """The tests of one run share a worker, and so a boot."""
    return pytest.mark.parametrize("name", [
        pytest.param(name, marks=pytest.mark.xdist_group(f"release-{name}")) for name in names])


def saved(name):
    return read_log(LOGS / name / "serial.log")


@functools.cache
def rerun(name):
    typed = LOGS / name / "input"
    with tempfile.TemporaryDirectory() as folder:
        return bareperf("", *shlex.split((LOGS / name / "arguments").read_text()), status=None,
                        cwd=with_workloads(Path(folder)),
                        stdin=typed.read_bytes() if typed.exists() else b"")


def json_type(value):
    """Tells whole numbers from fractions and addresses from other text, inside lists too."""
    if isinstance(value, list):
        return frozenset(map(json_type, value))
    if isinstance(value, str) and re.fullmatch("0x[0-9a-f]+", value):
        return "hexadecimal"
    return type(value).__name__


def promised(record):
    """{field: its type, and its value where that must not change}."""
    free = WORDING | MAY_CHANGE.get(record["type"], set())
    # A profile that takes in ring 0 also counts the image's interrupt handler.
    if not record.get("exact") and not record.get("event", "").endswith(":u"):
        free |= FIGURES
    return {field: (json_type(value), None if field in free else value)
            for field, value in record.items()}


def shapes(svg):
    """Each box of a flame graph, with its title."""
    return [(box.findtext("{*}title"),
             [box.find("{*}rect").get(side) for side in ("x", "y", "width", "height")])
            for box in ElementTree.parse(svg).findall(".//{*}g")]


def perf_words(table):
    """The names and figures in `perf report`, without the headings and rules of its version."""
    return re.findall(r"\w[\w.%]*", re.sub("(?m)^#(?! Samples| Event count).*", "", table))


def canonical(xml):
    return ElementTree.canonicalize(from_file=xml, strip_text=True)


@runs(RUNS)
def test_report_shows_the_same_text_and_writes_the_same_junit(tmp_path, name):
    folder = LOGS / name
    report = bareperf("report --junit junit.xml", folder / "serial.log", cwd=tmp_path,
                      status=saved(name).end["status"])
    assert report.stdout_bytes == (folder / "stdout").read_bytes()
    assert report.stderr == (folder / "stderr").read_bytes().decode(errors="replace")
    assert ADDED_VALUES.sub("", canonical(tmp_path / "junit.xml")) == canonical(
        folder / "junit.xml")


@runs(PROFILED_RUNS)
def test_report_writes_the_same_profile_files(tmp_path, name):
    folder = LOGS / name
    bareperf("report -o perf.data --folded folded --flamegraph flamegraph.svg",
             folder / "serial.log", cwd=tmp_path, env={"BAREPERF_CACHE": str(tmp_path / "cache")})
    assert (tmp_path / "folded").read_text() == (folder / "folded").read_text()
    assert shapes(tmp_path / "flamegraph.svg") == shapes(folder / "flamegraph.svg") != []
    table = perf("report --stdio -n --no-children --sort comm,cpu,symbol", tmp_path)
    assert perf_words(table) == perf_words((folder / "perf-report").read_text()) != []


@runs(RUNS)
def test_the_same_request_gives_every_record_and_field_in_order(name):
    today = rerun(name)
    assert today.status == CORRECTED_STATUS.get(name, saved(name).end["status"]), today.stderr
    later = iter(today.records)
    for old in saved(name).records:
        if old.get("name") == INNER_FUNCTION:
            continue
        fields = [field for field in IDENTITY if field in old]
        new = next((each for each in later
                    if all(each.get(field) == old[field] for field in fields)), None)
        assert new, f"missing, or out of order: {old}"
        if name in CORRECTED_STATUS and new.get("status") == CORRECTED_STATUS[name]:
            old = {**old, "status": new["status"]}
        if new.get("note") == UNMODELLED:
            old = {**old, "status": "not-supported"}
        assert promised({field: new[field] for field in old if field in new}) == promised(old)


@runs(RUNS)
def test_diff_finds_that_the_saved_log_agrees_with_todays(tmp_path, name):
    (tmp_path / "today.log").write_bytes(rerun(name).raw_log)
    shown = bareperf("diff", LOGS / name / "serial.log", "today.log", cwd=tmp_path,
                     status=int(name in INCOMPLETE_RUNS)).stdout
    assert re.findall(r"(?m)^! (\w+ \w+)", shown) == ["exit status"] * (name in CORRECTED_STATUS)


def test_diff_finds_that_two_saved_logs_differ():
    diff = bareperf("diff", LOGS / "stat" / "serial.log", LOGS / "shell" / "serial.log", status=1)
    assert re.search(r"^! .*branches", diff.stdout, re.MULTILINE)
