"""What real machines do to a kernel, as far as QEMU can stage it."""

import re
import struct
import subprocess
import time
from pathlib import Path

import pytest

from machines import board
from machines.board import LOOP, LOOP_COUNTS
from support import Log

HERE = Path(__file__).parent
LOAD_ADDRESS = 0x200000
EVERY_CPU = "stat -a -e instructions,branches loop 1000"
SAMPLE = "record -e instructions -c 100003 hotspots"
DEBUG_EXIT = ["-device", "isa-debug-exit,iobase=0xf4"]
FIVE_LEVELS = ["-global", "x86_64-cpu.la57=on"]


def tool(folder, *argv):
    return subprocess.run(argv, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def acpi_table(folder, signature, body):
    (folder / signature).write_bytes(body)
    return ["-acpitable", f"sig={signature},data={signature}"]


def assert_staged_and_working(log):
    assert (log.machine["apic"], log.machine["paging_levels"]) == ("x2apic", 5)
    assert log.counts(cpu=0) == log.counts(cpu=1) == LOOP_COUNTS
    assert log.one("profile")["samples"] in (99, 100)


def test_entered_with_x2apic_and_five_level_paging_on(tmp_path):
    kernel = board.product("elf")
    symbols = {name: int(value, 16) for value, _, name
               in map(str.split, tool(tmp_path, "nm", kernel).splitlines())}
    offset = {name: symbols[name] - symbols["kernel_start"] for name in ("pvh_entry", "kernel_end")}
    tool(tmp_path, "objcopy", "-O", "binary", f"--pad-to={LOAD_ADDRESS + offset['kernel_end']}",
         kernel, "kernel.bin")
    tool(tmp_path, "nasm", "-felf64", f"-I{HERE}/", f"-DENTRY={LOAD_ADDRESS + offset['pvh_entry']}",
         HERE / "stage_direct.asm", "-o", "stage.o")
    tool(tmp_path, "ld", "-Ttext-segment=0x100000", f"--section-start=.kernel={LOAD_ADDRESS:x}",
         "stage.o", "-o", "stage.elf")
    assert_staged_and_working(board.boot(tmp_path, *FIVE_LEVELS, "-smp", "2",
                                         *board.direct(f"{EVERY_CPU}; {SAMPLE}", "stage.elf")))


@pytest.mark.slow
def test_uefi_with_x2apic_and_five_level_paging_on_still_saves(tmp_path):
    tool(tmp_path, "nasm", "-fwin64", f"-I{HERE}/", HERE / "stage_efi.asm", "-o", "stage.obj")
    tool(tmp_path, "ld", "-mi386pep", "--subsystem=10", "-e", "efi_main", "-s", "stage.obj",
         "-o", "stage.efi")
    stick = board.new_stick(tmp_path, {
        "stage.efi": (tmp_path / "stage.efi").read_bytes(),
        "bareperf.conf": f"{EVERY_CPU}\nsave run.log\n{SAMPLE}\n".encode(),
        "boot/grub/grub.cfg": b"chainloader /stage.efi\nboot\n"
                              b"chainloader /EFI/bareperf.efi\nboot\n"})
    board.boot(tmp_path, *FIVE_LEVELS, "-smp", "2", *board.uefi(tmp_path), *board.usb(stick))
    assert_staged_and_working(Log(board.mtool("mtype", stick, "::/run.log")))


def test_sparse_apic_ids_get_dense_numbers(tmp_path):
    """Three cores a socket leave id 3 out, and the CPUs that are not plugged in are listed too."""
    log = board.boot(tmp_path, "-smp", "5,maxcpus=9,sockets=3,cores=3", *board.direct(EVERY_CPU))
    assert log.machine["cpus"] == 5
    assert [log.counts(cpu=cpu) for cpu in range(5)] == [LOOP_COUNTS] * 5


def test_an_apic_id_above_255(tmp_path):
    log = board.boot(tmp_path, "-smp", "1,maxcpus=258,sockets=2,cores=129",
                     "-device", "bareperf-x86_64-cpu,socket-id=1,core-id=1,thread-id=0",
                     *board.direct(EVERY_CPU))
    assert (log.machine["cpus"], log.machine["apic"]) == (2, "x2apic")
    assert log.counts(cpu=1) == LOOP_COUNTS


@pytest.mark.slow
def test_a_cpu_that_does_not_start_is_left_out(tmp_path):
    madt = struct.pack("<II", 0xFEE00000, 0) + struct.pack("<BBBBI", 0, 8, 9, 77, 1)
    log = board.boot(tmp_path, "-smp", "2", *acpi_table(tmp_path, "APIC", madt),
                     *board.direct(EVERY_CPU))
    assert log.one("offline")["cpu"] == 2 and "(APIC id 77) is left out" in log.text
    assert log.counts(cpu=0) == log.counts(cpu=1) == LOOP_COUNTS
    assert log.end["status"] == 0


def test_no_pit_pic_hpet_or_keyboard(tmp_path):
    log = board.boot(tmp_path, *board.direct(f"{LOOP}; {SAMPLE}"),
                     board="q35,pit=off,pic=off,hpet=off,i8042=off")
    assert log.counts() == LOOP_COUNTS and log.one("profile")["samples"] in (99, 100)


@pytest.fixture(scope="module")
def host_tsc_hz(tmp_path_factory):
    """Plain QEMU hands the host's TSC through."""
    folder = tmp_path_factory.mktemp("tsc")
    (folder / "tsc.c").write_text('#include <stdio.h>\nint main(void) { printf("%llu", '
                                  "__builtin_ia32_rdtsc()); }")
    tool(folder, "gcc", "tsc.c", "-o", "tsc")
    ticks, start = int(tool(folder, "./tsc")), time.monotonic()
    time.sleep(1)
    return (int(tool(folder, "./tsc")) - ticks) / (time.monotonic() - start)


@pytest.mark.parametrize("machine, source", [("q35,pit=off", "ACPI timer"), ("pc,acpi=off", "PIT")])
def test_the_tsc_rate_is_measured_where_cpuid_has_none(tmp_path, host_tsc_hz, machine, source):
    with board.started(tmp_path, *DEBUG_EXIT, *board.direct("exit=qemu help"), board=machine,
                       processor=board.stock_cpu("qemu64")) as running:
        running.finish(status=1)
        found = Log(running.serial()).machine
    assert found["tsc_source"] == source
    assert found["tsc_hz"] == pytest.approx(host_tsc_hz, rel=0.2)


@pytest.mark.slow
def test_counting_needs_no_tsc_rate(tmp_path):
    unrated = [re.sub(r"tsc_khz:\w+", "tsc_khz:1", word) for word in board.cpu("zen2")]
    with board.started(tmp_path, *DEBUG_EXIT, *board.direct(f"exit=qemu info; {LOOP}"),
                       board="pc,acpi=off,pit=off", processor=unrated) as running:
        running.finish(status=1)
        log = Log(running.serial())
    assert log.machine["tsc_hz"] == 0 and "rate unknown" in log.text
    assert log.counts() == LOOP_COUNTS


def test_an_nmi_from_elsewhere_is_survived(tmp_path):
    with board.started(tmp_path, *board.direct("exit=halt info")) as running:
        board.wait_for(lambda: running.serial().endswith(b"switched off\r\n"), "the end")
        before = running.serial()
        running.ask("inject-nmi")
        time.sleep(0.5)
        assert running.ask("query-status")["running"] and running.serial() == before


def test_a_cpu_without_long_mode_is_told_so(tmp_path):
    with board.started(tmp_path, *board.direct(""), processor=board.cpu("k7")) as running:
        board.wait_for(lambda: b"no 64-bit mode" in running.serial(), "the message")


@pytest.mark.parametrize("port, setting", [(0x2F8, ""), (0x2F8, "console=ttyS1,9600n8"),
                                           (0x1230, "console=io,0x1230")])
def test_the_serial_port_is_probed_or_named(tmp_path, port, setting):
    decoy = ["-serial", "null"] if setting else []
    log = board.boot(tmp_path, *decoy, *board.direct(f"{setting} {LOOP}"),
                     serial=f"isa-serial,iobase={port}")
    assert log.counts() == LOOP_COUNTS


def test_the_spcr_outranks_the_probe(tmp_path):
    spcr = struct.pack("<B3x4BQ6xB21x", 0, 1, 8, 0, 1, 0x1230, 7)
    log = board.boot(tmp_path, "-serial", "null", *acpi_table(tmp_path, "SPCR", spcr),
                     *board.direct(LOOP), serial="isa-serial,iobase=0x1230")
    assert log.counts() == LOOP_COUNTS


@pytest.mark.parametrize("value, cause", [
    ("ttyUSB0", "takes ttyS0 to ttyS3"), ("ttyS2", "answers at I/O port 0x3e8"),
    ("mmio32,0x4000000", "answers at address 0x4000000")])
def test_a_bad_console_is_an_error_on_the_fallback(tmp_path, value, cause):
    log = board.boot(tmp_path, *board.direct(f"console={value} {LOOP}"))
    assert cause in log.one("error")["message"]
    assert log.end["status"] == 2 and log.counts() == LOOP_COUNTS


def test_with_no_console_at_all_it_still_runs(tmp_path):
    with board.started(tmp_path, *DEBUG_EXIT, serial=None,
                       *board.direct("exit=qemu stat --expect instructions==1 loop 9")) as running:
        running.finish(status=1 << 1 | 1)
