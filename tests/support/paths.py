"""Where the tests find the product and the optional outside data."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
KERNEL = BUILD / "bareperf.elf"
BAREPERF = ROOT / "scripts" / "bareperf"


def data_path(*parts):
    """A path in $BAREPERF_TEST_DATA. Skips the test, or the module, when that is unset."""
    folder = os.environ.get("BAREPERF_TEST_DATA")
    if not folder:
        pytest.skip("BAREPERF_TEST_DATA is not set", allow_module_level=True)
    return Path(ROOT, folder, *parts)
