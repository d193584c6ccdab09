"""mk/check-layers refuses each way of breaking the layout, in a copy of the tree."""

import shutil
import subprocess

import pytest

from support import BUILD, ROOT

PLANTED = {
    "upwards": ("kernel/measure/runner.c", "kernel/report/stat.h", "order of the folders"),
    "sideways": ("kernel/bench/run.c", "kernel/sample/profile.h", "order of the folders"),
    "into-a-form": ("kernel/workload/workload.c", "kernel/workload/linux/space.h", "order"),
    "below-the-kernel": ("arch/cpu.c", "kernel/log/log.h", "order of the folders"),
    "library-from-arch": ("arch/cpu.c", "pmu/pmu.h", "order of the folders"),
    "unknown-folder": ("kernel/new/thing.c", "lib/base.h", "kernel/new/thing.c"),
    "cycle": ("kernel/log/status.h", "kernel/log/log.h", "cycle"),
    "loose-file": ("kernel/thing.c", "lib/base.h", "only file outside"),
    "check-uses-the-library": ("kernel/check/pmc.c", "pmu/pmu.h", "without pmu/"),
}


def check(tree):
    return subprocess.run([ROOT / "mk/check-layers", BUILD / "libpmu.a"], cwd=tree, text=True,
                          capture_output=True)


@pytest.fixture
def tree(tmp_path):
    for folder in ("boot", "kernel", "arch", "lib", "pmu", "emulator"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_include_is_named(tree, name):
    file, header, complaint = PLANTED[name]
    assert check(tree).returncode == 0
    (tree / file).parent.mkdir(exist_ok=True)
    with (tree / file).open("a") as source:
        source.write(f'#include "{header}"\n')
    done = check(tree)
    assert done.returncode == 1 and complaint in done.stderr
