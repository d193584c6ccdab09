"""Each option of the image's commands, in each spelling, from the host and in a bareperf.conf."""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass

import pytest

from release import helps
from release.image_options import (ASSEMBLER_CASES, BUNDLES, CASES, CONFIGS, EXPORT_CASES, MACHINE,
                                   SOURCES, status)
from support import bareperf
from support.records import RECORD_START

pytestmark = pytest.mark.xdist_group("release-image-options")

ROUTES = ("host", "conf")
CASES_OF = {"host": CASES + ASSEMBLER_CASES, "conf": CASES + EXPORT_CASES}
TOPICS = ("stat", "record", "bench", "check", "list")


@dataclass
class Part:
    """One command's share of a log. Its last record is `done`."""

    records: list
    text: str = ""


def parts(run):
    found = [Part([])]
    for line in run.raw_log.splitlines():
        if not line.startswith(RECORD_START):
            found[-1].text += line.decode() + "\n"
            continue
        found[-1].records.append(json.loads(line))
        if found[-1].records[-1]["type"] == "done":
            found.append(Part([]))
    return found[:-1]


def spellings(case, route):
    names = [*helps.options(case.topic)[case.option]]
    if case.topic == "bench":
        # The release's image knew nanoBench's -debug, so as to refuse it by name.
        names.append(helps.shortest_prefix("bench", case.option, unlisted=["-debug"]))
    found = [words for name in dict.fromkeys(names) for words in helps.with_value(name, case.value)]
    if case.topic == "bench" and case.value and len(names[-1]) == 2:
        # Only -e takes its value with nothing between.
        found[-1] = [f"{names[-1]}={case.value}"]
    # The image ignored the case of a name. The host did not, in those that it had to read itself.
    if route == "conf":
        found += helps.with_value(case.option.upper(), case.value)
    elif case not in ASSEMBLER_CASES and case.value not in (*SOURCES, *CONFIGS):
        found += helps.with_value(case.option.upper(), case.value)[-1:]
    return found


def commands(case, route):
    return [case.command.format(shlex.join(words)) for words in spellings(case, route)]


def control(case):
    """The command without the option, if that ends and should give something else."""
    return [case.command.format("")] if case.has_effect and case.option != "--limit" else []


def boot(folder, route, lines):
    """{line: its part of the log}"""
    lines = list(dict.fromkeys(lines))
    if route == "host":
        words = [word for line in lines for word in (*shlex.split(line), ";")]
        run = bareperf("", *words, cwd=folder, status=None, **MACHINE)
    else:
        (folder / "bareperf.conf").write_text("\n".join(lines))
        run = bareperf("--file bareperf.conf", file=[*SOURCES, *CONFIGS], cwd=folder, status=None,
                       **MACHINE)
    assert run.raw_log, run.stderr
    assert len(run.statuses()) == len(lines)
    return dict(zip(lines, parts(run)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    for name, source in SOURCES.items():
        is_object = name.endswith(".o")
        start = "global workload_run\nworkload_run:" if is_object else "bits 64"
        (folder / "source.asm").write_text(f"{start}\n{source}\n")
        subprocess.run(["nasm", "-f", "elf64" if is_object else "bin", "-o", name, "source.asm"],
                       cwd=folder, check=True)
    for name, text in CONFIGS.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    """One boot for each route."""
    return {route: boot(folder, route, [*BUNDLES, *(
        line for case in CASES_OF[route] for line in commands(case, route) + control(case))])
        for route in ROUTES}


def test_every_listed_option_has_a_case():
    listed = {(topic, option) for topic in TOPICS for option in helps.options(topic)}
    assert listed == {(case.topic, case.option) for route in ROUTES for case in CASES_OF[route]}


@pytest.mark.slow
@pytest.mark.parametrize("route, case", [
    pytest.param(route, case, id=f"{route} {case.topic} {case.option}")
    for route in ROUTES for case in CASES_OF[route]])
def test_the_option_acts_in_every_spelling(results, route, case):
    for line in commands(case, route):
        part = results[route][line]
        assert case.observe(part) == case.expected, f"{line}\n{part.text}"
        assert case.observe is status or status(part) == (case.option == "--expect"), line
    for line in control(case):
        assert case.observe(results[route][line]) != case.expected, line


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("line", BUNDLES)
def test_letters_bundle_and_words_take_any_case(results, route, line):
    observe, expected = BUNDLES[line]
    assert (observe(results[route][line]), status(results[route][line])) == (expected, 0)


def test_the_host_writes_each_file_under_every_spelling(tmp_path):
    lines, starts = [], {}
    for case in EXPORT_CASES:
        for words in helps.host_spellings(case.topic, case.option, "FILE"):
            name = f"file-{len(lines)}"
            lines.append(case.command.format(shlex.join(words).replace("FILE", name)))
            starts[name] = helps.FILE_STARTS[case.option]
    bareperf(" ; ".join(lines), cwd=tmp_path)
    for line, (name, start) in zip(lines, starts.items()):
        assert re.match(start, (tmp_path / name).read_bytes()), line
