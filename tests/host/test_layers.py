"""mk/check-layers refuses each way of breaking the layout, in a copy of the tree."""

import shutil
import subprocess

import pytest

from support import BUILD, ROOT

HOST = "scripts/bareperf_host"


def check(tree, additions, library=BUILD / "libpmu.a"):
    for folder in ("boot", "kernel", "arch", "lib", "pmu", "emulator", HOST):
        shutil.copytree(ROOT / folder, tree / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in additions.items():
        (tree / name).parent.mkdir(exist_ok=True)
        with (tree / name).open("a") as source:
            source.write(f"{text}\n")
    return subprocess.run([ROOT / "mk/check-layers", library], cwd=tree, text=True,
                          capture_output=True)


def test_the_use_of_a_lower_folder_passes(tmp_path):
    done = check(tmp_path, {f"{HOST}/export/new.py": "import json\nfrom ..log import show",
                            "kernel/report/new.c": '#include "kernel/log/log.h"'})
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.slow
@pytest.mark.parametrize("file, header, complaint", [
    ("kernel/measure/runner.c", '"kernel/report/stat.h"', "may not use kernel/report/"),
    ("kernel/bench/run.c", '"kernel/sample/profile.h"', "may not use kernel/sample/"),
    ("kernel/bench/run.c", '"kernel/check/pmc.h"', "may not use kernel/check/"),
    ("kernel/measure/runner.c", "<kernel/report/stat.h>", "may not use kernel/report/"),
    ("kernel/workload/workload.c", '"kernel/workload/linux/space.h"', "may not use"),
    ("kernel/log/log.c", '"boot/handoff.h"', "may not use boot/"),
    ("kernel/log/log.c", '"../report/stat.h"', "may not use"),
    ("arch/cpu.c", '"kernel/log/log.h"', "may not use kernel/log/"),
    ("arch/cpu.c", '"pmu/pmu.h"', "may not use pmu/"),
    ("lib/sort.c", '"arch/cpu.h"', "may not use arch/"),
    ("kernel/new/thing.c", '"lib/base.h"', "kernel/new has no place"),
    ("kernel/log/status.h", '"kernel/log/log.h"', "cycle"),
    ("kernel/thing.c", '"lib/base.h"', "only file outside"),
    ("kernel/check/pmc.c", '"pmu/pmu.h"', "without pmu/"),
    ("pmu/plan.c", "<string.h>", "freestanding"),
    ("pmu/plan.c", '"lib/base.h"', "freestanding"),
    ("emulator/model/amd.c", '"../../pmu/registers.h"', "shares nothing"),
])
def test_a_planted_include_is_named(tmp_path, file, header, complaint):
    done = check(tmp_path, {file: f"#include {header}"})
    assert done.returncode == 1 and complaint in done.stderr and file in done.stderr


@pytest.mark.parametrize("files, complaint", [
    ({"log/new.py": "from ..export.junit import write"}, "log/new.py may not use export/"),
    ({"log/new.py": "def lazily():\n    from .. import (errors,\n cli)"}, "may not use cli/"),
    ({"log/new.py": "import bareperf_host.machines.kvm"}, "may not use machines/"),
    ({"new.py": "from .options import command"}, "new.py may not use options/"),
    ({"attic/new.py": ""}, "attic has no place in the order"),
    ({f"log/new{number}.py": "" for number in range(16)}, "log has more than 16 modules"),
])
def test_a_planted_module_is_named(tmp_path, files, complaint):
    done = check(tmp_path, {f"{HOST}/{name}": text for name, text in files.items()})
    assert done.returncode == 1 and complaint in done.stderr


def test_a_writable_global_in_the_library_is_named(tmp_path):
    subprocess.run(["gcc", "-c", "-x", "c", "-o", tmp_path / "global.o", "-"], check=True,
                   input=b"int planted;")
    done = check(tmp_path, {}, tmp_path / "global.o")
    assert done.returncode == 1 and "planted: pmu/ may have no writable globals" in done.stderr
