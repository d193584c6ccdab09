"""mk/check-imports, on a copy of the host package with one thing wrong."""

import shutil
import subprocess

import pytest

from support import ROOT


def check(tmp_path, files):
    package = shutil.copytree(ROOT / "scripts" / "bareperf_host", tmp_path / "bareperf_host")
    for name, text in files.items():
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(text)
    return subprocess.run([ROOT / "mk" / "check-imports", package], capture_output=True, text=True)


def test_an_import_from_a_lower_folder_passes(tmp_path):
    done = check(tmp_path, {"export/new.py": "import json\nfrom ..log import show\n"})
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("files, complaint", [
    ({"log/new.py": "from ..export.junit import write"}, "log/new.py may not import export/"),
    ({"log/new.py": "def lazily():\n    from .. import (errors,\n cli)"}, "may not import cli/"),
    ({"log/new.py": "import bareperf_host.machines.kvm"}, "may not import machines/"),
    ({"new.py": "from .options import command"}, "new.py may not import options/"),
    ({"attic/new.py": ""}, "attic has no place in the order"),
    ({f"log/new{number}.py": "" for number in range(16)}, "log has more than 16 modules"),
])
def test_a_breach_of_the_layout_is_named(tmp_path, files, complaint):
    done = check(tmp_path, files)
    assert done.returncode == 1 and complaint in done.stderr
