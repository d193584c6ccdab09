"""Whole machines for the images, put together as a user of plain QEMU would."""

import contextlib
import functools
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

from bareperf_host import build
from bareperf_host.emulator import qemu as emulator
from support import ROOT, Log
from support.waiting import wait_until

OVMF = Path("/usr/share/OVMF")
TIME_LIMIT_SECONDS = 180
LOOP = "stat -e instructions,branches loop 1000"
LOOP_COUNTS = {"instructions": 2000, "branches": 1000}


def product(suffix):
    return build.product(f"bareperf.{suffix}")


@functools.cache
def cpu(model="skylake"):
    return emulator.command(model, [])


def stock_cpu(name):
    return ["qemu-system-x86_64", "-accel", "tcg", "-cpu", name]


def direct(text, kernel=None):
    return ["-kernel", kernel or build.kernel(), "-append", text]


def uefi(folder, flavour=""):
    shutil.copy(OVMF / f"OVMF_VARS_4M{flavour}.fd", folder / "vars.fd")
    code = OVMF / f"OVMF_CODE_4M{flavour}.fd"
    return ["-drive", f"if=pflash,format=raw,readonly=on,file={code}",
            "-drive", f"if=pflash,format=raw,file={folder / 'vars.fd'}"]


def usb(stick, options=""):
    return ["-drive", f"if=none,id=stick,format=raw,file={stick}{options}",
            "-device", "qemu-xhci", "-device", "usb-storage,drive=stick,bootindex=0"]


def mtool(name, stick, *arguments):
    """Runs one of mtools on the stick's first partition."""
    return subprocess.run([name, "-i", f"{stick}@@1M", *arguments], check=True,
                          env={"LC_ALL": "C.UTF-8"}, stdout=subprocess.PIPE).stdout


def put(stick, files):
    for name, content in files.items():
        (stick.parent / "upload").write_bytes(content)
        mtool("mcopy", stick, "-o", stick.parent / "upload", f"::/{name}")


def menu(seconds):
    """The stick's menu with another wait, for put(). -1 waits for a key."""
    text = (ROOT / "boot" / "grub.cfg").read_text()
    return {"boot/grub/grub.cfg": text.replace("timeout=3", f"timeout={seconds}").encode()}


def new_stick(folder, files=None, menu_seconds=0):
    """A copy of the built stick with FILES dropped on it. Most tests skip the menu's wait."""
    stick = Path(shutil.copy(product("img"), folder))
    put(stick, {**menu(menu_seconds), **(files or {})})
    return stick


def loader_stick(folder, program, files=None):
    """The stick with an EFI program in GRUB's place."""
    return new_stick(folder, {"EFI/BOOT/BOOTX64.EFI": program.read_bytes(), **(files or {})})


def wait_for(condition, what):
    """Asks seldom, as a look at a screen or a stick is costly."""
    return wait_until(condition, what, TIME_LIMIT_SECONDS, pause=0.2)


class Machine:
    """A running QEMU, whose one serial port, if it has one, goes to a file."""

    def __init__(self, folder, process, monitor):
        self.folder, self.process = folder, process
        self._monitor = monitor.makefile("rw")

    def ask(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._monitor,
              flush=True)
        answer = next(each for each in map(json.loads, self._monitor)
                      if "return" in each or "error" in each)
        assert "return" in answer, answer
        return answer["return"]

    def press(self, *keys):
        for key in keys:
            self.ask("send-key", keys=[{"type": "qcode", "data": key}])
            time.sleep(0.3)

    def screenshot(self):
        """The display's width and height, and three bytes a pixel."""
        self.ask("screendump", filename="screen.ppm")
        _, size, _, pixels = (self.folder / "screen.ppm").read_bytes().split(b"\n", 3)
        return (*map(int, size.split()), pixels)

    def serial(self):
        return (self.folder / "serial.log").read_bytes()

    def finish(self, status=0):
        """Waits for the image to switch the machine off. STATUS is QEMU's."""
        assert self.process.wait(TIME_LIMIT_SECONDS) == status


@contextlib.contextmanager
def started(folder, *devices, processor=None, board="q35", memory="256M", serial="isa-serial"):
    ours, theirs = socket.socketpair()
    ours.settimeout(TIME_LIMIT_SECONDS)
    argv = [*(processor or cpu()), "-machine", board, "-m", memory, "-nodefaults", "-nic", "none",
            "-display", "none", "-no-reboot", "-chardev", "file,id=log,path=serial.log",
            "-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "qmp,mode=control", *devices]
    if serial:
        argv += ["-device", f"{serial},chardev=log"]
    with ours, theirs, subprocess.Popen(argv, cwd=folder, stdin=subprocess.DEVNULL,
                                        pass_fds=[theirs.fileno()]) as process:
        try:
            theirs.close()
            machine = Machine(folder, process, ours)
            with contextlib.suppress(StopIteration, ConnectionError):  # It may be over already.
                machine.ask("qmp_capabilities")
            yield machine
        finally:
            process.kill()


def boot(folder, *devices, **options):
    """The log of a machine that switches itself off."""
    with started(folder, *devices, **options) as machine:
        machine.finish()
        return Log(machine.serial())
