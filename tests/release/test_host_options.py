"""The options of `report`, `diff` and `image`, in each spelling."""

import re
import subprocess

import pytest

from release import helps
from release.kept import LOGS, WORKLOADS
from support import bareperf

PROFILE = LOGS / "record" / "serial.log"


def spellings(topic, option, value):
    return pytest.mark.parametrize("words", helps.host_spellings(topic, option, value),
                                   ids=" ".join)


def stick_file(stick, name):
    return subprocess.run(["mtype", "-i", f"{stick}@@1M", f"::/{name}"], check=True,
                          stdout=subprocess.PIPE).stdout


def test_every_listed_option_has_a_test():
    assert {topic: {*helps.options(topic)} for topic in ("report", "diff", "image", "emulate")} == {
        "report": {*helps.FILE_STARTS, "--select"}, "diff": {"--tolerance"},
        "image": {"--output", "--run"}, "emulate": set()}


@pytest.mark.parametrize("form", range(6))
def test_report_writes_each_file(tmp_path, form):
    """Each form takes the next spelling of every option."""
    words = []
    for option in helps.FILE_STARTS:
        choices = helps.host_spellings("report", option, option[2:])
        words += choices[form % len(choices)]
    bareperf("report", *words, PROFILE, cwd=tmp_path, env={"BAREPERF_CACHE": f"{tmp_path}/cache"})
    for option, start in helps.FILE_STARTS.items():
        assert re.match(start, (tmp_path / option[2:]).read_bytes()), option


def test_report_takes_the_file_that_ran(tmp_path):
    def misses_the_program(*words):
        return "'program'" in bareperf("report -o perf.data", PROFILE, *words, cwd=tmp_path,
                                       env={"BAREPERF_CACHE": f"{tmp_path}/cache"}).stderr
    assert misses_the_program() and not misses_the_program("--file", WORKLOADS / "program")


@spellings("report", "--select", "2")
def test_report_selects_a_boot_from_standard_input(words):
    boots = [(LOGS / name / "serial.log").read_bytes() for name in ("fault", "bench", "stat")]
    report = bareperf("report -", *words, stdin=b"".join(boots))
    assert report.stdout_bytes == (LOGS / "bench" / "stdout").read_bytes()


@pytest.fixture(scope="module")
def unequal_logs(tmp_path_factory):
    """Two logs with no exact count, in which the second has twice the cycles."""
    folder = tmp_path_factory.mktemp("logs")
    for name, turns in ("a.log", 100_000), ("b.log", 200_000):
        bareperf(f"stat -e cycles loop {turns}", log=folder / name)
    return folder / "a.log", folder / "b.log"


@pytest.mark.xdist_group("release-diff")
@spellings("diff", "--tolerance", "90")
def test_diff_judges_by_a_tolerance(unequal_logs, words):
    bareperf("diff", *words, *unequal_logs, status=1)


@pytest.mark.xdist_group("release-diff")
@pytest.mark.parametrize("words", ["", "-t 110%"])
def test_diff_passes_without_a_tolerance_or_within_it(unequal_logs, words):
    bareperf(f"diff {words}", *unequal_logs, status=0)


@pytest.mark.parametrize("form", range(6))
def test_image_writes_the_request_into_the_output(tmp_path, form):
    runs = helps.host_spellings("image", "--run", "stat loop 4321")
    bareperf("image", *helps.host_spellings("image", "--output", "out.efi")[form],
             *runs[form % len(runs)], cwd=tmp_path)
    program = (tmp_path / "out.efi").read_bytes()
    assert program.startswith(b"MZ") and b"stat loop 4321\n" in program


def test_image_puts_repeated_runs_and_files_on_a_stick(tmp_path):
    bareperf("image -o stick.img --run 'apic=x2apic info' --run 'stat bytes.o'",
             WORKLOADS / "bytes.o", "--file", WORKLOADS / "data.txt", cwd=tmp_path)
    stick = tmp_path / "stick.img"
    assert stick_file(stick, "bareperf.conf").split() == b"apic=x2apic info stat bytes.o".split()
    for name in "bytes.o", "data.txt":
        assert stick_file(stick, name) == (WORKLOADS / name).read_bytes()
