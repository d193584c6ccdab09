"""Each fuzz target builds, and takes its seeds."""

import subprocess

import pytest

from support import BUILD, ROOT

NAMES = sorted(path.stem.removeprefix("fuzz_") for path in ROOT.glob("tests/fuzz/fuzz_*.c"))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_target_takes_its_seeds(name, tmp_path):
    subprocess.run(["make", "-C", ROOT, f"build/fuzz/{name}"], check=True, timeout=900)
    done = subprocess.run([BUILD / "fuzz" / name, "-runs=0", ROOT / "tests/fuzz/seeds" / name],
                          cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "seed corpus: files:" in done.stderr, done.stderr
