"""Finds the built image, and in a checkout brings it up to date first."""

import functools
import os
import subprocess
import sys
from pathlib import Path

from . import packages, paths
from .errors import BadRequest, Unavailable, note

KERNEL = "bareperf.elf"

# make takes less than this to find that there is nothing to do.
QUIET_SECONDS = 2

# The compiler settings are meant for the user's workload, and the others for an outer make.
NOT_FOR_MAKE = ("CC", "CFLAGS", "CPPFLAGS", "LDFLAGS", "MAKEFLAGS", "MFLAGS", "MAKELEVEL")


def _make(target: str) -> None:
    """It waits for any other make in the tree: see mk/goals.mk."""
    environment = {name: value for name, value in os.environ.items() if name not in NOT_FOR_MAKE}
    command = [packages.tool("make", "build"), "-s", target]
    with subprocess.Popen(command, cwd=paths.ROOT, env=environment, stdin=subprocess.DEVNULL,
                          stdout=sys.stderr) as make:
        try:
            make.wait(QUIET_SECONDS)
        except subprocess.TimeoutExpired:
            note(f"building {target}")
            make.wait()
        finally:
            make.terminate()
    if make.returncode != 0:
        packages.require("build")
        raise Unavailable(f"cannot build {target}: see make's messages above")


@functools.cache
def product(name: str) -> Path:
    """The file build/NAME, which is also its make target. Another user's build is used as it is."""
    path = paths.BUILD / name
    if paths.in_checkout() and (not path.exists() or os.access(paths.BUILD, os.W_OK)):
        _make(str(path.relative_to(paths.ROOT)))
    if not path.is_file():
        raise Unavailable(f"{path} is missing: install bareperf again")
    return path


def kernel() -> Path:
    """The image as an ELF file: $BAREPERF_KERNEL if that is set."""
    chosen = os.environ.get("BAREPERF_KERNEL")
    if not chosen:
        return product(KERNEL)
    if not os.path.isfile(chosen):
        raise BadRequest(f"BAREPERF_KERNEL names '{chosen}', which is not a file")
    return Path(chosen).absolute()


def version() -> str:
    """The Makefile's VERSION, which `make install` copies into a file."""
    if not paths.in_checkout():
        return (paths.ROOT / "VERSION").read_text().strip()
    lines = (paths.ROOT / "Makefile").read_text().splitlines()
    return next(line for line in lines if line.startswith("VERSION")).split()[-1]
