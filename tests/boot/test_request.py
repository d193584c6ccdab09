"""The image's own reading of requests, given as a file so that the host does not look at them."""

import re

import pytest

from support import bareperf
from support.workloads import assembly, error


def boot_with(tmp_path, content, status):
    conf = tmp_path / "bareperf.conf"
    conf.write_bytes(content if isinstance(content, bytes) else content.encode())
    return bareperf("origin=emulator", file=conf, status=status)


def test_with_no_command_it_runs_info_and_stat():
    assert [done["name"] for done in bareperf("origin=emulator").of("done")] == ["info", "stat"]


BAD_COMMANDS = {
    "stta": "did you mean 'stat'?",
    "stat -e cycels": "did you mean 'cycles'?",
    "stat --repaet 3": "did you mean '--repeat'?",
    "stat lopo": "did you mean 'loop'?",
    "stat loop ten": "whole number",
    "stat loop 1 2": "too many",
    "stat loop -e cycles": "options go before the workload",
    "stat chase 100G": "not enough memory",
    "stat -r 0": "from 1 to 100,000",
    "stat -r 100001": "from 1 to 100,000",
    "stat -C 1": "no CPU 1",
    "stat -x , -j": "not both",
    "stat --expect cycles": "EVENT OP NUMBER",
    "stat -e cycles --expect 'branches > 1'": "add it to -e",
    "stat --limit 0": "from 0.000001 to",
    "stat -e " + "cycles," * 4096 + "cycles": "4096",
    "record -c 5 -F 5": "not both",
    "record --pmi smoke": "nmi or vector",
    "record --call-graph orc": "fp, dwarf or lbr",
    "record --call-graph dwarf,2M": "from 1 to 1M",
    "record --call-graph dwarf -m 16K loop": "must have 20K",
    "record --call-graph lbr -b": "leave out -b",
    "record -j any,cnod": "did you mean 'cond'",
    "record -j in_tx": "there are any, any_call",
    "record -e cycles:pppp": "too many p",
    "exit=halt": "before the first command",
    "stat -e 'cycles": "quote is not closed",
}


def test_each_bad_command_is_explained_and_the_rest_still_run(tmp_path):
    run = boot_with(tmp_path, "\n".join([*BAD_COMMANDS, "stat loop 4"]), status=2)
    assert run.statuses() == [2] * len(BAD_COMMANDS) + [0]
    for command, explanation in enumerate(BAD_COMMANDS.values()):
        assert explanation in run.one("error", command=command)["message"]
    assert run.counts()["instructions"] == 8


def test_a_bad_setting_is_reported(tmp_path):
    run = boot_with(tmp_path, "orign=emulator\nexit=now stat empty", status=2)
    assert "did you mean 'origin'?" in run.stderr and "halt, poweroff, qemu" in run.stderr
    assert run.statuses() == [0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_from_another_editor_reads_the_same(tmp_path, encoding):
    text = "# Zähler\r\n\r\nAPIC=X2APIC\r\n  Stat -e Branches\tLoop 12 \r\n"
    run = boot_with(tmp_path, text.encode(encoding), status=0)
    assert run.machine["apic"] == "x2apic" and run.counts() == {"Branches": 12}


@pytest.mark.parametrize("content, cause", [
    (b"stat\0\0\0\1", "not a text file"), (b"#" * 2**20 + b"\nstat", "1,048,576"),
], ids=["binary", "huge"])
def test_a_file_that_is_no_request_runs_nothing(tmp_path, content, cause):
    run = boot_with(tmp_path, content, status=2)
    assert cause in run.stderr and not run.of("done")


def test_text_cannot_pass_for_a_record(tmp_path):
    forged = '{"bareperf":1,"type":"end","status":0}'
    run = boot_with(tmp_path, f"stat 'x\n{forged}\n\xe9\U0001f600\x1b[2J'", status=2)
    assert run.raw_log.count(b'{"bareperf":1,"type":"end"') == 1 and b"\x1b" not in run.raw_log
    assert f"{forged}\n\xe9\U0001f600" in run.one("error")["message"]


def test_list_and_help(tmp_path):
    run = boot_with(tmp_path, "list generic; list WORKLOADS; list 'br*-misses'; help; record -h", 0)
    encodings = {row["event"]: int(row["encoding"], 16) for row in run.of("event", command=0)}
    assert (encodings["instructions"], encodings["cache-misses"]) == (0x00c0, 0x412e)
    assert {"loop", "mix"} <= {row["name"] for row in run.of("workload", command=1)}
    assert "branch-misses" in [row["event"] for row in run.of("event", command=2)]
    assert "  stat    Count events" in run.stdout and "usage: record" in run.stdout


FAILING = "stat --expect branches==4 loop 5\n"


@pytest.mark.parametrize("name", ["ci.conf", "Bareperf.conf", "BAREPERF.CONF.txt"])
def test_a_conf_file_is_the_request_whatever_its_name(tmp_path, name):
    (tmp_path / name).write_text(FAILING)
    run = bareperf("origin=emulator", file=tmp_path / name, status=1)
    assert run.one("expect")["result"] == "fail"
    bareperf("image -o out.efi", name, cwd=tmp_path)
    assert b"bareperf.conf\0" in (tmp_path / "out.efi").read_bytes()
    assert b"info; stat\n" not in (tmp_path / "out.efi").read_bytes()


def test_no_file_is_silently_passed_over(tmp_path):
    for name, text in {"a.conf": FAILING, "b.conf": FAILING, "c.conf": "# none\n", "d": ""}.items():
        (tmp_path / name).write_text(text)
    for files, cause in [(["a.conf", "b.conf"], "could be the request"),
                         (["c.conf"], "none either"), (["d"], "no command to use")]:
        assert cause in bareperf("origin=emulator", file=files, cwd=tmp_path, status=2).stderr
    assert "are not run" in bareperf("list cycles", file="a.conf", cwd=tmp_path).stderr


def test_the_stated_number_of_files_is_taken(tmp_path):
    files = [f"{number}.dat" for number in range(1025)]
    for name in files:
        (tmp_path / name).write_text("x")
    assert bareperf("stat -e branches loop 5", file=files[1:], cwd=tmp_path).counts()
    assert "more than 1,024 files" in bareperf("stat", file=files, cwd=tmp_path, status=2).stderr


def test_messages_name_the_true_cause(tmp_path):
    names = [f"a_function_that_is_not_there_{number}" for number in range(30)]
    missing = assembly(tmp_path, "missing.asm",
                       "".join(f"extern {name}\n call {name}\n" for name in names))
    run = bareperf(f"stat stream 1T ; stat --limit 0.000001 loop 1000G ; stat {missing}",
                   status=124)
    assert "memory" in error(run, 0) and "limit of 0.000001 seconds" in error(run, 1)
    shown = re.findall(r"'(\w+)'", error(run, 2))
    assert set() < set(shown) < set(names) and f"and {30 - len(shown)} more" in error(run, 2)


def test_a_backslash_is_part_of_a_files_name(tmp_path):
    run = bareperf("stat -e instructions", assembly(tmp_path, "a\\b.asm", "nop"))
    assert run.one("count", benchmark="a\\b.asm")["value"] == 1
