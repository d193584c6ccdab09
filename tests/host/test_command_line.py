"""From the user's words to what a machine is given."""

import re

import pytest

from bareperf_host.options import command, usage
from support import bareperf


@pytest.mark.parametrize("line, expected", [
    ("stat -e cycles loop 5 ; info", [["stat", "-e", "cycles", "loop", "5"], ["info"]]),
    ("'info; stat -x \";\" loop 5 # why'", [["info"], ["stat", "-x", ";", "loop", "5"]]),
    ("STAT -x, --expect 'cycles > 5'", [["stat", "-x,", "--expect", "cycles > 5"]]),
    ("stat -x ';' loop 5", [["stat", "-x", ";", "loop", "5"]]),
    ("stat --smp 1 -r 2 loop --memory=64M 5", [["stat", "-r", "2", "loop", "5"]]),
    ("--limit 5 info ; stat", [["info"], ["stat", "--limit", "5"]]),
    ("stat -e --smp", [["stat", "-e", "--smp"]]),
    ("list \"it's #1 <a,b>\"", [["list", "it's #1 <a,b>"]]),
])
def test_commands_reach_the_image_word_for_word(fake_qemu, line, expected):
    fake_qemu.run(line)
    assert fake_qemu.commands() == expected


def test_the_host_knows_the_images_built_in_workloads(tmp_path):
    listed = re.findall(r"^ +([a-z]+) ", bareperf("list workloads").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(command.BUILT_IN_WORKLOADS)
    (tmp_path / "loop").write_text("a file that happens to have a built-in's name")
    assert bareperf("stat -e branches loop 1000", cwd=tmp_path).counts()["branches"] >= 1000


def test_options_after_a_workload_file_are_the_workloads():
    parsed = command.parse(["stat", "--smp", "2", "./a.out", "--file", "x", "-e", "--help"])
    assert [option.words for option in parsed.machine_options] == [("--smp", "2")]
    assert parsed.operands == ["./a.out", "--file", "x", "-e", "--help"]


@pytest.mark.parametrize("words", [["-o", "x"], ["-ox"], ["--output=x"], ["--out", "x"]])
def test_an_option_is_found_under_each_spelling(words):
    assert command.parse(["report", *words, "log"]).take("-o") == "x"


def test_machine_options_reach_qemu(fake_qemu):
    fake_qemu.run("console=ttyS0 stat loop 5 --smp 3 --memory 1.5G")
    assert fake_qemu.argument("-smp") == "3"
    assert fake_qemu.argument("-m") == "1536M"
    assert fake_qemu.argument("-nic") == "none"
    assert fake_qemu.argument("-append") == "exit=qemu console=ttyS0"


def test_files_travel_by_base_name_and_raise_the_default_memory(fake_qemu, tmp_path):
    awkward, large = tmp_path / "a, 'b' <é>.txt", tmp_path / "large"
    awkward.write_bytes(b"odd\0size!")
    large.write_bytes(b"begin".ljust(10 << 20))
    fake_qemu.run("stat", file=[awkward, large])
    assert fake_qemu.member(awkward.name) == b"odd\0size!"
    assert len(fake_qemu.member("large")) == 10 << 20
    assert (fake_qemu.folder / "archive").read_bytes().index(b"begin") % 4096 == 0
    assert fake_qemu.argument("-m") == f"{512 + 3 * 10}M"


@pytest.mark.parametrize("line, message", [
    ("stta", "did you mean 'stat'?"),
    ("--modle zen4 stat", "did you mean '--model'?"),
    ("stat --modle zen4", "did you mean '--model'?"),
    ("stat --file /proc/cpuinfo", "give a copy"),
    ("stat --on kmv", "did you mean 'kvm'?"),
    ("stat --boot grub", "unknown boot path 'grub'"),
    ("stat --smp 0", "from 1 to 255"),
    ("stat --memory lots", "such as 512M"),
    ("stat --timeout nan", "seconds above 0"),
    ("--limit 5 info", "--timeout limits"),
    ("stat --timeout", "needs a value"),
    ("stat --model zen4", "use --on emulator"),
    ("stat --pin 0 --smp 2", "one for each virtual CPU"),
    ("stat --pin 8000", "may not run on CPU 8000"),
    ("stat --file absent", "cannot read 'absent'"),
    ("stat --file fake", "not a regular file"),
    ("stat --file answer --file fake/answer", "rename one"),
    ("stat --file huge", "more than 1 GiB"),
    ("stat --file large --memory 32M", "do not fit"),
    ("stat --file answer --log answer", "uses it for something else"),
    ("stat --log absent/log", "no folder 'absent'"),
    ("stat ./absent", "absent"),
    ("stat ; report log", "runs on the host"),
    ("\"stat 'loop\"", "never closed"),
])
def test_a_bad_request_is_refused_before_a_machine_starts(fake_qemu, tmp_path, line, message):
    (tmp_path / "answer").write_text("precious")
    for name, size in (("huge", 2 << 30), ("large", 40 << 20)):
        with open(tmp_path / name, "wb") as sparse:
            sparse.truncate(size)
    assert message in fake_qemu.run(line, status=2).stderr
    assert not fake_qemu.started
    assert (tmp_path / "answer").read_text() == "precious"


@pytest.mark.parametrize("name", usage.commands())
def test_every_command_has_help_that_needs_no_machine(name, tmp_path):
    shown = bareperf(name, "--help", env={"BAREPERF_CACHE": str(tmp_path)}).stdout
    assert shown.startswith("usage: ") and name in shown.splitlines()[0]
    assert not list(tmp_path.iterdir())


def test_the_overview_lists_commands_models_and_faults(tmp_path):
    shown = bareperf("help", env={"BAREPERF_CACHE": str(tmp_path)}).stdout
    for name in ("stat", "report", "--on MACHINE", "bulldozer", "dead-counter"):
        assert f"\n  {name} " in shown
    assert not list(tmp_path.iterdir())
    assert bareperf("help stat").stdout == bareperf("stat -h").stdout


def test_no_words_show_the_help_and_fail():
    assert "usage: bareperf" in bareperf(status=2).stderr
