"""JUnit XML: a suite for each command, and a test case for each check."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import IO
from xml.etree.ElementTree import Element

from .. import markup
from ..errors import Failure, Status, worst
from ..judge.judgement import Judgement
from ..log.records import Boot, Record

# By a check's result: the element that marks it, and the attribute that counts those.
MARKS = {"fail": "failure", "error": "error", "skip": "skipped"}
TOTALS = {"failure": "failures", "error": "errors", "skipped": "skipped"}


def _add_case(suite: Element, name: str, mark: str | None, message: str) -> None:
    case = markup.element(suite, "testcase", name=name, classname=suite.get("name"))
    if mark:
        markup.element(case, mark, message, message=message)
    elif message:
        markup.element(case, "system-out", message)


def _add_check(suite: Element, check: Record, several_cpus: bool) -> None:
    name = f"{check.get('name')} (CPU {check.get('cpu')})" if several_cpus else check.get("name")
    details = [f"{part}: {check[part]}" for part in ("expected", "observed", "note")
               if check.get(part) not in (None, "")]
    result = str(check.get("result"))
    _add_case(suite, str(name), None if result == "pass" else MARKS.get(result, "error"),
              "; ".join(details))


def _failures(results: list[Record]) -> list[str]:
    errors = [str(record.get("message")) for record in results if record.type == "error"]
    return errors + [f"expected {record.get('expected')}, observed "
                     f"{record.get('observed', 'not counted')} on CPU {record.get('cpu')}"
                     + f" in '{record.get('benchmark')}'" * ("parameters" in record)
                     for record in results
                     if record.type == "expect" and record.get("result") != "pass"]


def _add_status(suite: Element, status: object, results: list[Record]) -> None:
    mark = None if status == Status.OK else "failure" if status == Status.FAILED else "error"
    _add_case(suite, "exit status", mark, "; ".join([f"status {status}", *_failures(results)]))


def _add_suite(root: Element, name: str, boot: Boot, done: Record, results: list[Record]) -> None:
    suite = markup.element(root, "testsuite", name=f"{name}.{done.get('name')}")
    markup.element(markup.element(suite, "properties"), "property", name="origin",
                   value=boot.origin)
    checks = [record for record in results if record.type == "check"]
    several_cpus = len({str(check.get("cpu")) for check in checks}) > 1
    for check in checks:
        _add_check(suite, check, several_cpus)
    # A command that failed in some other way must not look like a pass.
    explained = any(check.get("result") in ("fail", "error") for check in checks)
    if not checks or (done.get("status") != Status.OK and not explained):
        _add_status(suite, done.get("status"), results)


def _add_boot(root: Element, name: str, boot: Boot, commands: Collection[int] | None) -> None:
    results = defaultdict(list)
    for record in boot.records_in_order("check", "expect", "error"):
        results[str(record.get("command"))].append(record)
    for done in boot.records("done"):
        if commands is None or done.get("command") in commands:
            _add_suite(root, name, boot, done, results[str(done.get("command"))])
    # A bad setting or a crash belongs to no command.
    status = boot.verify()
    if status not in (Status.OK, worst(*(done.get("status") for done in boot.records("done")))):
        _add_status(markup.element(root, "testsuite", name=name), status,
                    list(boot.records("error")))


def _write_with_totals(file: IO[bytes], root: Element) -> None:
    for group in (root, *root):
        group.set("tests", str(len(group.findall(".//testcase"))))
        for mark, total in TOTALS.items():
            group.set(total, str(len(group.findall(f".//{mark}"))))
    markup.write(file, root)


def write(file: IO[bytes], boots: Sequence[tuple[Boot, str | None]],
          commands: Collection[int] | None) -> None:
    """The COMMANDS with these indices, or all. With each boot goes why it cannot be trusted."""
    root = markup.element(None, "testsuites", name="bareperf")
    for number, (boot, trouble) in enumerate(boots, start=1):
        name, suites = "bareperf" if len(boots) == 1 else f"bareperf.boot{number}", len(root)
        if trouble is None:
            _add_boot(root, name, boot, commands)
        if len(root) == suites:
            _add_case(markup.element(root, "testsuite", name=name), "the run finishes", "error",
                      trouble or "no command finished")
    _write_with_totals(file, root)


def write_judgement(file: IO[bytes], found: Judgement | Failure) -> None:
    """A test case for each row of `diff`, or one for why it has none."""
    root = markup.element(None, "testsuites", name="bareperf")
    suite = markup.element(root, "testsuite", name="bareperf.diff")
    if isinstance(found, Failure):
        _add_case(suite, "the logs can be read", "error", str(found))
    else:
        for line in found.lines:
            _add_case(suite, line.title,
                      "failure" if line.failure else "skipped" if line.is_skipped else None,
                      line.failure or "  ".join(filter(None, line.cells.values())))
        if not found.passed and not any(line.failure for line in found.lines):
            _add_case(suite, "something is compared", "failure", " ".join(found.sentences))
    _write_with_totals(file, root)
