# SPDX-License-Identifier: GPL-2.0-or-later
"""The cached build, on a stand-in for QEMU's source that takes a moment to build."""

import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from bareperf_host.emulator import build as emulator_build
from bareperf_host.errors import Unavailable

CONFIGURE = """#!/bin/sh
echo >>"$BAREPERF_CACHE/configured"
test ! -e "$BAREPERF_CACHE/broken" || exit 1
cat >build.ninja <<'END'
rule join
  command = cat $in >$out
build qemu-system-x86_64: join ../source/hooked ../source/target/i386/pmu/model.c
END
"""
SOURCE = {"VERSION": "10.0.3\n", "configure": CONFIGURE, "pythondeps.toml": "",
          "pc-bios/meson.build": "", "hooked": "plain\n", "target/i386/cpu.c": "",
          "configs/devices/x86_64-softmmu/default.mak": ""}
HOOKS = "--- a/hooked\n+++ b/hooked\n@@ -1 +1 @@\n-plain\n+hooked\n"


def pack(folder, **changes):
    for name, text in {**SOURCE, **changes}.items():
        file = folder / "qemu" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755)
    with tarfile.open(folder / "qemu.tar", "w") as tarball:
        tarball.add(folder / "qemu", "qemu")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    pack(tmp_path)
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "model.c").write_text("first\n")
    (tmp_path / "hooks.patch").write_text(HOOKS)
    monkeypatch.setattr(emulator_build, "MODEL", tmp_path / "model")
    monkeypatch.setattr(emulator_build, "HOOKS", tmp_path / "hooks.patch")
    monkeypatch.setenv("QEMU_SOURCE", str(tmp_path / "qemu.tar"))
    monkeypatch.setenv("BAREPERF_CACHE", str(tmp_path))
    return tmp_path


def times_configured(folder):
    return len((folder / "configured").read_text())


def test_runs_at_once_share_one_build(folder):
    with ThreadPoolExecutor() as pool:
        builds = [pool.submit(emulator_build.binary) for _ in range(4)]
    assert {build.result().read_text() for build in builds} == {"hooked\nfirst\n"}
    assert times_configured(folder) == 1


def test_a_changed_model_is_relinked_and_the_old_program_stays(folder):
    old = emulator_build.binary()
    (folder / "model" / "model.c").write_text("second\n")
    assert emulator_build.binary().read_text() == "hooked\nsecond\n"
    assert old.read_text() == "hooked\nfirst\n"
    assert times_configured(folder) == 1


def test_changed_hooks_get_a_new_tree(folder):
    emulator_build.binary()
    (folder / "hooks.patch").write_text(HOOKS.replace("+hooked", "+other"))
    assert emulator_build.binary().read_text() == "other\nfirst\n"


def test_a_build_that_stopped_halfway_is_begun_again(folder):
    (folder / "broken").touch()
    with pytest.raises(Unavailable, match="cannot configure QEMU"):
        emulator_build.binary()
    (folder / "broken").unlink()
    assert emulator_build.binary().read_text() == "hooked\nfirst\n"


def test_another_series_of_qemu_is_refused(folder):
    pack(folder, VERSION="9.2.0\n")
    with pytest.raises(Unavailable, match="needs the source of QEMU 10.0"):
        emulator_build.binary()
