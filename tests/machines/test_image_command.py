"""`bareperf image`, and the files that `make images` leaves."""

import hashlib
import json
import os
import shutil
import subprocess
import time

import pytest

from machines import board
from support import ROOT, bareperf

NOPS = "global workload_run\nworkload_run:\ntimes {} nop\nret\n"


def system_tool(*argv):
    return subprocess.run(argv, env={"PATH": "/usr/sbin:/sbin"}, check=True,
                          stdout=subprocess.PIPE).stdout


def test_the_stick_is_a_sound_gpt_disk_with_fat_first(tmp_path):
    table = json.loads(system_tool("sfdisk", "--json", board.product("img")))["partitiontable"]
    first = table["partitions"][0]
    assert table["label"] == "gpt" and first["start"] * 512 == 2**20
    with board.product("img").open("rb") as stick:
        stick.seek(2**20)
        (tmp_path / "fat").write_bytes(stick.read(first["size"] * 512))
    system_tool("fsck.fat", "-n", tmp_path / "fat")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["img", "iso", "efi"])
def test_the_same_input_gives_the_same_bytes(tmp_path, kind):
    made = []
    (tmp_path / "data.bin").write_bytes(b"data")
    (tmp_path / "nops.asm").write_text(NOPS.format(3))
    for scratch, zone in (tmp_path / "one", "UTC"), (tmp_path / "a=b @@2, c", "XYZ-13"):
        scratch.mkdir()
        os.utime(tmp_path / "data.bin", (len(zone) * 10**8,) * 2)
        bareperf(f"image -o out.{kind} --run 'stat nops.asm' data.bin", cwd=tmp_path,
                 env={"TZ": zone, "TMPDIR": str(scratch)})
        made.append(hashlib.sha256((tmp_path / f"out.{kind}").read_bytes()).digest())
        time.sleep(1)
    assert made[0] == made[1]


@pytest.mark.slow
def test_a_build_in_another_folder_gives_the_same_images(tmp_path):
    copy = tmp_path / "copy"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", "build", "__pycache__"))
    subprocess.run(["make", "-j2", "build/bareperf.img", "build/bareperf.iso"], cwd=copy,
                   check=True)
    differing = [kind for kind in ("elf", "efi", "img", "iso") if board.product(kind).read_bytes()
                 != (copy / "build" / f"bareperf.{kind}").read_bytes()]
    assert differing == []


@pytest.mark.parametrize("firmware", ["bios", pytest.param("uefi", marks=pytest.mark.slow)])
def test_sources_are_compiled_and_awkward_names_survive(tmp_path, firmware):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "one.asm").write_text(NOPS.format(1))
    (tmp_path / "spare.asm").write_text(NOPS.format(2))
    (tmp_path / "three.asm").write_text(NOPS.format(3))
    subprocess.run(["nasm", "-felf64", "three.asm", "-o", 'a:"b".o'], cwd=tmp_path, check=True)
    (tmp_path / "data.bin").write_bytes(b"data")
    bareperf("image -o stick.img src/one.asm spare.asm data.bin --run",
             "apic=x2apic stat -e instructions one.asm",
             "--run", "stat -e instructions 'a:\"b\".o'", cwd=tmp_path)
    stick = tmp_path / "stick.img"
    assert board.mtool("mtype", stick, "::/data.bin") == b"data"
    conf = board.mtool("mtype", stick, "::/bareperf.conf") + b"stat -e instructions spare.asm\n"
    board.put(stick, {"bareperf.conf": conf, **board.menu(seconds=0)})
    log = board.boot(tmp_path, *board.usb(stick),
                     *(board.uefi(tmp_path) if firmware == "uefi" else []))
    assert [count["value"] for count in log.of("count")] == [1, 3, 2]
    assert log.machine["apic"] == "x2apic"


@pytest.mark.parametrize("words, cause", [
    ("", "needs -o FILE"), ("-o old.vmdk", "must end in .img"), ("-o /dev/null", "no device"),
    ("-o old.img old.img", "something else"), ("-o old.img absent.bin", "cannot read"),
    ("-o old.img --run stta", "did you mean 'stat'"), ("-o old.img --run 'diff a b'", "the host"),
    ("-o old.img --run 'record --folded f'", "bareperf report"),
    ("-o old.img --run info .", "not a regular file"),
    ("-o old.img --run stat bareperf.conf", "whole request")])
def test_a_refusal_leaves_the_old_image(tmp_path, words, cause):
    old = bytes(510) + b"\x55\xaa BAREPERF"
    (tmp_path / "old.img").write_bytes(old)
    (tmp_path / "bareperf.conf").write_bytes(b"info")
    assert cause in bareperf(f"image {words}", cwd=tmp_path, status=2).stderr
    assert (tmp_path / "old.img").read_bytes() == old and len(list(tmp_path.iterdir())) == 2
