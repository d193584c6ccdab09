"""`survey`, and staging the CPU of its log."""

import re

import pytest

from bareperf_host.options.host_commands import SURVEY_COMMANDS
from support import ROOT, bareperf
from support.running import shell


def pmus(run):
    return [{**each, "command": 0} for each in run.of("pmu", command=0)]


def test_one_word_makes_the_log_and_no_other_file(tmp_path):
    shell("b survey", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["survey.log"]
    text = (tmp_path / "survey.log").read_text()
    assert re.findall(r'"type":"done","command":\d,"name":"(\w+)"', text) == [
        "info", "stat", "record", "check"]
    assert '"leaf":"0x4"' in text and '"leaf":"0x3"' not in text


def test_the_menu_runs_the_same():
    assert SURVEY_COMMANDS.replace(";", " ';'") in (ROOT / "boot" / "grub.cfg").read_text()


@pytest.mark.parametrize("model", ["lunarlake", "zen4", "kvm-intel"])
def test_the_log_stages_the_same_cpu(tmp_path, model):
    first = bareperf("info --cpuid", model=model, smp=2, cwd=tmp_path, log="first.log")
    second = bareperf("info --cpuid", model="first.log", smp=2, cwd=tmp_path)
    assert pmus(second) == pmus(first) and second.of("cpuid") == first.of("cpuid")
    assert len(first.of("cpuid", leaf="0x0")) == (2 if model == "lunarlake" else 1)


def test_a_cut_log_will_do_but_not_an_altered_or_a_plain_one(tmp_path):
    log = bareperf("info --cpuid ; info", model="zen2").raw_log
    (tmp_path / "cut.log").write_bytes(log[:-300].decode().encode("utf-16"))
    assert bareperf("info", model="cut.log", cwd=tmp_path).one("pmu")["core"] == "Zen 2"
    (tmp_path / "altered.log").write_bytes(log.replace(b'"eax":"0x10"', b'"eax":"0x11"'))
    assert "altered" in bareperf("info", model="altered.log", cwd=tmp_path, status=3).stderr
    bareperf("info", cwd=tmp_path, log="plain.log")
    assert "info --cpuid" in bareperf("info", model="plain.log", cwd=tmp_path, status=2).stderr
