# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs clang-tidy on the model, in QEMU's tree and with QEMU's flags, for `make lint`."""

import json
import shlex
import subprocess
import sys

from bareperf_host import paths
from bareperf_host.emulator import build as emulator_build

OWN_LINES = json.dumps([{"name": f"pmu/{file.name}"} for file in emulator_build.MODEL.iterdir()])
TARGET = "../source/target/i386"


def compiler_flags(build):
    """Less the -f options, some of which only GCC has."""
    commands = json.loads((build / "compile_commands.json").read_text())
    words = shlex.split(next(entry["command"] for entry in commands if "/pmu/" in entry["file"]))
    return [word for word in words[1:words.index("-MD")] if not word.startswith("-f")]


def tidy(build, *arguments):
    done = subprocess.run(
        ["clang-tidy", "--quiet", f"--config-file={paths.ROOT}/.clang-tidy", "--header-filter=pmu/",
         f"--line-filter={OWN_LINES}", *arguments, "--", *compiler_flags(build), "-w"],
        cwd=build, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)


with emulator_build.built_tree() as tree:
    tidy(tree / "build",
         *(f"{TARGET}/pmu/{file.name}" for file in emulator_build.MODEL.glob("*.c")))
    # This holds instrument.inc. The analyser would spend minutes on QEMU's own part of it.
    tidy(tree / "build", "--checks=-clang-analyzer-*", f"{TARGET}/tcg/translate.c")
