"""A bareperf.conf that was written for the release, and each value of its settings."""

import subprocess

import pytest

from release.kept import FIXTURES, WORKLOADS
from support import KERNEL, Log, bareperf
from support.cable import running
from support.waiting import wait_until
from support.running import TIME_LIMIT_SECONDS

CONF = FIXTURES / "conf" / "bareperf.conf"
FILES = {"my #1; bytes.o": "bytes.o", "interface.o": "interface.o", "program": "program",
         "data.txt": "data.txt"}
BOARD = ("-nic none -no-reboot -machine sata=off -serial file:first -serial file:second "
         "-device isa-debug-exit,iobase=0xf4,iosize=4")


def archive(files):
    """In cpio's newc format, whose header has the mode second and the two sizes 7th and 12th."""
    packed = b""
    for name, content in {**files, "TRAILER!!!": b""}.items():
        header = (0, 0o100644, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0)
        for part in b"070701" + b"%08x" * 13 % header + name.encode() + b"\0", content:
            packed += part + bytes(-len(part) % 4)
    return packed


def board(folder, conf):
    """QEMU's arguments for a boot with two serial ports, and no setting but the file's."""
    files = {name: (WORKLOADS / source).read_bytes() for name, source in FILES.items()}
    (folder / "files.cpio").write_bytes(archive({"bareperf.conf": conf, **files}))
    return [*BOARD.split(), "-initrd", "files.cpio", "-kernel", str(KERNEL)]


def machine(folder, conf):
    return ["emulate", "--smp=2", "--", *board(folder, conf)]


def ports(folder):
    return [(folder / name).read_bytes() for name in ("first", "second")]


@pytest.mark.parametrize("encoding, line_end", [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_the_file_is_read_as_the_release_read_it(tmp_path, encoding, line_end):
    conf = CONF.read_text().replace("\n", line_end).encode(encoding)
    bareperf(*machine(tmp_path, conf), cwd=tmp_path, status=0)
    first, second = ports(tmp_path)
    log = Log(second)
    assert first == b"" and log.machine["apic"] == "x2apic"
    assert [record["cpu"] for record in log.of("pmu")] == [0], "cautious=on starts no other CPU"
    assert [(done["name"], done["status"]) for done in log.of("done")] == [
        ("info", 0), *[("stat", 0)] * 9, ("stat", 2), ("record", 0), ("list", 0), ("check", 0),
        ("help", 0)]
    assert [(count["event"], count["value"]) for count in log.of("count")] == [
        ("instructions", 2000),
        *(("branches", turns) for turns in (1000, 2000, 16, 3000, 400, 500)),
        ("taken", 600), ("branches", 10), ("branches", 700)]
    assert "400;;branches;" in log.text
    assert [each["result"] for each in log.of("expect")] == ["pass", "pass"]
    assert log.one("profile")["samples"] == 200_000 // 10007


@pytest.mark.parametrize("console", ["io,0x2f8", "COM2,9600n8", "uart8250,io,0x2f8,115200"])
def test_a_console_is_chosen_and_qemu_gets_the_status(tmp_path, console):
    conf = f"console={console} exit=qemu\nstat -e branches --expect branches==0 loop 1"
    bareperf(*machine(tmp_path, conf.encode()), cwd=tmp_path, status=2 * 1 + 1)
    first, second = ports(tmp_path)
    assert first == b"" and Log(second).end["status"] == 1


def test_console_none_writes_to_no_port(tmp_path):
    bareperf(*machine(tmp_path, b"console=none exit=poweroff\ninfo"), cwd=tmp_path)
    assert ports(tmp_path) == [b"", b""]


def test_exit_halt_leaves_the_machine_on(tmp_path):
    (tmp_path / "first").touch()
    with running(*machine(tmp_path, b"exit=halt\ninfo"), cwd=tmp_path) as command:
        wait_until(lambda: b'"type":"end"' in (tmp_path / "first").read_bytes())
        with pytest.raises(subprocess.TimeoutExpired):
            command.wait(0.5)


@pytest.mark.parametrize("value, origin", [("auto", "hardware"), ("emulator", "emulator")])
def test_origin_labels_a_cpu_that_passes_for_hardware(tmp_path, value, origin):
    conf = f"origin={value} exit=poweroff\nlist workloads".encode()
    subprocess.run(["qemu-system-x86_64", "-machine", "q35", "-nodefaults", "-display", "none",
                    "-cpu", "qemu64,-hypervisor,tcg-cpuid=off", *board(tmp_path, conf)],
                   cwd=tmp_path, check=True, timeout=TIME_LIMIT_SECONDS)
    assert Log(ports(tmp_path)[0]).machine["origin"] == origin


def test_the_command_line_overrides_the_file_whose_other_values_are_accepted(tmp_path):
    (tmp_path / "bareperf.conf").write_text(
        "console=mmio32,0xfe030000 console=mmio,0xfe030000 console=/dev/ttyS3 console=auto\n"
        "exit=auto apic=x2apic cautious=on\nstat -a -e branches loop 5\n")
    run = bareperf("console=ttyS0 apic=auto cautious=off", file="bareperf.conf", smp=2,
                   cwd=tmp_path)
    assert run.machine["apic"] == "xapic" and run.one("total")["value"] == 2 * 5
