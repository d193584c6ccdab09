"""Every way in gives the same counts, and each medium boots where a user would put it."""

import re
import subprocess

import pytest

from machines import board
from machines.board import LOOP, LOOP_COUNTS
from support import Log, bareperf

SLOW = pytest.mark.slow


@pytest.mark.parametrize("path", ["grub-bios", pytest.param("grub-uefi", marks=SLOW),
                                  pytest.param("efi", marks=SLOW)])
def test_each_boot_path_counts_as_the_direct_one(path):
    request = f"{LOOP} ; stat -e instructions,branches -C 1 mix"
    direct, other = bareperf(request, smp=2), bareperf(request, smp=2, boot=path)
    assert (direct.machine["boot"], other.machine["boot"]) == ("direct", path)
    assert other.counts(command=0) == LOOP_COUNTS
    assert other.counts(command=1) == direct.counts(command=1)


@SLOW
@pytest.mark.parametrize("firmware", ["bios", "uefi"])
def test_the_cd_ends_by_itself_under_plain_qemu(tmp_path, firmware):
    subprocess.run(["qemu-system-x86_64", "-nic", "none", "-display", "none",
                    "-serial", "file:serial.log", "-cdrom", board.product("iso"),
                    *(board.uefi(tmp_path) if firmware == "uefi" else [])],
                   cwd=tmp_path, check=True, timeout=board.TIME_LIMIT_SECONDS)
    raw = (tmp_path / "serial.log").read_bytes()
    assert re.search(rb'^{"bareperf":1,"type":"end","status":77,', raw, re.MULTILINE)
    assert Log(raw).machine["boot"] == f"grub-{firmware}"
    assert [done["name"] for done in Log(raw).of("done")] == ["info", "stat"]


@pytest.mark.parametrize("path", ["direct", pytest.param("grub-uefi", marks=SLOW),
                                  pytest.param("efi", marks=SLOW)])
def test_memory_above_4_gib_is_found(path):
    run = bareperf(f"stat -a {LOOP.removeprefix('stat')}", memory="8G", smp=2, boot=path)
    assert 7.9 < run.machine["memory"] / 2**30 < 8
    assert run.counts(cpu=0) == run.counts(cpu=1) == LOOP_COUNTS


@SLOW
def test_bochs_has_a_pmu_that_is_advertised_and_dead(tmp_path):
    bareperf("image -o cd.iso --run", "origin=emulator exit=poweroff stat", cwd=tmp_path)
    (tmp_path / "continue").write_text("c\nquit\n")
    (tmp_path / "bochsrc").write_text("""
        display_library: term
        megs: 128
        cpu: model=corei7_skylake_x, ips=4000000, ignore_bad_msrs=1, reset_on_triple_fault=0
        romimage: file=/usr/share/bochs/BIOS-bochs-latest
        vgaromimage: file=/usr/share/vgabios/vgabios.bin
        ata0-master: type=cdrom, path=cd.iso, status=inserted
        boot: cdrom
        com1: enabled=1, mode=file, dev=serial.log
        sound: driver=dummy
        speaker: enabled=0
        panic: action=fatal
        log: bochs.log
    """)
    subprocess.run(["/usr/bin/bochs", "-q", "-f", "bochsrc", "-rc", "continue"], cwd=tmp_path,
                   env={"TERM": "xterm", "PATH": "/usr/bin:/bin"}, stdin=subprocess.DEVNULL,
                   capture_output=True, timeout=board.TIME_LIMIT_SECONDS)
    log = Log((tmp_path / "serial.log").read_bytes())
    assert (log.machine["origin"], log.end["status"]) == ("emulator", 77)
    assert not log.one("pmu")["usable"] and "advertised" in log.one("pmu")["reason"]
    assert log.counts() == {}
