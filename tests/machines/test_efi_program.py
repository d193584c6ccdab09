"""bareperf.efi by itself, without GRUB."""

import re
import struct
import subprocess

import pytest

from machines import board
from machines.board import LOOP, LOOP_COUNTS
from support import bareperf

TEST_KEY = "/usr/share/ovmf/PkKek-1-snakeoil"
SECURE_BOARD = "q35,smm=on"
SECURE_FLASH = ["-global", "driver=cfi.pflash01,property=secure,value=on"]


def test_it_suits_firmware_with_strict_no_execute_rules():
    described = subprocess.run(["objdump", "-p", board.product("efi")], check=True, text=True,
                               stdout=subprocess.PIPE).stdout
    assert "NX_COMPAT" in described and re.search(r"SectionAlignment\s+00001000", described)
    content = board.product("efi").read_bytes()
    header, = struct.unpack_from("<I", content, 0x3C)
    count, optional_size = struct.unpack_from("<H12xH", content, header + 6)
    sections = list(struct.iter_unpack("<12xI20xI",
                                       content[header + 24 + optional_size:][:40 * count]))
    writable_and_executable = 0xA0000000
    assert sections and all(address % 4096 == 0 and ~flags & writable_and_executable
                            for address, flags in sections)


@pytest.mark.slow
def test_the_uefi_shell_passes_it_commands(tmp_path):
    stick = board.new_stick(tmp_path, {"bareperf.conf": b"help",
                                       "startup.nsh": f"fs0:\\EFI\\bareperf {LOOP}\r\n".encode()})
    board.mtool("mdel", stick, "::/EFI/BOOT/BOOTX64.EFI")
    assert board.boot(tmp_path, *board.uefi(tmp_path), *board.usb(stick)).counts() == LOOP_COUNTS


def secure_machine(folder, program):
    return [*board.uefi(folder, ".snakeoil"), *SECURE_FLASH,
            *board.usb(board.loader_stick(folder, program, {"bareperf.conf": LOOP.encode()}))]


@pytest.mark.slow
@pytest.mark.parametrize("own_request", [False, True])
def test_signed_it_boots_with_secure_boot_on(tmp_path, own_request):
    if own_request:
        bareperf("image -o own.efi --run", "stat -e branches loop 7", cwd=tmp_path)
    subprocess.run(["openssl", "rsa", "-passin", "pass:snakeoil", "-in", f"{TEST_KEY}.key",
                    "-out", "key"], cwd=tmp_path, check=True)
    signing = subprocess.run(["sbsign", "--key", "key", "--cert", f"{TEST_KEY}.pem", "--output",
                              "signed.efi", "own.efi" if own_request else board.product("efi")],
                             cwd=tmp_path, check=True, capture_output=True, text=True)
    assert "warning" not in signing.stderr
    log = board.boot(tmp_path, *secure_machine(tmp_path, tmp_path / "signed.efi"),
                     board=SECURE_BOARD)
    assert log.counts() == ({"branches": 7} if own_request else LOOP_COUNTS)


@pytest.mark.slow
def test_unsigned_that_firmware_refuses_it(tmp_path):
    with board.started(tmp_path, *secure_machine(tmp_path, board.product("efi")),
                       board=SECURE_BOARD) as machine:
        board.wait_for(lambda: b"Access Denied" in machine.serial(), "the refusal")
        assert b'"bareperf"' not in machine.serial()
