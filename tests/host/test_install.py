"""`make install` and `make deb`, used as a stranger would: no checkout, another folder, no root."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from bareperf_host.emulator import qemu as emulator
from bareperf_host.options import usage
from bareperf_host.options.machine import OVERVIEW
from bareperf_host.paths import cache
from support import ROOT, read_log
from support.perf import shares

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("install")]

NOBODY = 65534
MINE = "void workload_run(void) { __asm__ volatile(\".rept 100; nop; .endr\"); }\n"
EMBEDDER = "#include <pmu/pmu.h>\nint main(void) { return !pmu_result_text(PMU_OK); }\n"


@pytest.fixture(scope="module")
def top():
    """Holds both installations, made from a copy of the sources that is then deleted."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copytree(ROOT, folder / "checkout", ignore=shutil.ignore_patterns(
            "build", ".git", "__pycache__", ".*cache"))
        clean = {"PATH": os.environ["PATH"], "BAREPERF_SETUP": "no"}
        subprocess.run(["make", "install", "deb", f"PREFIX={folder}/my prefix"], env=clean,
                       cwd=folder / "checkout", check=True, umask=0o077)
        [package] = (folder / "checkout" / "build").glob("*.deb")
        subprocess.run(["dpkg-deb", "--raw-extract", package, folder / "deb"], check=True)
        shutil.rmtree(folder / "checkout")
        yield folder


class User:
    """Has a home in which the emulator is already cached, since building it takes minutes."""

    def __init__(self, prefix, home):
        self.prefix, self.home = prefix, home
        built = Path(emulator.command("skylake", [])[0])
        cached = home / ".cache/bareperf" / built.relative_to(cache())
        cached.parent.mkdir(parents=True)
        shutil.copy(built, cached)
        self.identity = {"user": NOBODY, "group": NOBODY} if os.getuid() == 0 else {}
        if self.identity:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home], check=True)

    def run(self, script):
        env = {"HOME": str(self.home), "PATH": f"{self.prefix}/bin:/usr/bin:/bin",
               "PREFIX": str(self.prefix), "PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig"}
        done = subprocess.run(["timeout", "600", "bash", "-eo", "pipefail", "-c", script],
                              cwd=self.home, env=env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, **self.identity)
        assert done.returncode == 0, done.stdout + done.stderr
        return done


@pytest.fixture(scope="module", params=["my prefix", "deb/usr"])
def user(top, request):
    return User(top / request.param, Path(tempfile.mkdtemp(dir=top)))


def test_it_counts_compiles_and_profiles(user):
    (user.home / "mine.c").write_text(MINE)
    done = user.run("bareperf --on emulator --log log stat ';' stat mine.c ';' "
                    "record -e instructions -c 10007 hotspots")
    assert "building" not in done.stderr
    log = read_log(user.home / "log")
    assert len(log.counts(0)) == 7
    assert 100 <= log.counts(1)["instructions"] <= 102
    shutil.copy(user.home / "perf.data", user.home.parent)
    assert shares(user.home.parent)["hot_70"] == pytest.approx(70, abs=1)


def test_it_makes_images_that_boot(user):
    user.run("for kind in img iso efi; do bareperf image -o mine.$kind --run 'stat empty'; done\n"
             "bareperf emulate --timeout 120 -- -cdrom mine.iso -serial stdio | tee cd.log")
    assert read_log(user.home / "cd.log").counts()["instructions"] == 0
    assert (user.home / "mine.efi").read_bytes().startswith(b"MZ")
    assert (user.home / "mine.img").read_bytes()[512:520] == b"EFI PART"


def test_the_library_links_through_pkg_config(user):
    (user.home / "embedder.c").write_text(EMBEDDER)
    user.run('eval "gcc embedder.c $(pkg-config --cflags --libs pmu)" && ./a.out')
    versions = user.run("bareperf --version; pkg-config --modversion pmu").stdout.split()
    assert versions[1] == versions[2]


def test_the_man_page_has_every_option(user):
    shown = user.run('MANPATH="$PREFIX/share/man" man --warnings bareperf')
    assert shown.stderr == ""
    for described in [OVERVIEW, *map(usage.find, usage.commands())]:
        assert all(spelling in shown.stdout for spelling in described.options)


def test_the_notices_of_the_font_and_the_event_names_are_installed(user):
    notices = user.prefix / "share/doc/bareperf/notices"
    assert "Redistribution and use" in (notices / "spleen").read_text()
    assert "Permission is hereby granted" in (notices / "libpfm4").read_text()


def test_completion_is_installed(user):
    user.run('. "$PREFIX/share/bash-completion/completions/bareperf"; complete -p bareperf')


def test_the_package_names_what_it_needs(top):
    control = (top / "deb/DEBIAN/control").read_text()
    assert "@" not in control and " qemu-system-x86," in control


def test_uninstall_leaves_no_file(top):
    shutil.copytree(top / "my prefix", top / "again", symlinks=True)
    subprocess.run(["make", "uninstall", f"PREFIX={top}/again"], cwd=ROOT, check=True)
    assert [path for path in (top / "again").rglob("*") if not path.is_dir()] == []
