"""The modelled caches against cachegrind's, on real programs."""

import re
import subprocess

import pytest

from peers import cachegrind
from support import bareperf

pytestmark = pytest.mark.slow

# Python would lay out its dictionaries by chance. realloc would move large blocks to new addresses,
# which it does not under Valgrind.
ENVIRONMENT = {"PYTHONHASHSEED": "1", "MALLOC_MMAP_MAX_": "0"}


@pytest.mark.parametrize("name", ["zlib", "sqlite3", "python3"])
def test_misses_are_cachegrinds(tmp_path, name):
    program = cachegrind.programs(tmp_path)[name]
    summary = subprocess.run([*cachegrind.command("--cache-sim=yes"), *program], cwd=tmp_path,
                             env=ENVIRONMENT, capture_output=True, text=True, check=True).stderr
    theirs = [int(re.search(rf"{cache} +misses: +([\d,]+)", summary)[1].replace(",", ""))
              for cache in ("D1", "LL")]
    variables = [f"--env={each}={value}" for each, value in ENVIRONMENT.items()]
    run = bareperf("stat -e l1d.replacement,cache-misses --warmup 0 --prefetchers off",
                   *variables, *program, cwd=tmp_path)
    ours = list(run.counts().values())
    print(name, ours, theirs)
    assert ours == pytest.approx(theirs, rel=0.03)
