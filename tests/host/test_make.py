"""How make takes its goals: packages first, and never two makes at work on the same files."""

import os
import shutil
import subprocess
from collections import Counter

import pytest

from support import ROOT

ENVIRONMENT = {"PATH": os.environ["PATH"], "BAREPERF_SETUP": "no"}

# The pause gives a second make the time to start on the same file.
TINY_RULES = """
.PHONY: images run
all images: build/product
build/product:
\techo product >>steps; sleep 0.5; mkdir -p build; touch $@
run:
\tenv -u MAKEFLAGS make images; echo ran >>steps
server:
\t$(Q)sleep 5 >/dev/null 2>&1 & echo started >>steps
endless:
\t@echo begun; exec sleep 60
jobs:
\techo $(filter -j%,$(MAKEFLAGS)) >>steps
"""


def start(folder, *words):
    return subprocess.Popen(["timeout", "900", *words], cwd=folder, env=ENVIRONMENT, text=True,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)


@pytest.fixture
def tiny(tmp_path):
    """Runs makes at once, with the real handling of goals and tiny rules. Gives their steps."""
    for name, text in {"Makefile": (ROOT / "Makefile").read_text(), "mk/tiny.mk": TINY_RULES,
                       "mk/goals.mk": (ROOT / "mk" / "goals.mk").read_text(),
                       "scripts/setup": "#!/bin/sh\nsleep 0.2; echo setup >>steps\n"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "scripts" / "setup").chmod(0o755)

    def run(*lines):
        makes = [start(tmp_path, "make", *line.split()) for line in lines]
        assert [make.wait() for make in makes] == [0] * len(lines)
        return (tmp_path / "steps").read_text().split()
    return run


def test_packages_come_before_the_build(tiny):
    assert tiny("-j images all") == ["setup", "product"]


def test_two_makes_build_a_file_once(tiny):
    assert tiny("all", "build/product") == ["product"]


def test_goals_are_taken_in_their_order(tiny, tmp_path):
    assert tiny("-j all clean build/product") == ["product", "product"]
    assert (tmp_path / "build" / "product").exists()


def test_a_goal_that_runs_the_command_leaves_the_tree_to_its_make(tiny):
    assert tiny("run") == ["setup", "setup", "product", "ran"]


def test_a_server_that_a_recipe_starts_does_not_keep_the_lock(tiny, tmp_path):
    assert tiny("server") == ["started"]
    assert subprocess.run(["flock", "--nonblock", tmp_path, "true"]).returncode == 0


def test_a_make_that_is_told_to_end_takes_its_recipes_with_it(tiny, tmp_path):
    make = subprocess.Popen(["make", "endless"], cwd=tmp_path, env=ENVIRONMENT,
                            stdout=subprocess.PIPE)
    assert make.stdout.readline() == b"begun\n"
    make.terminate()
    make.communicate(timeout=30)


@pytest.mark.parametrize("value, jobs", [("17", 17), ("max", len(os.sched_getaffinity(0)))])
def test_jobs_in_the_environment_counts_if_it_is_a_number(tiny, monkeypatch, value, jobs):
    monkeypatch.setitem(ENVIRONMENT, "JOBS", value)
    assert tiny("jobs") == [f"-j{jobs}"]


@pytest.mark.slow
def test_mixed_goals_beside_the_host_command_compile_each_file_once(tmp_path):
    tree = shutil.copytree(ROOT, tmp_path / "tree",
                           ignore=shutil.ignore_patterns("build", ".git", "__pycache__"))
    compiler = tmp_path / "cc"
    compiler.write_text(f'#!/bin/sh\necho "$*" >>{tmp_path}/calls\nexec gcc "$@"\n')
    compiler.chmod(0o755)
    env = ["env", f"KERNEL_CC={compiler}"]
    runs = [start(tree, *env, "make", "-j8", "all", "images", "install", f"PREFIX={tmp_path}/usr"),
            start(tree, *env, "scripts/bareperf", "--on", "qemu", "--timeout", "60", "list")]
    outputs = [run.communicate()[0] for run in runs]
    assert "instructions" in outputs[1]
    calls = (tmp_path / "calls").read_text().splitlines()
    assert set(Counter(call for call in calls if " -c " in call).values()) == {1}
    assert runs[0].returncode == 0 and (tmp_path / "usr/lib/bareperf/build/bareperf.iso").exists()
