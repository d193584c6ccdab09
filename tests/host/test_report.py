"""`bareperf report` on logs as people keep them."""

import re
from xml.etree import ElementTree

import pytest

from support import ROOT, bareperf
from support.made_logs import check, count, done, make_log
from support.perf import shares

TEXT = "\n     2,001  instructions  # é\n\n"
LOG = make_log("", "     2,001  instructions  # é", count("instructions", 2001), "", done("stat"))


def report(content, *options, status=0, cwd=None):
    return bareperf("report", *options, "-", stdin=content, status=status, cwd=cwd)


def stamped(stamp):
    return b"".join((stamp % (8 + number)).encode() + line
                    for number, line in enumerate(LOG.splitlines(keepends=True)))


FORMS = {
    "as sent": LOG,
    "lf": LOG.replace(b"\r\n", b"\n"),
    "cr": LOG.replace(b"\r\n", b"\r"),
    "crcrlf": LOG.replace(b"\r\n", b"\r\r\n"),
    "trimmed": LOG.strip(),
    "bom": b"\xef\xbb\xbf" + LOG.lstrip(),
    "utf-16": LOG.decode().encode("utf-16"),
    "utf-16-be": LOG.decode().encode("utf-16-be"),
    "chatter": b"\x1bc\x1b[?7l\x1b[2JSeaBIOS \xff\xfe\0{\r\nGRUB" + LOG + b"reboot: Power down\n",
    "putty": b"=~=~=~=~=~=~=~=~= PuTTY log 2026.03.01 09:59:58 =~=~=~=~=~=~=~=~=\r\n" + LOG,
    "escapes": LOG.replace(b"\r\n", b"\x1b[K\r\n\x1b(B\x1b[0m").replace(b"run", b"r\x1b[1mun"),
    "minicom": stamped("[2026-03-01 09:59:%02d.123] "),
    "uptime": stamped("[%5d.000001] "),
    "ts": stamped("Mar %2d 09:59:58 "),
    "ci job": stamped("2026-03-01T09:59:%02d.1234567Z "),
    "quoted in a mail": b"> " + LOG.replace(b"\r\n", b"\n> ").replace(b"> \n", b">\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_log_reads_alike(form):
    run = report(FORMS[form])
    assert (run.stdout, run.stderr) == (TEXT, "")


DAMAGE = {
    "cut at the end": LOG[:-20],
    "cut at a line": LOG[:LOG.index(b'{"bareperf":1,"type":"end"')],
    "cut at the start": LOG[40:],
    "value changed": LOG.replace(b":2001", b":2002"),
    "record removed": re.sub(rb'.*"count".*\n', b"", LOG),
    "record repeated": re.sub(rb'(.*"count".*\n)', rb"\1\1", LOG),
    "record garbled": LOG.replace(b'"event":', b'"eve\xfft'),
    "failure made a pass": make_log(done("stat", 1), status=1).replace(b'1,"rec', b'0,"rec'),
    "empty": b"",
    "no log": b"hello\n",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_exits_3(damage):
    run = report(DAMAGE[damage], status=3)
    assert run.stderr.startswith("bareperf: ") and "2002" not in run.stdout


def test_changed_text_gives_way_to_the_records():
    run = report(LOG.replace(b"2,001", b"9,999"))
    assert "9,999" not in run.stdout and re.search("instructions.*value=2001", run.stdout)
    assert "text was changed" in run.stderr


@pytest.mark.parametrize("status", [1, 2, 77, 124])
def test_the_status_is_the_logs(status):
    report(make_log(done("stat", status), status=status), status=status)


def test_several_boots_are_each_verified():
    failed = make_log("second", done("stat", 1), status=1)
    assert report(LOG + b"SeaBIOS" + failed, status=1).stdout == TEXT + "second\n"
    interrupted = LOG[:-20] + LOG
    assert "boot 2 of 2" in report(interrupted, status=3).stderr
    assert report(interrupted, "--select", "2").stdout == TEXT
    assert "from 1 to 2" in report(interrupted, "--select", "3", status=2).stderr


def test_a_later_format_and_a_missing_or_huge_file_are_bad_input(tmp_path):
    assert "format 2" in report(LOG.replace(b'"bareperf":1', b'"bareperf":2'), status=2).stderr
    assert "cannot read 'absent'" in bareperf("report absent", status=2).stderr
    with open(tmp_path / "huge", "wb") as sparse:
        sparse.truncate(2 << 30)
    assert "larger than 1 GiB" in bareperf("report", tmp_path / "huge", status=2).stderr


def junit_cases(path):
    root = ElementTree.parse(path).getroot()
    marks = {case.get("name"): [child.tag for child in case if child.tag != "system-out"]
             for case in root.iter("testcase")}
    return root, marks


def test_junit_has_a_case_for_each_check(tmp_path):
    log = make_log(check("a <&\"> b", "pass"), check("wrap", "fail", note="\x01]]>"),
                   check("skid", "skip"), check("rings", "error"), done("check", 1),
                   {"type": "error", "command": 1, "message": "no PMU"}, done("stat", 77, 1),
                   status=1)
    report(log, "--junit", "out.xml", status=1, cwd=tmp_path)
    root, marks = junit_cases(tmp_path / "out.xml")
    assert marks == {"a <&\"> b": [], "wrap": ["failure"], "skid": ["skipped"], "rings": ["error"],
                     "exit status": ["error"]}
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == list("5121")
    assert root.find(".//failure").get("message") == "expected: 7; observed: 8; note: \ufffd]]>"
    assert "no PMU" in root.findall(".//error")[1].get("message")


def test_junit_of_a_cut_log_fails(tmp_path):
    log = make_log(check("wrap", "pass"), done("check"))[:-20]
    report(log, "--junit", "out.xml", status=3, cwd=tmp_path)
    assert junit_cases(tmp_path / "out.xml")[1] == {"the run finishes": ["error"]}


def test_a_log_of_format_1_stays_readable(tmp_path):
    """The fixture is from version 0.1.0 and is never made again: users keep such logs."""
    log = ROOT / "tests/host/fixtures/format-1.log"
    run = bareperf("report -o perf.data", log, cwd=tmp_path, env={"BAREPERF_CACHE": str(tmp_path)})
    assert re.search(r"^ +2,000 +instructions", run.stdout, re.MULTILINE)
    assert shares(tmp_path) == pytest.approx({"hot_70": 70, "hot_20": 20, "hot_10": 10}, abs=1)
    bareperf("diff --tolerance 0", log, log)


BAD_SETTING = {"type": "error", "command": 0, "status": 2, "message": "unknown setting"}


@pytest.mark.parametrize("records, status", [
    ([done("stat")], 1), ([done("stat", 1)], 0), ([done("stat", 1)], 77),
    ([done("stat", 124), done("stat", 1, 1)], 1), ([BAD_SETTING, done("stat")], 0)])
def test_a_status_that_contradicts_the_commands_is_damage(records, status):
    assert "cannot have given status" in report(make_log(*records, status=status), status=3).stderr


def junit_marks(log, status, folder):
    report(log, "--junit", "out.xml", status=status, cwd=folder)
    return [(mark.tag, mark.get("message"))
            for mark in ElementTree.parse(folder / "out.xml").findall(".//testcase/*[@message]")]


def test_junit_is_never_green_when_the_status_is_not(tmp_path):
    [(tag, message)] = junit_marks(LOG[:LOG.rindex(b"{")] + LOG, 3, tmp_path)
    assert tag == "error" and "unfinished" in message
    [(tag, message)] = junit_marks(make_log(BAD_SETTING, done("stat"), status=2), 2, tmp_path)
    assert tag == "error" and "unknown setting" in message


def test_junit_shows_both_values_of_a_failed_expectation(tmp_path):
    failed = {"type": "expect", "command": 0, "event": "branches", "cpu": 0, "result": "fail",
              "expected": "branches<7", "observed": 1234}
    [(tag, message)] = junit_marks(make_log(failed, done("stat", 1), status=1), 1, tmp_path)
    assert tag == "failure" and "expected branches<7, observed 1234" in message
