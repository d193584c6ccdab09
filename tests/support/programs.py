"""Linux programs, whose reference is their own run under Linux."""

import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from .running import TIME_LIMIT_SECONDS, bareperf
from .workloads import output

# Debian's own programs, whatever else the caller has installed.
SYSTEM_PATH = {"PATH": "/usr/bin:/bin"}
STAT = "stat --warmup 0 -e instructions"


def snapshot(folder):
    """All that a program could change under FOLDER."""
    return {path: (path.lstat().st_mode, path.lstat().st_mtime_ns,
                   path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes())
            for path in [folder, *folder.rglob("*")]}


def natively(line, folder, environment=()):
    """In a copy of FOLDER."""
    words = shlex.split(line)
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "copy"), symlinks=True)
        return subprocess.run(words, executable=shutil.which(words[0], path=SYSTEM_PATH["PATH"]),
                              cwd=copy, env=dict(environment), stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=TIME_LIMIT_SECONDS)


def run_program(line, folder, options="", **keywords):
    return bareperf(f"{STAT} {options} {line}", cwd=folder, env=SYSTEM_PATH, **keywords)


def assert_native(line, folder, with_path=False, **machine):
    """Two runs give Linux's output and status and one count, which is returned, and leave no
    trace."""
    native, before = natively(line, folder, SYSTEM_PATH if with_path else {}), snapshot(folder)
    run = run_program(line, folder, "-r 2" + " --env PATH" * with_path,
                      status=int(native.returncode != 0), **machine)
    assert output(run).splitlines(True) == native.stdout.splitlines(True)
    assert output(run, stream=2) == native.stderr
    assert native.returncode == 0 or f"exited with status {native.returncode}" in run.stderr
    assert snapshot(folder) == before
    count = run.one("count")
    assert count["min"] == count["max"] > 0 and count["exact"]
    return count["value"]
