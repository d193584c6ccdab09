"""`record -g` names a workload's functions, in the image's table and in perf."""

import re

import pytest

from support import bareperf
from support.perf import perf, shares
from support.workloads import SOURCES, build

CHAIN = SOURCES / "chain.c"
FORMS = {
    "source": None,
    "object": "gcc -c -ffunction-sections -falign-functions=256 -fPIC",
    "static": "gcc -DWHOLE_PROGRAM -static",
    "static-pie": "gcc -DWHOLE_PROGRAM -static-pie",
}


@pytest.mark.parametrize("form, pmi", zip(FORMS, ["nmi", "vector", "nmi", "vector"]))
def test_functions_and_their_callers_are_named(form, pmi, tmp_path):
    workload = CHAIN if form == "source" else build(
        tmp_path, "chain", f"{FORMS[form]} -O2 -g -fno-omit-frame-pointer", CHAIN)
    run = bareperf(f"record -g -e instructions -c 10007 --pmi {pmi} -o perf.data --folded folded",
                   workload, cwd=tmp_path)
    expected = pytest.approx({"heavy": 75, "light": 25}, abs=2)
    table = re.findall(r"^ +([\d.]+)% +[\d.]+% +[\d,]+ +(heavy|light)$", run.stdout, re.MULTILINE)
    assert {name: float(share) for share, name in table} == expected
    assert {name: share for name, share in shares(tmp_path).items() if share > 2} == expected
    assert re.search(r"(main|workload_run);outer;heavy \d+", (tmp_path / "folded").read_text())
    assert re.search(r"heavy\n.* outer\n", perf("script -F ip,sym", tmp_path))
    assert re.search(r"[1-9]\d+\.\d\d.*:\s+(dec|jne) ", perf("annotate --stdio heavy", tmp_path))
