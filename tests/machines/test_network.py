"""The folder for network boot, served by QEMU's own TFTP server."""

import pytest

from machines import board
from support import bareperf
from support.workloads import assembly

IPXE = "/usr/lib/ipxe/ipxe.efi"


def served(folder, first_file):
    assembly(folder, "nops.asm", "times 17 nop")
    (folder / "tftp").mkdir()
    bareperf("image -o tftp/rack/ --run", "exit=poweroff stat -e instructions nops.asm", cwd=folder)
    return ["-netdev", f"user,id=net,restrict=on,tftp=tftp,bootfile=rack/{first_file}",
            "-L", "/usr/lib/ipxe/qemu", "-device", "e1000,netdev=net,bootindex=1"]


@pytest.mark.slow
def test_ipxe_boots_it_on_bios(tmp_path):
    log = board.boot(tmp_path, *served(tmp_path, "boot.ipxe"))
    assert log.machine["boot"] == "ipxe-bios" and log.counts() == {"instructions": 17}


@pytest.mark.slow
@pytest.mark.parametrize("first_file, loader", [("boot.ipxe", ["-kernel", IPXE]),
                                                ("bareperf.efi", [])])
def test_ipxe_or_the_firmware_alone_boots_it_on_uefi(tmp_path, first_file, loader):
    log = board.boot(tmp_path, *board.uefi(tmp_path), *loader, *served(tmp_path, first_file))
    assert log.machine["boot"] == "efi" and log.counts() == {"instructions": 17}


def test_only_its_own_files_are_replaced(tmp_path):
    (tmp_path / "notes").write_text("mine")
    for _ in range(2):
        bareperf("image -o .", cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "bareperf.cpio", "bareperf.efi", "bareperf.mb", "boot.ipxe", "notes"]
    (tmp_path / "boot.ipxe").write_text("#!ipxe\nshell\n")
    assert "did not make it" in bareperf("image -o ./", cwd=tmp_path, status=2).stderr
    assert "not a folder" in bareperf("image -o notes/", cwd=tmp_path, status=2).stderr
    assert (tmp_path / "boot.ipxe").read_text() == "#!ipxe\nshell\n"
