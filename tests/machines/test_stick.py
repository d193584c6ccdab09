"""The stick as a user meets it: edited, chosen from the menu and read off a screen."""

import contextlib
import re
import subprocess

import pytest

from machines import board, screens
from machines.board import LOOP, LOOP_COUNTS
from support import Log, bareperf
from support.workloads import assembly, output

FIRMWARE = ["bios", pytest.param("uefi", marks=pytest.mark.slow)]
NOTEPAD = f"# Zähler\r\n\r\nstat --nonsense\r\n{LOOP}\r\n"
LITTER = {".DS_Store": b"\0\1", "._bareperf.conf": b"\0\5\x16\7", "bareperf.conf~": b"check",
          "empty": b"", **{f"run-{number}.LOG": b"old" for number in range(3)}}


def plugged_in(folder, stick, firmware):
    return [*board.usb(stick), *(board.uefi(folder) if firmware == "uefi" else [])]


def assembled(folder, nops):
    (folder / "nops.asm").write_text(
        f"global workload_run\nworkload_run:\ntimes {nops} nop\nret\n")
    subprocess.run(["nasm", "-felf64", "nops.asm"], cwd=folder, check=True)
    return (folder / "nops.o").read_bytes()


@pytest.mark.parametrize("firmware", FIRMWARE)
def test_a_conf_from_notepad_runs_the_workloads_dropped_beside_it(tmp_path, firmware):
    names = ["My Nops.o", "it's $5; größer.o", "SHORT.O"]
    conf = NOTEPAD + "".join(f'stat -e instructions "{name.lower()}"\r\n' for name in names)
    stick = board.new_stick(tmp_path, {
        **LITTER, **{name: assembled(tmp_path, 10 + at) for at, name in enumerate(names)},
        "bareperf.conf": conf.encode("utf-16")})
    board.mtool("mmd", stick, "::/System Volume Information")
    log = board.boot(tmp_path, *plugged_in(tmp_path, stick, firmware))
    assert log.machine["boot"] == {"bios": "grub-bios", "uefi": "efi"}[firmware]
    assert log.one("error")["message"].startswith("bareperf.conf line 3: ")
    assert log.counts(command=1) == LOOP_COUNTS
    assert [log.counts(command=at)["instructions"] for at in (2, 3, 4)] == [10, 11, 12]
    assert log.end["status"] == 2


def test_save_explains_itself_on_bios(tmp_path):
    stick = board.new_stick(tmp_path, {"bareperf.conf": f"save run.log\nsave a/b\n{LOOP}".encode()})
    log = board.boot(tmp_path, *board.usb(stick))
    first, second = (error["message"] for error in log.of("error"))
    assert "UEFI mode" in first and "plain name" in second
    assert log.counts() == LOOP_COUNTS


@pytest.mark.slow
def test_with_no_serial_port_the_log_is_saved_beside_the_earlier_one(tmp_path):
    conf = ("stat -a --limit 60 -e instructions,branches loop 1000\nsave Run.log\n"
            "record --limit 60 -e instructions -c 10007 hotspots\n")
    stick = board.new_stick(tmp_path, {"bareperf.conf": conf.encode(), "run.log": b"earlier"})
    with board.started(tmp_path, *plugged_in(tmp_path, stick, "uefi"), "-smp", "2", memory="5G",
                       serial=None) as machine:
        machine.finish()
    assert board.mtool("mtype", stick, "::/run.log") == b"earlier"
    board.mtool("mcopy", stick, "::/Run-2.log", tmp_path / "saved.log")
    assert "hot_70" in bareperf("report saved.log", cwd=tmp_path).stdout
    assert Log((tmp_path / "saved.log").read_bytes()).counts(cpu=1) == LOOP_COUNTS


@pytest.mark.slow
def test_a_stick_that_cannot_be_written_is_an_error_in_the_log(tmp_path):
    stick = board.new_stick(tmp_path, {"bareperf.conf": f"save run.log\n{LOOP}".encode()})
    log = board.boot(tmp_path, *board.uefi(tmp_path), *board.usb(stick, ",readonly=on"))
    assert "cannot save the log as 'run.log'" in log.one("error")["message"]
    assert log.counts() == LOOP_COUNTS


def files_on(stick):
    return board.mtool("mdir", stick, "-b").decode().replace("::/", "").split()


@pytest.mark.slow
def test_a_hang_keeps_what_was_finished_with_no_save_and_no_serial_port(tmp_path):
    assembly(tmp_path, "hang.asm", "cli\n jmp $")
    bareperf("image -o stick.img --run", f"{LOOP}; stat -e branches loop 77; stat hang.asm",
             cwd=tmp_path)
    stick = tmp_path / "stick.img"

    def has_two_results():
        with contextlib.suppress(subprocess.CalledProcessError):
            log = board.mtool("mtype", stick, "::/results.log")
            return re.search(rb'"type":"done","command":1.*\n', log)

    with board.started(tmp_path, *plugged_in(tmp_path, stick, "uefi"), serial=None):
        board.wait_for(has_two_results, "two results")
    board.mtool("mcopy", stick, "::/results.log", tmp_path)
    report = bareperf("report results.log", cwd=tmp_path, status=3)
    assert re.findall(r"value=(\d+)", report.stdout) == ["2000", "1000", "77"]
    assert "unverified" in report.stderr


@pytest.mark.slow
@pytest.mark.parametrize("conf, logs", [
    ("save mine.log\nexit=poweroff\ninfo", ["mine.log"]), ("autosave=off info", []),
    ("apic=x2apic info", [])])
def test_the_file_names_the_log_or_does_without(tmp_path, conf, logs):
    stick = board.new_stick(tmp_path, {"bareperf.conf": conf.encode()})
    log = board.boot(tmp_path, *plugged_in(tmp_path, stick, "uefi"))
    assert log.end["status"] == 0 and (log.machine["apic"] == "x2apic") == ("x2apic" in conf)
    assert [name for name in files_on(stick) if name.endswith(".log")] == logs


@pytest.mark.slow
def test_the_survey_entry_leaves_a_log_that_stages_the_cpu(tmp_path):
    stick = board.new_stick(tmp_path)
    board.put(stick, {name: b"set default=6\n" + text for name, text in board.menu(0).items()})
    with board.started(tmp_path, *plugged_in(tmp_path, stick, "uefi"), serial=None,
                       processor=board.cpu("zen4")) as machine:
        machine.finish()
    board.mtool("mcopy", stick, "::/results.log", tmp_path)
    assert "safe to rely on" in bareperf("report results.log", cwd=tmp_path).stdout
    assert bareperf("info", model="results.log", cwd=tmp_path).one("pmu")["core"] == "Zen 4"


def test_every_line_of_the_sticks_own_file_can_be_uncommented(tmp_path):
    stick = board.new_stick(tmp_path)
    assert "README.txt" in files_on(stick) and stick.read_bytes()[462] == 0x80
    commented = board.mtool("mtype", stick, "::/bareperf.conf")
    conf = re.sub(rb"(?m)^# (save \S+$|\w+=)", rb"\1", commented)
    board.put(stick, {"bareperf.conf": conf.replace(b"ttyS1", b"ttyS0")})
    log = board.boot(tmp_path, *board.usb(stick), "-smp", "2")
    assert log.statuses() == [2, 0, 0] and "UEFI mode" in log.one("error")["message"]
    assert len(log.of("pmu")) == 1, "cautious=on follows `save`"


def test_the_last_screen_sums_up_what_has_scrolled_away(tmp_path):
    conf = b"colour=on\nstta\nstat --expect branches==1 loop 2\nstat --nonsense\ncheck"
    stick = board.new_stick(tmp_path, {"bareperf.conf": b"cautious=on exit=halt " + conf})
    board.put(stick, {name: b"set default=5\n" + text for name, text in board.menu(0).items()})
    summary = ("line 1: unknown setting", "line 2: unknown command", "command 2, stat: a check",
               "line 4: unknown option", "4 commands, 3 failed; status 2", "no log was kept")

    def shows_all():
        screen = screens.vga_text(machine)
        return all(words in screen for words in (*summary, "switched off"))

    with board.started(tmp_path, *board.usb(stick), "-device", "VGA", serial=None) as machine:
        board.wait_for(shows_all, "the summary on the last screen")


def choose(machine, entry):
    board.wait_for(lambda: "Cautious" in screens.vga_text(machine), "the menu")
    machine.press(*["down"] * entry, "ret")


@pytest.mark.slow
@pytest.mark.parametrize("entry, commands", [(1, ["info", "stat"]), (2, ["record"]),
                                             (3, ["check"])])
def test_the_menu_offers_other_commands(tmp_path, entry, commands):
    stick = board.new_stick(tmp_path, {"bareperf.conf": b"help"}, menu_seconds=-1)
    with board.started(tmp_path, *board.usb(stick), "-device", "VGA") as machine:
        choose(machine, entry)
        machine.finish()
        log = Log(machine.serial())
    assert [done["name"] for done in log.of("done")] == commands and log.end["status"] == 0


def test_cautious_mode_has_one_cpu_and_vga_text(tmp_path):
    conf = b"exit=halt stat -a -e branches loop 4321"
    stick = board.new_stick(tmp_path, {"bareperf.conf": conf}, menu_seconds=-1)
    with board.started(tmp_path, *board.usb(stick), "-device", "VGA", "-smp", "2") as machine:
        choose(machine, 5)
        board.wait_for(lambda: "switched off" in screens.vga_text(machine), "the end")
        assert "4,321" in screens.vga_text(machine)
        assert [count["cpu"] for count in Log(machine.serial()).of("count")] == [0]


@pytest.mark.parametrize("firmware, display, font", [
    ("bios", "VGA", {}),
    pytest.param("uefi", "VGA,xres=3840,yres=2160,refresh_rate=30000,vgamem_mb=64",
                 {"width": 12, "height": 24, "scale": 2}, marks=pytest.mark.slow)])
def test_the_screen_ends_full_of_the_last_text(tmp_path, firmware, display, font):
    stick = board.new_stick(tmp_path, {"bareperf.conf": b"exit=halt help stat; help; info; stat"})
    with board.started(tmp_path, *plugged_in(tmp_path, stick, firmware), "-device",
                       display) as machine:
        board.wait_for(lambda: machine.serial().endswith(b"switched off\r\n"), "the end")
        sent = [line.rstrip() for line in machine.serial().decode(errors="replace").split("\r\n")
                if not line.startswith('{"bareperf"')]

        def shows_the_end():
            shown = screens.framebuffer_lines(machine, **font)
            return shown == sent[-len(shown):] and shown

        shown = "\n".join(board.wait_for(shows_the_end, "the text on the screen"))
    assert "booted by" in shown and "branch-misses" in shown


@pytest.mark.slow
@pytest.mark.parametrize("firmware", FIRMWARE)
def test_a_dynamic_program_is_packed_with_its_files_and_its_input(tmp_path, firmware):
    (tmp_path / "words").write_text("pear\napple\n")
    line = "stat -e instructions sh -c 'sort words - | tr a-z A-Z'"
    live = bareperf(line, cwd=tmp_path, stdin=b"fig\n")
    made = bareperf("image -o stick.img --run", line, cwd=tmp_path, stdin=b"fig\n")
    for name in ("/libc.so.6 (", "/sort (", f"{tmp_path}/words (11 bytes)", "standard input (4 "):
        assert name in made.stderr
    (tmp_path / "words").unlink()
    board.put(tmp_path / "stick.img", board.menu(0))
    log = board.boot(tmp_path, *plugged_in(tmp_path, tmp_path / "stick.img", firmware))
    assert output(log) == b"APPLE\nFIG\nPEAR\n" and log.counts() == live.counts()
