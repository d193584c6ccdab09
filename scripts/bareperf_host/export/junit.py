"""JUnit XML: a suite for each command, and a test case for each check."""

from collections import defaultdict
from collections.abc import Collection
from typing import IO
from xml.etree.ElementTree import Element

from ..errors import Status
from ..log.records import Boot, Record
from . import markup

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


def _add_suite(root: Element, boot: Boot, done: Record, results: list[Record]) -> None:
    suite = markup.element(root, "testsuite", name=f"bareperf.{done.get('name')}")
    markup.element(markup.element(suite, "properties"), "property", name="origin",
                   value=boot.origin)
    checks = [record for record in results if record.type == "check"]
    several_cpus = len({str(check.get("cpu")) for check in checks}) > 1
    for check in checks:
        _add_check(suite, check, several_cpus)
    # A command that failed in some other way must not look like a pass.
    status = done.get("status")
    explained = any(check.get("result") in ("fail", "error") for check in checks)
    if not checks or (status != Status.OK and not explained):
        errors = [str(record.get("message")) for record in results if record.type == "error"]
        mark = None if status == Status.OK else "failure" if status == Status.FAILED else "error"
        _add_case(suite, "exit status", mark, "; ".join([f"status {status}", *errors]))


def write(file: IO[bytes], boot: Boot, commands: Collection[int] | None,
          trouble: str | None) -> None:
    """The COMMANDS with these indices, or all. TROUBLE is why the log cannot be trusted."""
    root = markup.element(None, "testsuites", name="bareperf")
    results = defaultdict(list)
    for record in (*boot.records("check"), *boot.records("error")):
        results[str(record.get("command"))].append(record)
    for done in boot.records("done"):
        if trouble is None and (commands is None or done.get("command") in commands):
            _add_suite(root, boot, done, results[str(done.get("command"))])
    if len(root) == 0:
        suite = markup.element(root, "testsuite", name="bareperf")
        _add_case(suite, "the run finishes", "error", trouble or "no command finished")
    for group in (root, *root):
        group.set("tests", str(len(group.findall(".//testcase"))))
        for mark, total in TOTALS.items():
            group.set(total, str(len(group.findall(f".//{mark}"))))
    markup.write(file, root)
