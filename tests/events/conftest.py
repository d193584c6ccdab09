"""The library's parser as a host program, with or without Intel's lists in its tables."""

import os
import subprocess
from typing import NamedTuple

import pytest

from support import ROOT, data_path

SOURCES = [*ROOT.glob("pmu/events/*.c"), ROOT / "tests/events/encode.c", *ROOT.glob("pmu/*.c"),
           ROOT / "kernel/measure/tables_format.c"]
MAKE_SETTINGS = ("MAKEFLAGS", "MAKELEVEL", "PERFMON_DIR", "PERF_EVENTS_DIR")


class Answer(NamedTuple):
    status: str
    name: str
    select: int = 0
    msr: int = 0
    extra: int = 0
    slots: int = 0
    alone: int = 0
    description: str = ""


class Encoder:
    """Builds the tables through make, in a folder of its own, and the program with them."""

    def __init__(self, folder):
        self.folder = folder
        self.tables = folder / "generated/pmu_tables.c"

    def make(self, *variables):
        command = ["make", "-s", f"BUILD={self.folder}", *variables, self.tables]
        bare = {name: value for name, value in os.environ.items() if name not in MAKE_SETTINGS}
        return subprocess.run(command, cwd=ROOT, env=bare, text=True, capture_output=True)

    def build(self, *variables):
        made = self.make(*variables)
        assert made.returncode == 0, made.stderr
        subprocess.run(["gcc", f"-I{ROOT}", *SOURCES, self.tables, "-o", self.folder / "encode"],
                       check=True)
        return self

    def __call__(self, cpu, names):
        """`cpu` is the vendor, family, model, stepping and native model, and may go on with a
        file of tables; "?" asks for the list."""
        output = subprocess.run([self.folder / "encode", *map(str, cpu)], check=True, text=True,
                                input="".join(f"{name}\n" for name in names), capture_output=True)
        rows = [line.split("\t") for line in output.stdout.splitlines()]
        return [Answer(*row[:2], *map(int, row[2:7]), *row[7:]) for row in rows]


@pytest.fixture
def unbuilt(tmp_path):
    return Encoder(tmp_path / "build")


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    return Encoder(tmp_path_factory.mktemp("plain")).build()


@pytest.fixture(scope="session")
def with_perfmon(tmp_path_factory):
    return Encoder(tmp_path_factory.mktemp("lists")).build(f"PERFMON_DIR={data_path('perfmon')}")
