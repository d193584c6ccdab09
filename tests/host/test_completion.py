"""The completion script, driven as bash drives it."""

import shlex
import subprocess
import sys

import pytest

from support import ROOT


@pytest.fixture(scope="module")
def script():
    return subprocess.check_output([sys.executable, "-m", "bareperf_host.cli.completion"],
                                   text=True, cwd=ROOT / "scripts")


@pytest.mark.parametrize("words, expected", [
    (["sta"], ["stat"]),
    (["--mod"], ["--model"]),
    (["--model", "zen"], ["zen2", "zen4"]),
    (["--on", "=", "k"], ["kvm"]),
    (["--log", "stat", "rep"], ["report"]),
    (["stat", "--fault", "dead"], ["dead-counter"]),
    (["stat", "-e", "ref"], ["ref-cycles"]),
    (["stat", "-r", ""], []),
    (["stat", "-r", "3", "m"], ["mix", "my file.c"]),
    (["record", "--fl"], ["--flamegraph"]),
    (["stat", "loop", "5", "\\;", "inf"], ["info"]),
    (["record", "--pmi", ""], ["nmi", "vector"]),
    (["--on", "se"], ["serial:"]),
    (["bench", "-config", "m"], ["my file.c"]),
    (["bench", "-d"], ["-df"]),
    (["help", "di"], ["diff"]),
])
def test_it_offers(script, tmp_path, words, expected):
    (tmp_path / "my file.c").touch()
    ask = (f"COMP_WORDS=(bareperf {shlex.join(words)}) COMP_CWORD={len(words)}\n"
           "_bareperf; for word in \"${COMPREPLY[@]}\"; do echo \"$word\"; done")
    done = subprocess.run(["bash", "-c", script + ask], cwd=tmp_path, capture_output=True,
                          text=True)
    assert (done.stdout.splitlines(), done.stderr) == (expected, "")
