"""Builds the emulator in the cache, once for each version of emulator/.

A tree of QEMU's source and objects is kept under a key of the hooks and the configuration, and the
finished programs under a key of the model too. So a change to the model costs only a relink.
"""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import debian_archive, packages, paths
from ..debian_archive import run
from ..errors import Unavailable, note

FILES = paths.ROOT / "emulator"
HOOKS, DEVICES, MODEL = FILES / "hooks.patch", FILES / "devices.mak", FILES / "model"
PROGRAM = "qemu-system-x86_64"
SERIES = "10.0."
CONFIGURE = (
    "--target-list=x86_64-softmmu", "--without-default-features", "--without-default-devices",
    "--with-devices-x86_64=bareperf", "--enable-tcg", "--enable-pixman", "--disable-fdt",
    "--disable-download", "--disable-docs", "--disable-tools", "--disable-werror",
    "--disable-debug-info", "--disable-install-blobs", "--disable-qom-cast-debug",
    "--disable-plugins", "--enable-slirp",
)
# Debian's tarball leaves out a test library and the firmware blobs, which the build asks for.
UNWANTED = {"pythondeps.toml": (r"^pycotap = .*", ""),
            "pc-bios/meson.build": (r"^if unpack_edk2_blobs", "if false")}
FIRMWARE_FOLDERS = ("/usr/share/qemu", "/usr/share/seabios")
PROGRESS = re.compile(r"\[(\d+)/(\d+)\]")
PROGRESS_STEP = 10


def _key(files: Iterable[Path], words: Iterable[str]) -> str:
    digest = hashlib.sha256(repr(list(words)).encode())
    for file in files:
        digest.update(repr((file.name, file.read_bytes())).encode())
    return digest.hexdigest()[:12]


def _model_files() -> list[Path]:
    """Without the hidden files that editors leave about."""
    return sorted(MODEL.glob("[!.#]*"))


def _fetch(tree: Path) -> None:
    with tempfile.TemporaryDirectory(dir=tree) as downloads:
        if os.environ.get("QEMU_SOURCE"):
            tarball = Path(os.environ["QEMU_SOURCE"]).absolute()
        elif shutil.which("apt-get"):
            note("fetching QEMU's source from Debian")
            archive = debian_archive.Archive(Path(downloads), with_sources=True)
            archive.unpack(["meson"], tree / "meson")
            tarball = archive.upstream_tarball("qemu")
        else:
            raise Unavailable("there is no apt to fetch QEMU with: set QEMU_SOURCE to a tarball "
                              f"of QEMU {SERIES}x from https://download.qemu.org/")
        (tree / "source").mkdir()
        run(["tar", "-xf", tarball, "--strip-components=1", "--no-same-owner"], tree / "source",
            f"unpack {tarball}")


def _adapt(source: Path) -> None:
    version = source / "VERSION"
    if not version.is_file() or not version.read_text().startswith(SERIES):
        raise Unavailable(f"the emulator needs the source of QEMU {SERIES}x: "
                          "set QEMU_SOURCE to such a tarball")
    for name, (pattern, replacement) in UNWANTED.items():
        text = (source / name).read_text()
        (source / name).write_text(re.sub(pattern, replacement, text, flags=re.MULTILINE))
    run(["patch", "-p1", "--fuzz=0", "-i", HOOKS], source, "apply the emulator's hooks to QEMU")
    shutil.copyfile(DEVICES, source / "configs/devices/x86_64-softmmu/bareperf.mak")


def _copy_model(tree: Path) -> None:
    """Leaves unchanged files alone, so that they are not compiled again."""
    target = tree / "source/target/i386/pmu"
    target.mkdir(exist_ok=True)
    for file in _model_files():
        copy = target / file.name
        if not copy.exists() or copy.read_bytes() != file.read_bytes():
            shutil.copyfile(file, copy)


def _with_meson(tree: Path) -> list[str]:
    """A prefix for commands, because Debian 12's own Meson is too old for QEMU."""
    return ["env", f"PYTHONPATH={tree}/meson/usr/lib/python3/dist-packages",
            f"PATH={tree}/meson/usr/bin{os.pathsep}{os.environ.get('PATH', os.defpath)}"]


def _prepare(tree: Path) -> None:
    """The marker comes last, so an interrupted preparation starts afresh."""
    marker = tree / "configured"
    if marker.exists():
        return
    note(f"building the emulator in {tree.parent}; this happens once and takes a few minutes")
    shutil.rmtree(tree, ignore_errors=True)
    (tree / "build").mkdir(parents=True)
    _fetch(tree)
    _adapt(tree / "source")
    _copy_model(tree)
    note("configuring QEMU")
    run([*_with_meson(tree), "../source/configure", f"--python={sys.executable}", *CONFIGURE],
        tree / "build", "configure QEMU")
    marker.touch()


def _compile(tree: Path) -> None:
    log = tree / "build.log"
    shown = -PROGRESS_STEP
    argv = [*_with_meson(tree), "NINJA_STATUS=[%f/%t] ", "ninja", PROGRAM]
    with log.open("w") as kept, subprocess.Popen(
            argv, cwd=tree / "build", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, errors="replace") as ninja:
        try:
            for line in ninja.stdout or ():
                kept.write(line)
                step = PROGRESS.match(line)
                percent = 100 * int(step[1]) // int(step[2]) if step else shown
                if shown + PROGRESS_STEP <= percent < 100:
                    shown = percent
                    note(f"compiling the emulator: {percent}%")
        except BaseException:
            ninja.terminate()
            raise
    if ninja.returncode != 0:
        raise Unavailable(f"the emulator did not compile: see {log}")


def _tree_key() -> str:
    return _key([HOOKS, DEVICES], CONFIGURE)


@contextlib.contextmanager
def built_tree() -> Iterator[Path]:
    """An up-to-date tree, with source/ and build/ in it, that no other run touches meanwhile."""
    cache = paths.cache("emulator")
    packages.require("emulator")
    if re.search(r"[\s:]", str(cache)):
        raise Unavailable(f"QEMU cannot be built in {cache}, which has a space or a colon in its "
                          "path: set BAREPERF_CACHE to another folder")
    tree = cache / f"tree-{_tree_key()}"
    with paths.locked(cache, "waiting for another run to finish building the emulator"):
        _prepare(tree)
        _copy_model(tree)
        _compile(tree)
        yield tree


def binary() -> Path:
    """The emulator, built first if the cache lacks it. It appears whole or not at all."""
    program = paths.cache("emulator") / f"qemu-{_key(_model_files(), [_tree_key()])}"
    if not program.exists():
        with built_tree() as tree:
            unfinished = program.with_name("unfinished")
            shutil.copy(tree / "build" / PROGRAM, unfinished)
            unfinished.replace(program)
    return program


def firmware_folders() -> list[str]:
    """Where SeaBIOS and QEMU's option ROMs are: the emulator's source has neither."""
    found = [folder for folder in FIRMWARE_FOLDERS if os.path.isdir(folder)]
    if not any(Path(folder, "bios-256k.bin").is_file() for folder in found):
        raise Unavailable(f"SeaBIOS is not installed; install it with: {packages.SETUP} emulator")
    return found
