"""scripts/setup, against stand-ins for the package manager."""

import shutil
import subprocess

import pytest

from support import ROOT

BASIC_TOOLS = ("dirname", "readlink", "sed", "uniq", "xargs", "sort", "grep", "env", "echo")


@pytest.fixture
def setup_with(tmp_path):
    """Runs the script with only basic tools and the given stand-ins, which log their calls."""
    def run(*arguments, **stand_ins):
        for name in BASIC_TOOLS:
            (tmp_path / name).symlink_to(shutil.which(name))
        for name, body in stand_ins.items():
            tool = tmp_path / name.replace("_", "-")
            tool.write_text(f'#!/bin/sh\necho "{tool.name} $*" >>{tmp_path}/calls\n{body}\n')
            tool.chmod(0o755)
        (tmp_path / "calls").touch()
        done = subprocess.run([ROOT / "scripts" / "setup", *arguments], text=True,
                              env={"PATH": str(tmp_path)}, capture_output=True)
        return done, (tmp_path / "calls").read_text()
    return run


def all_but(*missing):
    wanted = subprocess.check_output([ROOT / "scripts" / "setup", "--list", "build"], text=True)
    return "; ".join(f"echo {'config-files' if name in missing else 'installed'} {name}"
                     for name in wanted.split())


def test_only_what_is_missing_is_installed_through_sudo(setup_with):
    done, calls = setup_with("build", dpkg_query=all_but("nasm", "gcc"), apt_get="",
                             id="echo 1000", sudo='exec "$@"')
    assert done.returncode == 0 and "sudo apt-get -q update" in calls
    assert calls.endswith(" install --no-install-recommends gcc nasm\n")


def test_apt_is_left_alone_when_nothing_is_missing(setup_with):
    done, calls = setup_with("build", dpkg_query=all_but(), apt_get="")
    assert (done.returncode, done.stderr) == (0, "") and "apt-get" not in calls


def test_without_sudo_it_says_what_root_should_run(setup_with):
    done, calls = setup_with("build", dpkg_query=all_but("nasm"), apt_get="", id="echo 1000")
    assert done.returncode == 77 and "apt-get install nasm" in done.stderr
    assert "apt-get" not in calls


def test_without_apt_it_lists_the_packages(setup_with):
    done, _ = setup_with("build")
    assert done.returncode == 0 and " nasm " in done.stderr
